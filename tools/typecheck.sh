#!/bin/sh
# Usage: tools/typecheck.sh PYTHON
# mypy names a package after its folder, and the checkout may be called anything, so it is given links.
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
python=$(cd "$(dirname "$1")" && pwd)/$(basename "$1")
links=$(mktemp -d)
trap 'rm -rf "$links"' EXIT
cd "$links"
ln -s "$root" surefoot
ln -s "$root/benchmarks" "$root/tools" .
"$python" -m mypy --config-file surefoot/pyproject.toml --cache-dir "$root/.mypy_cache" \
  surefoot/*.py $(dirname surefoot/*/__init__.py) benchmarks tools
