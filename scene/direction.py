"""The panel's objects, lists and keyframes as API keywords. Operators import this late, as it needs the API."""

import math
from typing import Any

import bpy

from ..retarget import actions
from ..retarget.reading import scene_fps
from ..shots.conditions import Collider, Push
from ..shots.result import MOST_BAKED_FRAMES
from .objects import viewed
from .pushes import arrows_of, push_keywords
from .settings import KEYABLE, keywords, present
from .study_settings import preset_keywords

DIGITS = 6  # that Blender's curves are good to; rounding keeps a key at a limit from straying past it


def with_keys(rig: Any, chosen: dict[str, Any]) -> dict[str, Any]:
    """The keywords, with (seconds, value) pairs in place of each that is keyframed or driven."""
    return chosen | {name: pairs for name in KEYABLE if name in chosen and (pairs := _pairs(rig, name))}


def _pairs(rig: Any, name: str) -> list[tuple[float, float]]:
    path, scene = actions.SETTINGS + name, bpy.context.scene
    if not rig.animation_data:
        return []
    keyed = [curve for curve in actions.setting_curves(rig) if curve.data_path == path and not curve.mute]
    keyed = [curve for curve in keyed if not curve.is_empty]
    last = max([scene.frame_end, *(math.ceil(curve.range()[1]) for curve in keyed)])
    frames = range(min(last - scene.frame_start, MOST_BAKED_FRAMES) + 1)
    in_strips = (curve for strip in actions.strips_of(rig) for curve in actions.setting_curves(rig, strip.action))
    if rig.animation_data.drivers.find(path) or (not keyed and any(curve.data_path == path for curve in in_strips)):
        with viewed(rig) as view:
            values = [getattr(view.at(frame).surefoot, name) for frame in frames]
    else:
        values = [curve.evaluate(scene.frame_start + frame) for curve in keyed for frame in frames]
    return [(frame / scene_fps(), round(value, DIGITS)) for frame, value in enumerate(values)]


def condition_keywords(rig: Any) -> dict[str, Any]:
    """The keywords of `shots.conditions.read_conditions`."""
    arrows = [arrow for arrow in arrows_of(rig) if arrow.surefoot_push.enabled]
    colliders = [each for each in rig.surefoot.colliders if present(each.object)]
    return with_keys(rig, keywords(rig, ("friction", "strength", "reaction", "assist"))) | {
        **preset_keywords(rig),
        "pushes": [Push(**push_keywords(arrow, scene_fps())) for arrow in arrows],
        "colliders": [Collider(each.object, mass=each.mass if each.use_mass else None) for each in colliders],
    }


def way_keywords(rig: Any) -> dict[str, Any]:
    """The keywords of `shots.places.read_way`, less `mid_stride`."""
    settings = rig.surefoot
    places = {name: present(getattr(settings, name)) for name in ("path", "target", "ground")}
    obstacles = [each.object for each in settings.obstacles if present(each.object)]
    return places | {"obstacles": obstacles if places["target"] else []}
