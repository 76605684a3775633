#!/bin/sh
# Usage: tools/environment.sh BLENDER_VERSION FOLDER [bare]
# Makes a Python environment with that Blender's pinned packages, and this checkout installed in place.
# A bare one holds only what the Blender application comes with: bpy, numpy and pip.
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
requirements="$root/requirements/blender-$1.txt"
[ -f "$requirements" ] || { echo "No pinned requirements for Blender $1: see requirements/." >&2; exit 1; }

uv=uv
if ! uv --version >/dev/null 2>&1; then
  uv="$root/.cache/uv/bin/uv"
  if [ ! -x "$uv" ]; then
    python3 -m venv "$root/.cache/uv" ||
      { echo "Install Python's venv module. On Debian or Ubuntu: sudo apt-get install python3-venv" >&2; exit 1; }
    "$root/.cache/uv/bin/pip" install --quiet uv
  fi
fi
export UV_SYSTEM_CERTS=1 UV_COMPILE_BYTECODE=1

# Each Blender needs one exact Python. uv finds or fetches it, but cannot see pyenv's inactive versions.
python=$(sed -n 's/^# Python //p' "$requirements")
if prefix=$(pyenv prefix "$python" 2>/dev/null); then python="$prefix/bin/python"; fi

[ -x "$2/bin/python" ] || "$uv" venv --quiet --python "$python" "$2"
if [ "${3:-}" = bare ]; then
  grep -hE '^(bpy|numpy|pip)==' "$requirements" "$root/requirements/tools.txt" |
    UV_COMPILE_BYTECODE=0 "$uv" pip install --quiet --python "$2/bin/python" -r -
  exit
fi
"$uv" pip install --quiet --python "$2/bin/python" -r "$requirements" -r "$root/requirements/tools.txt"
"$uv" pip install --quiet --python "$2/bin/python" --no-deps -e "$root"
