"""Find, correct, save and load the bone map."""

from typing import Any

import bpy
from bpy.props import EnumProperty, StringProperty
from bpy_extras.io_utils import ExportHelper, ImportHelper

from ..errors import SurefootError
from ..retarget.recognise.bone_map import REQUIRED, ROLES, label
from ..retarget.recognise.presets import StoredBones, write_record
from ..runtime.progress import Steps
from ..scene.settings import active_rig
from .baking import Stepped
from .base import OnRig, load_api

AUTOMATIC, NO_BONE, BONE = "AUTOMATIC", "NONE", "BONE:"
# Blender does not keep the strings of a dynamic enum alive.
_offered: list[tuple[str, str, str]] = []


class _OnBoneMap(OnRig):
    bl_options = {"REGISTER", "UNDO"}

    def show(self, rig: Any) -> None:
        """Bring the panel up to date. A map that is still being corrected may not yet describe a body."""
        from ..retarget.recognise.choices import refresh

        try:
            warnings = refresh(rig)
        except SurefootError as error:
            warnings = [str(error)]
        for warning in warnings:
            self.report({"WARNING"}, warning)


class SUREFOOT_OT_find_bones(Stepped, _OnBoneMap, bpy.types.Operator):
    """Show which bones Surefoot will use. Bones that you picked are kept"""

    bl_idname = "surefoot.find_bones"
    bl_label = "Find Bones"

    def steps(self, rig: Any) -> Steps[Any]:
        from ..retarget.recognise.choices import refresh_steps

        return refresh_steps(rig)

    def tell(self, rig: Any, result: Any) -> None:
        for warning in result:
            self.report({"WARNING"}, warning)


def _choices(operator: Any, context: Any) -> list[tuple[str, str, str]]:
    rig = active_rig(context or bpy.context)
    _offered[:] = [(AUTOMATIC, "(Automatic)", "Let Surefoot find this bone")]
    if operator.role not in REQUIRED:
        _offered.append((NO_BONE, "(None)", "The rig has no such bone"))
    if rig is not None:
        bones = sorted(rig.data.bones, key=lambda bone: not bone.use_deform)
        _offered.extend((BONE + bone.name, bone.name, "") for bone in bones)
    return _offered


class SUREFOOT_OT_set_bone(_OnBoneMap, bpy.types.Operator):
    """Pick the bone that the mesh follows for this part of the body"""

    bl_idname = "surefoot.set_bone"
    bl_label = "Pick Bone"
    bl_property = "bone"

    role: EnumProperty(
        name="Part", description="The part of the body", items=[(r, label(r), "") for r in ROLES], options={"HIDDEN"}
    )
    bone: EnumProperty(name="Bone", description="The bone that plays this part", items=_choices)

    def invoke(self, context: Any, event: Any) -> set[Any]:
        context.window_manager.invoke_search_popup(self)
        return {"RUNNING_MODAL"}

    def act(self, context: Any, rig: Any) -> None:
        load_api().set_bones(
            rig, **{self.role: {AUTOMATIC: None, NO_BONE: ""}.get(self.bone, self.bone.removeprefix(BONE))}
        )
        self.show(rig)


class SUREFOOT_OT_reset_bones(_OnBoneMap, bpy.types.Operator):
    """Forget the bones that you picked, so that all are found automatically"""

    bl_idname = "surefoot.reset_bones"
    bl_label = "Reset Bones"

    def act(self, context: Any, rig: Any) -> None:
        write_record(rig, StoredBones())


class SUREFOOT_OT_save_bone_map(_OnBoneMap, bpy.types.Operator, ExportHelper):
    """Save this rig's bone map as a preset, for other rigs with the same bone names"""

    bl_idname = "surefoot.save_bone_map"
    bl_label = "Save Bone Map"
    bl_options = {"REGISTER"}
    filename_ext = ".json"
    filepath: StringProperty(name="File", description="The preset to write", subtype="FILE_PATH")
    filter_glob: StringProperty(description="The files to list", default="*.json", options={"HIDDEN"})

    def act(self, context: Any, rig: Any) -> None:
        load_api().save_bone_map(rig, filepath=self.filepath)


class SUREFOOT_OT_load_bone_map(_OnBoneMap, bpy.types.Operator, ImportHelper):
    """Replace this rig's bone map with a saved preset"""

    bl_idname = "surefoot.load_bone_map"
    bl_label = "Load Bone Map"
    filepath: StringProperty(name="File", description="The preset to read", subtype="FILE_PATH")
    filter_glob: StringProperty(description="The files to list", default="*.json", options={"HIDDEN"})

    def act(self, context: Any, rig: Any) -> None:
        load_api().load_bone_map(rig, filepath=self.filepath)
        self.show(rig)


CLASSES = (
    SUREFOOT_OT_find_bones,
    SUREFOOT_OT_set_bone,
    SUREFOOT_OT_reset_bones,
    SUREFOOT_OT_save_bone_map,
    SUREFOOT_OT_load_bone_map,
)
