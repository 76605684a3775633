"""Blender's modules, imported on first use. So a worker process can import the mathematics that stands beside them."""

import importlib
from typing import TYPE_CHECKING, Any


class _OnFirstUse:
    def __init__(self, module: str) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(importlib.import_module(self._module), name)


if TYPE_CHECKING:
    import bpy
    import mathutils
else:
    bpy, mathutils = _OnFirstUse("bpy"), _OnFirstUse("mathutils")

__all__ = ["bpy", "mathutils"]
