"""The panel's objects, lists and keyframes as API keywords. Operators import this late, as it needs the API."""

import math
from collections.abc import Callable
from functools import wraps
from typing import Any

import bpy

from ..errors import SettingError
from ..retarget.blender import actions
from ..retarget.blender.clock import first_frame, key_frames, scene_fps, starting_at, stretch
from ..retarget.blender.flattening import clip_start
from ..retarget.blender.objects import viewed
from ..retarget.measure.walks import BUILT_IN_WALK
from ..scene.cycle import is_unanimated
from ..scene.jump_settings import leap_keywords
from ..scene.pushes import arrows_of, push_keywords
from ..scene.settings import KEYABLE, LIMBS, WALKING, ground_of, keywords, present
from ..scene.shot_settings import beat_keywords, settings_of
from ..scene.snow_settings import run_keywords
from ..scene.study_settings import preset_keywords
from ..scene.track_settings import track_keywords
from ..scene.walk_properties import CLIPS, CYCLES, LIFE, walk_properties
from ..shots.beats import Play, Run, Turn, Wait, Walk
from ..shots.conditions import Collider, Push
from ..shots.leaps import Jump
from ..shots.result import MOST_BAKED_FRAMES

BEATS: dict[str, Callable[..., Any]] = {
    "WALK": Walk,
    "RUN": Run,
    "PLAY": Play,
    "JUMP": Jump,
    "TURN": Turn,
    "WAIT": Wait,
}
DIGITS = 6  # that Blender's curves are good to; rounding keeps a key at a limit from straying past it
# These describe the cycle in the rig's settings, and would be wrong for the built-in one.
ABOUT_THE_CYCLE = {
    "cycle", "source", "frames", "source_fps", "source_scale", "left_contact", "right_contact", "fade_in", "fade_out",
}  # fmt: skip


def with_keys(rig: Any, chosen: dict[str, Any]) -> dict[str, Any]:
    """The keywords, with (seconds, value) pairs in place of each that is keyframed or driven."""
    return chosen | {name: pairs for name in KEYABLE if name in chosen and (pairs := _pairs(rig, name))}


def _pairs(rig: Any, name: str) -> list[tuple[float, float]]:
    path, scene = actions.SETTINGS + name, bpy.context.scene
    if not rig.animation_data:
        return []
    keyed = [curve for curve in actions.setting_curves(rig) if curve.data_path == path and not curve.mute]
    keyed = [curve for curve in keyed if not curve.is_empty]
    last = max([scene.frame_end, *(math.ceil(curve.range()[1] / stretch()) for curve in keyed)])
    frames = range(min(max(last - first_frame(), 0), MOST_BAKED_FRAMES) + 1)
    in_strips = (curve for strip in actions.strips_of(rig) for curve in actions.setting_curves(rig, strip.action))
    if rig.animation_data.drivers.find(path) or (not keyed and any(curve.data_path == path for curve in in_strips)):
        with viewed(rig) as view:
            values = [getattr(view.at(frame).surefoot, name) for frame in frames]
    else:
        values = [curve.evaluate(frame) for curve in keyed for frame in key_frames(len(frames))]
    return [(frame / scene_fps(), round(value, DIGITS)) for frame, value in enumerate(values)]


def limb_keywords(rig: Any) -> dict[str, Any]:
    factors = {name: _pairs(rig, "limb_" + name) or getattr(rig.surefoot, "limb_" + name) for name in LIMBS}
    return {"limbs": limbs} if (limbs := {name: factor for name, factor in factors.items() if factor != 1}) else {}


def _from_start(read: Callable[..., dict[str, Any]]) -> Callable[..., dict[str, Any]]:
    """With the keywords of every scenario, and with times that count from the rig's Start Frame."""

    @wraps(read)
    def chosen(rig: Any, *more: Any) -> dict[str, Any]:
        start = keywords(rig, ["start_frame"])
        with starting_at(start.get("start_frame")):
            return read(rig, *more) | limb_keywords(rig) | start

    return chosen


def condition_keywords(rig: Any) -> dict[str, Any]:
    """The keywords of `shots.conditions.read_conditions`."""
    arrows = [arrow for arrow in arrows_of(rig) if arrow.surefoot_push.enabled]
    colliders = [each for each in rig.surefoot.colliders if present(each.object)]
    return with_keys(rig, keywords(rig, ("friction", "strength", "reaction", "assist"))) | {
        **preset_keywords(rig),
        "pushes": [Push(**push_keywords(arrow, scene_fps())) for arrow in arrows],
        "colliders": [Collider(each.object, mass=each.mass if each.use_mass else None) for each in colliders],
    }


def life_keywords(rig: Any) -> dict[str, Any]:
    """Those of `shots.manners.read_manners` that every scenario on foot has."""
    return keywords(rig, LIFE) | {"look_at": present(rig.surefoot.look_at)}


def way_keywords(rig: Any) -> dict[str, Any]:
    """The keywords of `shots.places.read_way`, less `mid_stride`."""
    settings = rig.surefoot
    places = {name: present(getattr(settings, name)) for name in ("path", "target")}
    obstacles = [each.object for each in settings.obstacles if present(each.object)]
    return places | {"ground": ground_of(rig, settings.ground), "obstacles": obstacles if places["target"] else []}


def walk_keywords(rig: Any) -> dict[str, Any]:
    """The keyword `jumps` of `api.walk`."""
    settings = rig.surefoot_jump
    if settings.in_walk == "OFF":
        return {}
    if settings.in_walk == "FRAME":
        time = (settings.frame - first_frame()) / scene_fps()
        return {"jumps": [Jump(time=time, **leap_keywords(rig))]}
    if not present(settings.at):
        raise SettingError(
            "The walk has a jump at an object, but none is picked. Pick one under Jump on the Way > From."
        )
    return {"jumps": [Jump(at=settings.at, **leap_keywords(rig))]}


@_from_start
def for_walk(rig: Any, built_in: bool = False) -> dict[str, Any]:
    """All the keywords of `api.walk`."""
    names = [name for name in (*CYCLES, *walk_properties()) if not (built_in and name in ABOUT_THE_CYCLE)]
    chosen = with_keys(rig, keywords(rig, names)) | way_keywords(rig) | condition_keywords(rig) | walk_keywords(rig)
    chosen |= life_keywords(rig) | keywords(rig, ("idle", "upper_body"))
    if watched := present(rig.surefoot.watch):
        chosen["facing"] = watched
    return chosen | ({"source": BUILT_IN_WALK} if built_in else {})


def for_scenario(rig: Any) -> dict[str, Any]:
    """Those of `api.walk` as the panel bakes it: a rig with no animation takes the built-in walk."""
    return for_walk(rig, is_unanimated(rig)) | ({"pushes": []} if rig.surefoot.scenario == "WALK" else {})


@_from_start
def for_shot(rig: Any) -> dict[str, Any]:
    """All the keywords of `api.shot`."""
    names, built_in = [*CYCLES, "frames", "source_fps", "stature", "root_motion", "rehearse"], is_unanimated(rig)
    chosen = keywords(
        rig, [name for name in (*names, "idle", "upper_body") if not (built_in and name in ABOUT_THE_CYCLE)]
    )
    chosen |= condition_keywords(rig) | life_keywords(rig) | ({"source": BUILT_IN_WALK} if built_in else {})
    return chosen | {
        "beats": [BEATS[each.kind](**beat_keywords(each, n)) for n, each in enumerate(settings_of(rig).beats, 1)],
        "obstacles": [each.object for each in rig.surefoot.obstacles if present(each.object)],
        "ground": ground_of(rig, rig.surefoot.ground),
    }


def for_company(rig: Any) -> dict[str, Any]:
    """A rig's own keywords in `api.shot_many`."""
    return for_shot(rig) if rig.surefoot.scenario == "SHOT" else for_scenario(rig)


def for_preview(rig: Any) -> dict[str, Any]:
    if rig.surefoot.scenario == "SHOT" and rig.surefoot_shot.beats:
        return for_shot(rig) | {"pushes": [], "colliders": [], "limbs": None} | dict.fromkeys(CLIPS)
    if rig.surefoot.scenario in WALKING:
        return for_scenario(rig) | {"pushes": [], "colliders": [], "jumps": [], "limbs": None} | dict.fromkeys(CLIPS)
    return keywords(rig, ["stature"]) | {"walking": False}


@_from_start
def for_jump(rig: Any) -> dict[str, Any]:
    shared = {name: value for name, value in condition_keywords(rig).items() if name not in ("reaction", "assist")}
    shared |= life_keywords(rig) | keywords(rig, ("stature", "root_motion"))
    return (
        leap_keywords(rig)
        | shared
        | {"balance": rig.surefoot_jump.balance, "ground": ground_of(rig, rig.surefoot.ground)}
    )


def for_track(rig: Any, asked: dict[str, Any]) -> dict[str, Any]:
    """With those that were `asked` for in place of the settings. Times count from the first simulated frame."""
    chosen = keywords(rig, ("source_fps", "stature", "root_motion")) | track_keywords(rig) | asked
    if chosen["source"]:
        chosen |= keywords(rig, ["start_frame"])
    start = chosen.get("start_frame") if chosen["source"] else clip_start(rig, chosen["clip"])
    with starting_at(chosen["frames"][0] if chosen["frames"] else start):
        conditions = condition_keywords(rig) | limb_keywords(rig)
    shared = {name: value for name, value in conditions.items() if name not in ("reaction", "preset")}
    return shared | life_keywords(rig) | {"ground": ground_of(rig, rig.surefoot.ground)} | chosen


@_from_start
def for_run(rig: Any) -> dict[str, Any]:
    conditions = condition_keywords(rig)
    shared = {name: conditions[name] for name in ("pushes", "colliders", "strength", "preset") if name in conditions}
    return run_keywords(rig) | keywords(rig, ("stature", "root_motion")) | shared
