"""The buttons of the Takes panel. Each acts on the take that is playing, unless it is given one by name."""

from typing import Any

import bpy
from bpy.props import FloatProperty, IntProperty, StringProperty

from ..retarget.blender.clock import scene_range
from ..retarget.blender.provenance import current_bake
from ..runtime.progress import Steps
from ..scene.settings import active_rig, stamp
from ..takes import shelf
from ..takes.comparing import compare_takes
from .baking import Stepped
from .base import OnRig, given, load_api

ONCE = {"options": {"SKIP_SAVE"}}
TAKE = {"take": StringProperty(name="Take", description="The name of its action", options={"SKIP_SAVE", "HIDDEN"})}


class OnTake(OnRig):
    take: str
    name: str

    @classmethod
    def obstacle(cls, rig: Any) -> str | None:
        return None if current_bake(rig) or shelf.takes(rig) else "Bake a take first"

    def chosen(self, rig: Any) -> Any:
        return shelf.chosen(rig, self.take or None)


class SUREFOOT_OT_play_take(OnTake, bpy.types.Operator):
    """Make the scene play this take again"""

    bl_idname = "surefoot.play_take"
    bl_label = "Play Take"
    __annotations__ = {**TAKE}

    def act(self, context: Any, rig: Any) -> None:
        shelf.play_take(rig, take=self.chosen(rig))


class SUREFOOT_OT_drop_take(OnRig, bpy.types.Operator):
    """Go back to the character's own animation. The takes stay in the list"""

    bl_idname = "surefoot.drop_take"
    bl_label = "Back to Source"

    @classmethod
    def obstacle(cls, rig: Any) -> str | None:
        return None if current_bake(rig) else "The character is playing its own animation"

    def act(self, context: Any, rig: Any) -> None:
        shelf.drop_take(rig)


class SUREFOOT_OT_rename_take(OnTake, bpy.types.Operator):
    """Give the take another name"""

    bl_idname = "surefoot.rename_take"
    bl_label = "Rename Take"
    bl_property = "name"
    __annotations__ = {**TAKE, "name": StringProperty(name="Name", description="The take's new name", **ONCE)}

    def invoke(self, context: Any, event: Any) -> set[Any]:
        action = current_bake(active_rig(context))
        self.name = self.name or self.take or (action.name if action else "")
        return set(context.window_manager.invoke_props_dialog(self, confirm_text="Rename"))

    def act(self, context: Any, rig: Any) -> None:
        shelf.rename_take(rig, take=self.chosen(rig), name=self.name)


class SUREFOOT_OT_delete_take(OnTake, bpy.types.Operator):
    """Delete the take. If it is playing, the character goes back to its own animation"""

    bl_idname = "surefoot.delete_take"
    bl_label = "Delete Take"
    __annotations__ = {**TAKE}

    def act(self, context: Any, rig: Any) -> None:
        shelf.delete_take(rig, take=self.chosen(rig))


class SUREFOOT_OT_compare_take(OnTake, bpy.types.Operator):
    """Show this take as a ghost beside the one that is playing, or stop showing it"""

    bl_idname = "surefoot.compare_take"
    bl_label = "Compare"
    __annotations__ = {**TAKE}

    def act(self, context: Any, rig: Any) -> None:
        settings, action = rig.surefoot, self.chosen(rig)
        shown = settings.compared != action
        if shown:
            compare_takes(rig, take=current_bake(rig) or action, other=action)
        settings.compared = action if shown else None
        stamp(settings)


class SUREFOOT_OT_take_to_nla(OnTake, bpy.types.Operator):
    """Play the take over a range of frames only, on an NLA track that fades in from the source and out to it"""

    bl_idname = "surefoot.take_to_nla"
    bl_label = "Blend in NLA"
    __annotations__ = {
        **TAKE,
        "frame_start": IntProperty(name="From Frame", description="Where the take starts to fade in", **ONCE),
        "frame_end": IntProperty(name="To Frame", description="Where it has faded out", **ONCE),
        "blend_in": FloatProperty(name="Blend In", description="Frames of fading in", soft_min=0, step=100, **ONCE),
        "blend_out": FloatProperty(name="Blend Out", description="Frames of fading out", soft_min=0, step=100, **ONCE),
    }

    def invoke(self, context: Any, event: Any) -> set[Any]:
        action = bpy.data.actions.get(self.take) or current_bake(active_rig(context))
        if action is None:
            return self.execute(context)
        first, last = (round(frame) for frame in action.frame_range)
        blend = shelf.usual_blend(last - first)
        offered = {"frame_start": first, "frame_end": last, "blend_in": blend, "blend_out": blend}
        for name in offered.keys() - given(self, offered):
            setattr(self, name, offered[name])
        return set(context.window_manager.invoke_props_dialog(self, confirm_text="Add Track"))

    def act(self, context: Any, rig: Any) -> None:
        action, ends = self.chosen(rig), given(self, ("frame_start", "frame_end"))
        frames = ends.get("frame_start", action.frame_range[0]), ends.get("frame_end", action.frame_range[1])
        load_api().take_to_nla(rig, take=action, frames=frames, **given(self, ("blend_in", "blend_out")))


class SUREFOOT_OT_reduce_keys(Stepped, OnTake, bpy.types.Operator):
    """Copy the take with as few keys as stay within the tolerance, as smooth curves that you can edit"""

    bl_idname = "surefoot.reduce_keys"
    bl_label = "Reduce Keys"
    __annotations__ = {
        **TAKE,
        "tolerance": FloatProperty(name="Tolerance (m)", description="In place of the rig's", default=0.01, **ONCE),
    }

    def steps(self, rig: Any) -> Steps[Any]:
        keywords = {"tolerance": rig.surefoot.tolerance / 100} | given(self, ["tolerance"])
        return (yield from load_api().reduce_keys_steps(rig, take=self.chosen(rig), **keywords))

    def tell(self, rig: Any, result: Any) -> None:
        self.report({"INFO"}, f"'{result.action.name}' has {result.keys_after:,} keys of {result.keys_before:,}.")


class SUREFOOT_OT_fit_range(OnTake, bpy.types.Operator):
    """End the scene's frame range where the take ends"""

    bl_idname = "surefoot.fit_range"
    bl_label = "Extend Scene to Fit"
    __annotations__ = {**TAKE}

    def act(self, context: Any, rig: Any) -> None:
        context.scene.frame_end = scene_range(self.chosen(rig))[1]


CLASSES = (
    SUREFOOT_OT_play_take,
    SUREFOOT_OT_drop_take,
    SUREFOOT_OT_rename_take,
    SUREFOOT_OT_delete_take,
    SUREFOOT_OT_compare_take,
    SUREFOOT_OT_take_to_nla,
    SUREFOOT_OT_reduce_keys,
    SUREFOOT_OT_fit_range,
)
