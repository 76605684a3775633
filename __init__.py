"""Surefoot: physically based character animation for Blender."""

import gc
import importlib
from types import ModuleType

# In the order of registration: settings before what uses them, and a panel before its sub-panels. Each module has
# CLASSES, and may also have register() and unregister(). They are imported late, so that physics needs no Blender.
MODULES = (
    "scene.preferences",
    "scene.cache",
    "scene.pushes",
    "scene.settings",
    "scene.jump_settings",
    "scene.track_settings",
    "scene.shot_settings",
    "scene.snow_settings",
    "scene.study_settings",
    "scene.snow_overlay",
    "scene.overrides",
    "scene.previews",
    "scene.take_list",
    "viewport.drawing",
    "operators.job",
    "operators.errand",
    "operators.add_mannequin",
    "operators.bake",
    "operators.remedies",
    "operators.preview",
    "operators.takes",
    "operators.walk",
    "operators.placing",
    "operators.pushes",
    "operators.lists",
    "operators.jump",
    "operators.track",
    "operators.shot",
    "operators.snowboard",
    "operators.study",
    "operators.bone_map",
    "panels.cycles",
    "panels.main",
    "panels.takes",
    "panels.track",
    "panels.shot",
    "panels.jump",
    "panels.snowboard",
    "panels.direct",
    "panels.bones",
    "panels.overrides",
    "panels.study",
)


def _modules() -> list[ModuleType]:
    # So many new objects would set off a collection of Blender's whole heap, which takes a third of the time.
    collecting = gc.isenabled()
    gc.disable()
    try:
        return [importlib.import_module("." + name, __name__) for name in MODULES]
    finally:
        if collecting:
            gc.enable()


def register() -> None:
    import bpy

    for module in _modules():
        for each in module.CLASSES:
            bpy.utils.register_class(each)
        if hasattr(module, "register"):
            module.register()


def unregister() -> None:
    import bpy

    for module in reversed(_modules()):
        if hasattr(module, "unregister"):
            module.unregister()
        for each in reversed(module.CLASSES):
            bpy.utils.unregister_class(each)
