#!/usr/bin/env bash
# Runs every test that this machine can run, and names those that it cannot.
set -euo pipefail
cd "$(dirname "$0")/.."

# Go's test cache cannot see the scripts, charts and programs that tests run. Vet is part of lint.
flags=(-count 1 -vet off -timeout 40m)
notes=()
if command -v "$(go env CC)" >/dev/null; then
  export CGO_ENABLED=1
  flags+=(-race)
elif [[ ${CI:-} == true ]]; then
  echo "The race detector needs a C compiler." >&2
  exit 1
else
  notes+=("The race detector was off, for want of a C compiler.")
fi

# test/internal/tools adds a line for each test that it skips: the program, then the package.
CKS_LEFT_OUT=$(mktemp)
export CKS_LEFT_OUT
trap 'rm -f "$CKS_LEFT_OUT"' EXIT

tested=$(go list -test -f '{{.ImportPath}} {{.Deps}}' ./... | awk 'sub(/\.test$/, "", $1) { print $1, /test\/internal\/controlplane/ }')
status=0
# shellcheck disable=SC2046 # Import paths have no spaces.
go test "${flags[@]}" $(awk '!$2 { print $1 }' <<<"$tested") || status=$?
# One control plane at a time.
# shellcheck disable=SC2046
go test "${flags[@]}" -p 1 $(awk '$2 { print $1 }' <<<"$tested") || status=$?

if [[ -s $CKS_LEFT_OUT ]]; then
  notes+=("These tests were LEFT OUT; docs/development.md says how to get the programs:")
  notes+=("$(sort "$CKS_LEFT_OUT" | uniq -c | awk '{ printf "  %3d in %s, for want of %s\n", $1, $3, $2 }')")
fi
((${#notes[@]} == 0)) || printf '%s\n' "" "${notes[@]}"
exit "$status"
