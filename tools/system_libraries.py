"""Say which system libraries Blender's Python module lacks here, and how to install them."""

import ctypes
import sys
from pathlib import Path

# Each line is a library, then the Debian packages that provide it.
TABLE = Path(__file__).parents[1] / "requirements" / "debian.txt"


def missing(table: str) -> dict[str, list[str]]:
    found = {}
    for library, *packages in map(str.split, table.splitlines()):
        try:
            ctypes.CDLL(library)
        except OSError:
            found[library] = packages
    return found


def advice(lacking: dict[str, list[str]]) -> str:
    return (
        f"Blender needs system libraries that are not installed: {', '.join(lacking)}.\n"
        "On Debian or Ubuntu, install them with:\n"
        f"  sudo apt-get install {' '.join(package for each in lacking.values() for package in each)}"
    )


if __name__ == "__main__" and sys.platform == "linux" and (lacking := missing(TABLE.read_text())):
    sys.exit(advice(lacking))
