"""The keywords that give a character life: getting up, reacting, looking, idling and the upper body's own clip."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from .. import arguments as check
from ..errors import SettingError
from ..host import bpy
from ..physics.body.segments import CHEST
from ..physics.control.gaze import Sight
from ..physics.control.gestures import Gesture
from ..physics.motion.clips import Clip
from ..physics.simulation.character import Conditions, Rising
from ..physics.simulation.demeanour import Manners
from ..retarget.bake.character import RiggedCharacter
from ..retarget.blender.clock import scene_fps
from ..runtime.progress import Steps
from .acting import read_side_clip
from .scenery import require_scenery, seen

LONGEST_DELAY = 600.0  # s
_LYING, _RISEN = 0.6, 0.3  # legs: the highest of a lying chest's joint, and the lowest of hips that are over the feet
_FALLS, _DOWN = 3, 15.0  # that a take leaves time for, and the seconds of each
_STAYS = 0.5  # legs that an idle's hips may stray


def read_manners(
    character: RiggedCharacter,
    conditions: Conditions,
    seconds: float,
    *,
    get_up: Any = False,
    get_up_delay: Any = Rising.delay,
    get_up_clip: Any = None,
    theatrics: Any = Manners.theatrics,
    look_at: Any = None,
    idle: Any = None,
    upper_body: Any = None,
) -> Steps[tuple[RiggedCharacter, Conditions]]:
    """Check the public keywords of these names, and add them to the conditions. `look_at` is watched for `seconds`."""
    rising = Rising(check.number("get_up_delay", get_up_delay, 0, LONGEST_DELAY, "seconds"))
    manners = Manners(check.number("theatrics", theatrics, 0, 1), read_sight(character, look_at, seconds))
    gets_up, style = check.flag("get_up", get_up), check.action("get_up_clip", get_up_clip)
    character, resting = yield from read_gesture(character, "idle", idle)
    character, upper = yield from read_gesture(character, "upper_body", upper_body)
    if gets_up and style:
        clip, _ = yield from read_side_clip(character, style)
        rising = replace(rising, clip=_rise_in(character, clip, style.name))
    manners = replace(manners, idle=resting, upper_body=upper)
    return character, replace(conditions, get_up=rising if gets_up else None, manners=manners)


def time_down(get_up: Any, delay: Any) -> float:
    """The seconds that a take which ends by itself leaves for falls."""
    return (
        check.flag("get_up", get_up)
        * _FALLS
        * (_DOWN + check.number("get_up_delay", delay, 0, LONGEST_DELAY, "seconds"))
    )


def read_gesture(character: RiggedCharacter, name: str, value: Any) -> Steps[tuple[RiggedCharacter, Gesture | None]]:
    """The keyword `idle` or `upper_body`, and the character with that clip's fingers."""
    if (action := check.action(name, value)) is None:
        return character, None
    clip, layer = yield from read_side_clip(character, action)
    if name == "idle" and np.ptp(clip.root, axis=0).max() > _STAYS * character.body.leg:
        raise SettingError(f"The Idle '{action.name}' does not stay in one place. Pick one that stands, or clear it.")
    layers = {**character.layers, **({action.name_full: layer} if layer else {})}
    return replace(character, layers=layers), Gesture.of(character.body, clip, action.name_full)


def read_sight(character: RiggedCharacter, look_at: Any, seconds: float) -> Sight | None:
    if look_at is None:
        return None
    if not isinstance(look_at, bpy.types.ID):
        return Sight(np.array([check.point("look_at", look_at)]) * character.measured.scale, 1.0)
    require_scenery(character, "look_at", look_at)
    with seen(character, look_at) as view:
        places = view.track(math.ceil(seconds * scene_fps()) + 2)[:, :3, 3]
    return Sight(places * character.measured.scale, 1 / scene_fps())


def _rise_in(character: RiggedCharacter, clip: Clip, name: str) -> Clip:
    body = character.body
    lying = body.joints(clip.root[0], clip.rotations[0])[CHEST, 2] < _LYING * body.leg
    if not lying or clip.root[-1, 2] < _RISEN * body.leg or clip.rotations[-1, CHEST, 2, 2] < 0:
        raise SettingError(
            f"The Get-Up Clip '{name}' must begin lying down and end on its feet. Pick one, or clear it."
        )
    return clip
