"""Whether the libraries that Surefoot needs are installed, and which zip holds them if they are not."""

import importlib
import importlib.util
import platform
import sys

from .errors import SurefootError

VERSION = "0.2.0"
PLATFORMS = ("linux-x64", "windows-x64", "macos-arm64")
PYTHONS = ((3, 11), (3, 13))
NAMES = {"scipy": "SciPy", "pybullet": "PyBullet", "threadpoolctl": "threadpoolctl", "cmaes": "cmaes"}
NEEDED = ("scipy", "pybullet", "threadpoolctl")
_COMPILED = {"scipy": "scipy.linalg"}  # importing the bare package does not load its linear algebra library
_BLENDER_WORDS = {"darwin": "macos", "x86_64": "x64", "amd64": "x64", "aarch64": "arm64"}


class InstallError(SurefootError, ImportError):
    """A library is missing, or was built for another system."""


def zip_name(for_platform: str) -> str:
    """It spells the platform as Blender does when it refuses another platform's zip."""
    return f"surefoot-{VERSION}-{for_platform}.zip"


def this_platform() -> str:
    """As Blender names it."""
    return "-".join(_BLENDER_WORDS.get(word.lower(), word.lower()) for word in (platform.system(), platform.machine()))


def problem() -> str | None:
    """What is missing, and the fix. It imports nothing, so a panel may ask at every redraw."""
    missing = [NAMES[module] for module in NEEDED if module not in sys.modules and not importlib.util.find_spec(module)]
    return f"Surefoot cannot find {' or '.join(missing)}. {_fix()}" if missing else None


def require(*modules: str) -> None:
    """Import the libraries (by default, those that every bake needs), or raise an InstallError."""
    for module in modules or NEEDED:
        try:
            importlib.import_module(_COMPILED.get(module, module))
        except (ImportError, OSError) as error:
            if isinstance(error, ModuleNotFoundError) and error.name == module:
                raise InstallError(f"Surefoot cannot find {NAMES[module]}. {_fix()}") from None
            cause = str(error).strip().partition("\n")[0]
            raise InstallError(f"Surefoot cannot load {NAMES[module]} ({cause}). {_fix()}") from error


def _fix() -> str:
    if not __name__.startswith("bl_ext."):
        return "Install Surefoot again with pip, which installs its libraries too."
    here, python = this_platform(), sys.version_info[:2]
    if here not in PLATFORMS or python not in PYTHONS:
        return (
            f"No zip suits {here} with Python {python[0]}.{python[1]}. Use an official Blender 4.2 to 5.3 on "
            "Linux x64, Windows x64 or Apple silicon, or install the libraries into this Blender's Python."
        )
    return f"Install {zip_name(here)} with Preferences > Get Extensions > Install from Disk, then restart Blender."
