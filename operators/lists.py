"""Edit the lists of objects to collide with and to walk around."""

from typing import Any

import bpy
from bpy.props import EnumProperty, IntProperty

from ..retarget.blender.lending import give_back
from ..scene.settings import stamp
from .base import OnRig

LISTS = [("colliders", "Colliders", "Objects to collide with"), ("obstacles", "Obstacles", "Objects to walk around")]
SOLID = {"MESH", "CURVE", "SURFACE", "FONT", "META", "ARMATURE"}


class SUREFOOT_OT_add_objects(OnRig, bpy.types.Operator):
    """Add the selected objects to the list, or with none selected, an empty row"""

    bl_idname = "surefoot.add_objects"
    bl_label = "Add Objects"

    kind: EnumProperty(name="List", description="The list to add to", items=LISTS)

    def act(self, context: Any, rig: Any) -> None:
        rows = getattr(rig.surefoot, self.kind)
        taken = {rig, rig.surefoot.path, rig.surefoot.ground, *rig.children_recursive, *(row.object for row in rows)}
        chosen = [each for each in context.selected_objects if each.type in SOLID or each.instance_collection]
        for each in [each for each in chosen if each not in taken and each.find_armature() != rig] or [None]:
            rows.add().object = each
        stamp(rig.surefoot)


class SUREFOOT_OT_remove_object(OnRig, bpy.types.Operator):
    """Take this object off the list. It stays in the scene"""

    bl_idname = "surefoot.remove_object"
    bl_label = "Remove from List"
    bl_options = {"UNDO", "INTERNAL"}

    kind: EnumProperty(name="List", description="The list to remove from", items=LISTS)
    index: IntProperty(name="Row", description="The row to remove, from zero", min=0)

    def act(self, context: Any, rig: Any) -> None:
        getattr(rig.surefoot, self.kind).remove(self.index)


class SUREFOOT_OT_reset_collider(OnRig, bpy.types.Operator):
    """Give this collider back its own place and keys, so that you can change them"""

    bl_idname = "surefoot.reset_collider"
    bl_label = "Reset Collider"
    bl_options = {"UNDO", "INTERNAL"}

    index: IntProperty(name="Row", description="The collider's row, from zero", min=0)

    def act(self, context: Any, rig: Any) -> None:
        for row in rig.surefoot.colliders[self.index : self.index + 1]:
            if row.object:
                give_back(row.object)


CLASSES = (
    SUREFOOT_OT_add_objects,
    SUREFOOT_OT_remove_object,
    SUREFOOT_OT_reset_collider,
)
