"""The sample character and its walk. Only `build` needs Blender; the other modules are plain numbers."""

from typing import TYPE_CHECKING

from ..errors import SettingError
from ..runtime.blas import one_thread
from .figure import Proportions
from .walk import WalkStyle

if TYPE_CHECKING:
    import bpy

__all__ = ["Proportions", "WalkStyle", "add_mannequin"]


def add_mannequin(
    *,
    proportions: Proportions | None = None,
    style: WalkStyle | None = None,
    location: tuple[float, float, float] = (0.0, 0.0, 0.0),
    name: str = "Mannequin",
) -> "bpy.types.Object":
    """Add a skinned character that faces -Y and walks on the spot. Returns its armature, selected and active."""
    from .. import arguments as check
    from .build import build
    from .checks import checked

    if not isinstance(name, str) or not name.strip() or not name.isprintable():
        raise SettingError(f"name must be some text, not {check.shown(name)}.")
    with one_thread():
        return build(*checked(proportions, style), check.point("location", location), name)
