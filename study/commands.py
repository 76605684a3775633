"""The commands that make a study's report in a terminal."""

import shlex
import sys
from pathlib import Path

_INSTALL = "python -m pip install scipy charset-normalizer"


def _quoted(path: Path) -> str:
    return f'"{path}"' if sys.platform == "win32" else shlex.quote(str(path))


def report_commands(folder: Path, human: Path | None) -> tuple[str, str]:
    """They run this very copy of Surefoot, so they need neither Blender nor PyBullet."""
    report = f"python {_quoted(Path(__file__).parents[1])} report {_quoted(folder)}"
    return _INSTALL, report + (f" --human {_quoted(human)}" if human else "")
