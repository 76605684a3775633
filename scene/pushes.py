"""A push in the viewport: an arrow that travels with its character. Its settings are `object.surefoot_push`."""

from typing import Any

import bpy
from bpy.props import BoolProperty, FloatProperty, IntProperty, PointerProperty, StringProperty
from mathutils import Vector

from ..errors import SettingError

VERSION = 1
FOLLOW = "Surefoot"  # the name of the constraint that carries the arrow along
SHOVE, SHOVED_LEG = 0.8, 0.95  # N·s/kg, and the m of leg from which a body is given all of that
LENGTH = 1.6  # of the distance from the hips to the chest


def _follow_bone(push: Any, context: Any = None) -> None:
    """Sit on the chosen bone, or with none, at chest height over the hips."""
    arrow = push.id_data
    if follow := arrow.constraints.get(FOLLOW):
        follow.target, follow.subtarget = push.rig, push.bone or push.hips
        arrow.location = (0, 0, 0 if push.bone else push.chest)


def _show_or_hide(push: Any, context: Any) -> None:
    if push.rig:
        show_arrows(push.rig)


def _is_armature(push: Any, candidate: Any) -> bool:
    return bool(candidate.type == "ARMATURE")


def push_properties(**shared: Any) -> dict[str, Any]:
    """For both an arrow and the operator that adds one."""
    return {
        "frame": IntProperty(name="Frame", description="The frame on which the push starts", soft_min=0, **shared),
        "impulse": FloatProperty(
            name="Impulse (m/s)",
            description="The speed that the push adds, in N·s for each kilogram: 0.3 jostles, 0.8 shoves and 3 fells",
            default=SHOVE, soft_min=0, soft_max=6, **shared,
        ),
        "duration": FloatProperty(
            name="Duration", description="How long the push lasts", unit="TIME_ABSOLUTE",
            default=0.2, soft_min=0.02, soft_max=3, **shared,
        ),
    }  # fmt: skip


class SurefootPush(bpy.types.PropertyGroup):
    __annotations__ = {
        **push_properties(options=set()),
        "rig": PointerProperty(
            type=bpy.types.Object, name="Character", description="The armature that is pushed", poll=_is_armature
        ),
        "enabled": BoolProperty(
            name="Enabled", description="Use this push in the bake", default=True, options=set(),
            update=_show_or_hide,
        ),
        "bone": StringProperty(
            name="Bone",
            description="The bone that is pushed. Leave it empty to push the trunk at the arrow's height",
            update=_follow_bone,
        ),
        "use_phase": BoolProperty(name="Set Stride Phase", description="Wait for a moment of the gait", options=set()),
        "phase": FloatProperty(
            name="Stride Phase",
            description="Wait until the push's middle falls this share of the cycle after the left heel lands",
            subtype="FACTOR", soft_min=0, soft_max=1, options=set(),
        ),
        "hips": StringProperty(description="The bone that the arrow rides on when no bone is chosen"),
        "chest": FloatProperty(description="The arrow's first height over the hips", unit="LENGTH", options=set()),
        "version": IntProperty(description="The format of these settings", options=set()),
    }  # fmt: skip


def shove(leg: float) -> float:
    """The impulse that the panel offers. A body on shorter legs takes less, and has less to spare as well."""
    return round(SHOVE * min(leg / SHOVED_LEG, 1), 2)


def add_arrow(rig: Any, bones: dict[str, str], direction: Any, collection: Any) -> Any:
    """A new push at chest height. `bones` is the rig's bone map."""

    def head(*roles: str) -> Any:
        name = next(bones[role] for role in (*roles, "pelvis") if role in bones)
        return rig.matrix_world @ rig.pose.bones[name].head

    arrow = bpy.data.objects.new("Push", None)
    collection.objects.link(arrow)
    push = arrow.surefoot_push
    push.rig, push.hips, push.version = rig, bones["pelvis"], VERSION
    push.chest = ((head("chest", "abdomen") + head("neck", "head", "chest")) / 2 - head()).length
    arrow.empty_display_type, arrow.show_in_front, arrow.show_name = "SINGLE_ARROW", True, True
    arrow.empty_display_size = LENGTH * (push.chest or (head("shin_l") - head()).length)
    arrow.rotation_euler = Vector(direction).to_track_quat("Z", "Y").to_euler()
    arrow.lock_location = (True, True, False)
    follow = arrow.constraints.new("COPY_LOCATION")
    follow.name, follow.use_offset = FOLLOW, True
    _follow_bone(push)
    return arrow


def arrows_of(rig: Any) -> list[Any]:
    """The rig's pushes in this scene, in order of time."""
    arrows = [each for each in bpy.context.scene.objects if each.type == "EMPTY" and each.surefoot_push.rig == rig]
    return sorted(arrows, key=lambda arrow: (arrow.surefoot_push.frame, arrow.name))


def show_arrows(rig: Any) -> None:
    """Only those that Bake would use are seen."""
    for arrow in arrows_of(rig):
        if arrow.name in bpy.context.view_layer.objects:
            arrow.hide_set(not arrow.surefoot_push.enabled or rig.surefoot.scenario == "WALK")


def push_keywords(arrow: Any, fps: float) -> dict[str, Any]:
    """The arguments of `api.Push`."""
    from ..retarget.blender.clock import first_frame
    from ..retarget.blender.objects import viewed

    push = arrow.surefoot_push
    if push.version > VERSION:
        raise SettingError(f"The push '{arrow.name}' was saved by a newer Surefoot. Update the add-on.")
    frame = push.frame - first_frame()
    with viewed(arrow) as view:
        evaluated = view.at(frame)
        direction, rise = evaluated.matrix_world.col[2][:3], evaluated.location.z
    return {
        "time": frame / fps,
        "direction": direction,
        "impulse": push.impulse,
        "duration": push.duration,
        "bone": push.bone or None,
        "phase": push.phase if push.use_phase else None,
        "above_hips": rise if FOLLOW in arrow.constraints else None,
        "name": arrow.name,
    }


def register() -> None:
    bpy.types.Object.surefoot_push = PointerProperty(type=SurefootPush)


def unregister() -> None:
    del bpy.types.Object.surefoot_push


CLASSES = (SurefootPush,)
