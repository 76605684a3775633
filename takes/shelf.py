"""List a rig's takes, and play, drop, rename or delete one. `api` exports these functions. See docs/guide/takes.md."""

import re
from typing import Any

from .. import arguments as check
from ..errors import SettingError
from ..host import bpy
from ..retarget.blender import actions, provenance
from ..retarget.blender.lending import give_back
from ..retarget.blender.provenance import active_action, current_bake
from . import playing, record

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
    playing.start(rig, chosen(rig, take))


def drop_take(rig: Any) -> None:
    """Go back to the animation that the rig and the objects had before any take. The takes stay in the list."""
    check.require_editable(rig)
    left = playing.stop(rig)
    while action := current_bake(rig):  # in a strip that the user made
        left.append(record.read(rig, action))
        playing.mute_strips(rig, action)
        if current_bake(rig) in (None, action):
            give_back(rig, action)
    playing.release(left)


def made_for(rig: Any) -> list[Any]:
    """The board and the slope of the take that is playing."""
    try:
        return [made for made, _ in record.read(rig, action).scenery] if (action := current_bake(rig)) else []
    except SettingError:
        return []


def rename_take(rig: Any, *, name: str, take: Any = None) -> None:
    action = chosen(rig, take)
    _require_own(rig, action, "renamed")
    if not isinstance(name, str) or not name.strip() or not name.isprintable():
        raise SettingError(f"A take's name must be some text, not {check.shown(name)}.")
    if bpy.data.actions.get(name) not in (None, action):
        raise SettingError(f"An action is already called '{name}'. Choose another name.")
    if record.KEY not in action:
        record.write(action, record.read(rig, action), None)
    action.name = name


def delete_take(rig: Any, *, take: Any = None) -> None:
    """Delete a take, its NLA strips and all that was made for it. If it is playing, the rig goes back to its source."""
    action = chosen(rig, take)
    _require_own(rig, action, "deleted")
    kept, idle = record.read(rig, action), []
    for other in (each for each in bpy.data.objects if each != rig):
        # A duplicate of the character has copies of the take's own track.
        tracks = [each for each in playing.own_tracks(other, kept) if each.mute and each.strips[0].action == action]
        if active_action(other) == action or sum(each.action == action for each in actions.strips_of(other)) > len(
            tracks
        ):
            raise SettingError(f"'{other.name}' plays '{action.name}' too. Give it another action first.")
        idle += [(other, track) for track in tracks]
    for other, track in idle:
        playing.remove_track(other, track, kept)
    playing.remove(rig, action)


def usual_blend(frames: float) -> float:
    """The frames over which a strip of this length fades."""
    return min(BLEND, frames / 4)


def _require_own(rig: Any, action: Any, done: str) -> None:
    if (owner := record.owner(action)) not in (None, rig) and owner.users_scene:
        raise SettingError(f"'{action.name}' is a take of '{owner.name}', and can be {done} only from there.")
    if action.library:
        raise SettingError(f"'{action.name}' is linked from another file, and can be {done} only there.")
