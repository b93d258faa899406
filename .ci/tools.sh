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
if ((${#missing[@]} == 0)); then
  echo "The tools are in $dir/bin."
  exit
fi

if command -v micromamba >/dev/null; then
  # `create` empties an existing directory, whose programs may be running.
  verb=create
  [[ -d $dir/conda-meta ]] && verb=install
  exec micromamba "$verb" --yes --quiet --prefix "$dir" --override-channels --channel conda-forge "$@"
fi

absent=()
for program in etcd kube-apiserver kube-controller-manager kube-scheduler kubectl helm actionlint golangci-lint buf; do
  command -v "$program" >/dev/null || absent+=("$program")
done
if ((${#absent[@]} > 0)); then
  echo "micromamba is not installed. Install it and run 'make tools' again, or put these programs on PATH: ${absent[*]}" >&2
  exit 1
fi
echo "micromamba is not installed; the programs on PATH will be used."
