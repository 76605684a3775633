"""List a rig's takes, and play, drop, rename or delete one. `api` exports these functions. See docs/takes.md."""

import re
from collections.abc import Sequence
from typing import Any

import bpy

from .. import arguments as check
from ..errors import SettingError
from ..retarget.blender import actions, provenance
from ..retarget.blender.installing import install, lift, unbake
from ..retarget.blender.provenance import active_action, current_bake
from . import record
from .markers import mark

BLEND = 8.0  # frames
_OLD_NAME = re.compile(r" Surefoot (Walk|Loop|Jump|Snowboard)(\.\d+)?")


def is_take(rig: Any, action: Any) -> bool:
    """A bake from before takes had records is known by its name."""
    if provenance.KEY not in action:
        return False
    if record.KEY in action:
        return record.owner(action) == rig or action == current_bake(rig)
    named = action.name.startswith(rig.name) and _OLD_NAME.fullmatch(action.name.removeprefix(rig.name))
    return bool(named) or action == current_bake(rig)


def takes(rig: Any) -> list[Any]:
    """The actions that were baked for this rig, in the order of their names."""
    check.require_armature(rig)
    return [action for action in bpy.data.actions if is_take(rig, action)]


def chosen(rig: Any, take: Any) -> Any:
    """The checked argument `take`: an action, its name, or None for the one that is playing."""
    check.require_editable(rig)
    action = check.action("take", take) or current_bake(rig)
    if action is None:
        raise SettingError(f"'{rig.name}' is playing no take. Bake one, or pick one under Surefoot > Takes.")
    if not is_take(rig, action):
        raise SettingError(f"'{action.name}' is not a take of '{rig.name}'. Pick one under Surefoot > Takes.")
    return action


def play_take(rig: Any, *, take: Any) -> None:
    """Make the scene play a take again, with the objects that it moves, its board and slope, and its markers."""
    action = chosen(rig, take)
    kept = record.read(rig, action)
    leave(rig)
    install(rig, action)
    for prop, baked in kept.props:
        install(prop, baked)
    for made, mesh in kept.scenery:
        made.data, made.hide_viewport, made.hide_render = mesh, False, False
    mark(rig, action, kept.outcome.markers)


def drop_take(rig: Any) -> None:
    """Go back to the animation that the rig and the objects had before any take. The takes stay in the list."""
    check.require_editable(rig)
    if action := current_bake(rig):
        source = record.read(rig, action).source
        leave(rig)
        actions.assign(rig, source)
        bpy.context.view_layer.update()


def leave(rig: Any) -> None:
    """Undo what the playing take did to the scene. The rig is left with no action."""
    if action := current_bake(rig):
        kept = record.read(rig, action)
        for prop, baked in kept.props:
            if active_action(prop) == baked:
                unbake(prop)
        hide_scenery(kept)
        lift(rig)
    for track in rig.animation_data.nla_tracks if rig.animation_data else ():
        if track.strips and all(strip.action and record.KEY in strip.action for strip in track.strips):
            track.mute = True
    mark(rig, None)


def made_for(rig: Any) -> list[Any]:
    """The board and the slope of the take that is playing."""
    try:
        return [made for made, _ in record.read(rig, action).scenery] if (action := current_bake(rig)) else []
    except SettingError:
        return []


def hide_scenery(kept: record.Record, but: Sequence[Any] = ()) -> None:
    for made, _ in kept.scenery:
        if made not in but:
            made.hide_viewport = made.hide_render = True


def rename_take(rig: Any, *, name: str, take: Any = None) -> None:
    action = chosen(rig, take)
    _require_local(action, "renamed")
    if not isinstance(name, str) or not name.strip():
        raise SettingError(f"A take's name must be some text, not {name!r}.")
    if bpy.data.actions.get(name) not in (None, action):
        raise SettingError(f"An action is already called '{name}'. Choose another name.")
    if record.KEY not in action:
        record.write(action, record.read(rig, action), None)
    action.name = name


def delete_take(rig: Any, *, take: Any = None) -> None:
    """Delete a take, its NLA strips and its objects' actions. If it is playing, the rig goes back to its source."""
    action = chosen(rig, take)
    _require_local(action, "deleted")
    kept = record.read(rig, action)
    for other in bpy.data.objects:
        if other != rig and action in (active_action(other), *(strip.action for strip in actions.strips_of(other))):
            raise SettingError(f"'{other.name}' plays '{action.name}' too. Give it another action first.")
    if current_bake(rig) == action:
        drop_take(rig)
    for track in list(rig.animation_data.nla_tracks) if rig.animation_data else ():
        for strip in [strip for strip in track.strips if strip.action == action]:
            track.strips.remove(strip)
            if not track.strips:
                rig.animation_data.nla_tracks.remove(track)
    bpy.data.actions.remove(action)
    for prop, baked in kept.props:
        if active_action(prop) == baked and baked.users == 1:
            unbake(prop)
        if not baked.users:
            bpy.data.actions.remove(baked)
    for _, mesh in kept.scenery:
        if not mesh.users:
            bpy.data.meshes.remove(mesh)


def usual_blend(frames: float) -> float:
    """The frames over which a strip of this length fades."""
    return min(BLEND, frames / 4)


def _require_local(action: Any, done: str) -> None:
    if action.library:
        raise SettingError(f"'{action.name}' is linked from another file, and can be {done} only there.")
