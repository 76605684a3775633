"""Start and stop a take. Baking, playing, dropping and deleting all go through here, and through its record.

An object that several takes list belongs to one that is playing, if any is, and otherwise to the user.
"""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from ..errors import SettingError
from ..host import bpy
from ..retarget.blender import actions
from ..retarget.blender.lending import give_back, lend, unwire
from ..retarget.blender.provenance import active_action, current_bake
from . import record
from .markers import mark


def records_of(rig: Any, takes: Iterable[Any]) -> list[record.Record]:
    """Those that can be read."""
    found = []
    for action in takes:
        with suppress(SettingError):
            found.append(record.read(rig, action))
    return found


def playing_records() -> list[record.Record]:
    rigs = [each for each in bpy.data.objects if each.type == "ARMATURE" and each.users_scene]
    return [kept for rig in rigs if (action := current_bake(rig)) for kept in records_of(rig, [action])]


def stop(rig: Any) -> list[record.Record]:
    """Give the rig back what its take borrowed. Gives the records whose objects must then be released.

    A take in a strip of the user's is part of their own animation, and plays on.
    """
    own = records_of(rig, [action for action in bpy.data.actions if record.owner(action) == rig])
    left = [kept for kept in own if any(active_action(prop) == baked for prop, baked in kept.props)]
    if action := current_bake(rig):
        left.append(kept := record.read(rig, action))
        if record.KEY in action and not action.library:
            action.use_fake_user = True  # the copy that Blender makes for a duplicate has none
        tracks = [track for track in own_tracks(rig, kept) if not track.mute]
        if tracks or active_action(rig) == action:
            rig.animation_data.use_tweak_mode = False
            for track in tracks:
                track.mute = track.strips[0].action == action
                if not track.mute:
                    remove_track(rig, track, kept)
            give_back(rig, action)
    else:
        unwire(rig)
    mark(rig, None)
    return left


def start(rig: Any, action: Any) -> None:
    kept = record.read(rig, action)
    left = stop(rig)
    lend(rig, action)
    for prop, baked in kept.props:
        lend(prop, baked)
    for made, mesh in kept.scenery:
        show(made, mesh)
    release(left)
    mark(rig, action, kept.outcome.markers)


def release(left: Iterable[record.Record]) -> None:
    """Give back the props of takes that have stopped, and hide their scenery, unless a playing take has them too."""
    playing = playing_records()
    moved = {prop: baked for kept in playing for prop, baked in kept.props}
    shown = {made for kept in playing for made, _ in kept.scenery}
    for kept in left:
        for prop, baked in kept.props:
            if active_action(prop) == baked and all((prop, baked) not in other.props for other in playing):
                give_back(prop)
                if prop in moved:
                    lend(prop, moved[prop])
        for made in {made for made, _ in kept.scenery} - shown:
            made.hide_viewport = made.hide_render = True
    bpy.context.view_layer.update()


def show(made: Any, mesh: Any) -> None:
    old, made.data, made.hide_viewport, made.hide_render = made.data, mesh, False, False
    discard(old)


def own_tracks(rig: Any, kept: record.Record) -> list[Any]:
    """The NLA tracks that were made for a take. One that the user has renamed or added to is theirs."""
    tracks = rig.animation_data.nla_tracks if rig.animation_data else ()
    return [track for track in tracks if len(track.strips) == 1 and (track.name, track.strips[0].action) in kept.tracks]


def remove_track(rig: Any, track: Any, kept: record.Record) -> None:
    action = track.strips[0].action
    rig.animation_data.nla_tracks.remove(track)
    if action == kept.pose and action.users <= 1:
        bpy.data.actions.remove(action)


def remove(rig: Any, action: Any) -> None:
    """Delete a take, and all that it owns and nothing else uses."""
    kept, owned = record.read(rig, action), record.owned(action)
    left = stop(rig) if current_bake(rig) in (action, None) else []
    source = record.source_of(action)
    for track in own_tracks(rig, kept):
        if track.strips[0].action == action:
            remove_track(rig, track, kept)
    for track in rig.animation_data.nla_tracks if rig.animation_data else ():
        for strip in [strip for strip in track.strips if strip.action == action]:
            track.strips.remove(strip)
    mark(action, None)
    bpy.data.actions.remove(action)
    release([*left, kept])
    for each in owned:
        discard(each)
    if source and not source.users:
        source.use_fake_user = True  # or saving would now discard it


def discard(block: Any) -> None:
    """Delete an object, a mesh, a material or an action of Surefoot's making, unless something uses it."""
    with suppress(ReferenceError):  # it went with its user
        is_object = isinstance(block, bpy.types.Object)
        if block.library or block.users > (len(block.users_collection) if is_object else 0):
            return
        if is_object and block.children:
            return
        materials = [each for each in getattr(block, "materials", ()) if each and record.MADE in each]
        held = [block.data, active_action(block)] if is_object else materials
        bpy.data.batch_remove([block])
        for each in filter(None, held):
            discard(each)


def mute_strips(rig: Any, action: Any) -> None:
    for strip in actions.strips_of(rig):
        strip.mute |= strip.action == action
