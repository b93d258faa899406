#!/usr/bin/env bash
# Installs pinned conda-forge packages into a directory, unless they are there already.
# Usage: tools.sh DIR NAME=VERSION...
set -euo pipefail

dir=$1
shift

missing=()
for package in "$@"; do
  compgen -G "$dir/conda-meta/${package/=/-}-*.json" >/dev/null || missing+=("$package")
done
((${#missing[@]} > 0)) || exit 0

if command -v micromamba >/dev/null; then
  echo "Installing ${missing[*]} into $dir."
  # `create` empties an existing directory, whose programs may be running.
  verb=create
  [[ -d $dir/conda-meta ]] && verb=install
  exec micromamba "$verb" --yes --quiet --prefix "$dir" --override-channels --channel conda-forge "$@"
fi

absent() {
  local program
  for program in "$@"; do
    command -v "$program" >/dev/null || printf ' %s' "$program"
  done
}

needed=$(absent etcd kube-apiserver kube-controller-manager kube-scheduler kubectl)
optional=$(absent helm actionlint golangci-lint buf)
if [[ -n $needed$optional ]]; then
  echo "micromamba is not installed. Install it and run 'make tools', or put these programs on PATH:$needed$optional" >&2
fi
# Most tests need only the control plane.
[[ -z $needed ]]
