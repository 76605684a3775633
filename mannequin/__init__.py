"""The sample character and its walk. Only `build` needs Blender; the other modules are plain numbers."""

from typing import TYPE_CHECKING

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
    from .build import build

    with one_thread():
        return build(proportions or Proportions(), style or WalkStyle(), location, name)
