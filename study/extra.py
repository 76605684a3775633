"""Whether the libraries of `surefoot[study]` are here, and how to make the report elsewhere if not."""

import importlib
import shlex
import sys
from pathlib import Path

from ..installation import InstallError

_LIBRARIES = ("statsmodels.regression.mixed_linear_model", "matplotlib.figure")
_INSTALL = "python -m pip install statsmodels matplotlib"


def available() -> bool:
    try:
        for name in _LIBRARIES:
            importlib.import_module(name)
    except ImportError:
        return False
    return True


def require() -> None:
    if not available():
        raise InstallError(f"Statistics need the libraries of the extra surefoot[study]. Run: {_INSTALL}")


def _quoted(path: Path) -> str:
    return f'"{path}"' if sys.platform == "win32" else shlex.quote(str(path))


def _arguments(folder: Path, human: Path | None) -> str:
    return f"report {_quoted(folder)}" + (f" --human {_quoted(human)}" if human else "")


def report_commands(folder: Path, human: Path | None) -> tuple[str, str]:
    """They run this very copy of Surefoot, so they need neither Blender nor PyBullet."""
    return _INSTALL, f"python {_quoted(Path(__file__).parents[1])} {_arguments(folder, human)}"


def report_advice(folder: Path, human: Path | None) -> str:
    install, report = report_commands(folder, human)
    return (
        f"There is no report yet, as this Python lacks statsmodels or matplotlib. With surefoot[study] installed, "
        f"run `surefoot {_arguments(folder, human)}`. Or, with any Python from 3.11, run `{install}` and `{report}`."
    )
