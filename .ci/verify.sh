#!/usr/bin/env bash
# Fails if regenerating would change a file. Works on a copy, so the checkout stays as it is.
set -euo pipefail
cd "$(dirname "$0")/.."

copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
git ls-files -z --cached --others --exclude-standard |
  while IFS= read -r -d '' file; do
    if [[ -e $file ]]; then printf '%s\0' "$file"; fi
  done | tar -c --null -T - -f - | tar -x -f - -C "$copy"

cd "$copy"
git init --quiet
git add --all
# The committed manifests are rendered with the defaults, whatever the caller has set.
env -u IMAGE -u KUBE_VERSION -u MIN -u MAX -u OUT -u MAKEFLAGS make --silent generate manifests
git add --intent-to-add .
if ! git --no-pager diff --exit-code; then
  echo "Generated files are out of date: run 'make generate manifests' and commit the result." >&2
  exit 1
fi
