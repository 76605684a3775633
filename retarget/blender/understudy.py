"""A lean copy of a large control rig, which Blender evaluates several times faster: no face, no fingers."""

from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from ...host import bpy
from .actions import bone_path, owner_path
from .stage import Stage

WORTH_COPYING = 50  # bones that can be spared


@contextmanager
def understudy(stage: Stage, needed: Collection[str]) -> Iterator[Stage]:
    """A stage on which the `needed` bones pose as they do on the given one, which may be that stage itself."""
    rig = stage.rig
    if len(rig.pose.bones) - len(needed) < WORTH_COPYING or rig.override_library or _looks_outside(rig, needed):
        yield stage
        return
    with ExitStack() as undo:
        data = rig.data.copy()
        undo.callback(bpy.data.armatures.remove, data)
        copy = rig.copy()
        undo.callback(bpy.data.objects.remove, copy)
        copy.data = data
        scene = bpy.data.scenes.new("Surefoot understudy")
        undo.callback(bpy.data.scenes.remove, scene)
        _strip(copy, needed)
        scene.collection.objects.link(copy)
        yield Stage(copy, scene, undo)


def _looks_outside(rig: Any, needed: Collection[str]) -> bool:
    """Another object may itself follow the rig, and would not follow the copy."""
    constraints = [constraint for name in needed for constraint in rig.pose.bones[name].constraints]
    holders = constraints + [target for constraint in constraints for target in getattr(constraint, "targets", ())]
    return any(getattr(each, name, None) not in (None, rig) for each in holders for name in ("target", "pole_target"))


def _strip(rig: Any, needed: Collection[str]) -> None:
    kept = {"", *map(bone_path, needed)}
    for curve in list(rig.animation_data.drivers):
        if owner_path(curve.data_path) not in kept:
            rig.animation_data.drivers.remove(curve)
    for curve in list(rig.data.animation_data.drivers) if rig.data.animation_data else ():
        if curve.data_path.startswith(("bones[", "collections")):  # these bend and hide bones, but move none
            rig.data.animation_data.drivers.remove(curve)
    for bone in rig.pose.bones:
        if bone.custom_shape:
            bone.custom_shape = None
        if bone.name not in needed:
            for constraint in list(bone.constraints):
                bone.constraints.remove(constraint)
            if bone.bone.bbone_segments > 1:
                bone.bone.bbone_segments = 1
