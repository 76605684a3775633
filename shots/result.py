"""What every shot ends with: the bake, and the result."""

from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, ParamSpec, TypeVar

import bpy

from .. import arguments as check
from ..physics.body import Body
from ..physics.motion import Take
from ..physics.scenarios import drain
from ..physics.segments import Array
from ..retarget.bake import Fitted, fit, write
from ..retarget.character import Character
from ..retarget.props import bake_prop
from ..retarget.reading import scene_fps

LONGEST_TAKE = 1800.0  # s
MOST_BAKED_FRAMES = 50_000

Arguments = ParamSpec("Arguments")
T = TypeVar("T")


@dataclass(frozen=True)
class Result:
    action: Any  # new, assigned to the rig, and starting at the scene's first frame
    fell: bool
    warnings: list[str]  # every guess made and every request not met
    report: dict[str, Any]
    joints: dict[str, Array]  # by bone name, (frames, 3): the simulated joint in the scene
    take: Take
    body: Body
    fall_frame: int | None = None
    collider_actions: dict[str, Any] = field(default_factory=dict)  # by the name of each object that has a mass


def drained(steps: Callable[Arguments, Generator[float, None, T]]) -> Callable[Arguments, T]:
    """The plain function for a generator whose name ends in `_steps`."""

    @wraps(steps)
    def run(*args: Arguments.args, **keywords: Arguments.kwargs) -> T:
        return drain(steps(*args, **keywords))

    run.__name__ = run.__qualname__ = steps.__name__.removesuffix("_steps")
    return run


def longest_take() -> float:
    return min(LONGEST_TAKE, MOST_BAKED_FRAMES / scene_fps())


def duration(seconds: float | None) -> float:
    """The checked `seconds` argument. None is the scene's frame range."""
    scene, fps = bpy.context.scene, scene_fps()
    if seconds is None:
        frames = max(scene.frame_end - scene.frame_start, 1)
        return check.number("The length of the scene's frame range", frames / fps, 0, longest_take(), "seconds")
    return check.number("seconds", seconds, 1 / fps, longest_take())


def frame_at(time: float) -> int:
    """The scene's frame that is nearest to a time of the take."""
    return int(bpy.context.scene.frame_start + round(time * scene_fps()))


def finish(
    character: Character,
    take: Take,
    name: str,
    root_motion: str = "AUTO",
    *,
    warnings: Sequence[str] = (),
    figures: Mapping[str, Any] | None = None,
    props: Mapping[str, Any] | None = None,
    fitted: Fitted | None = None,
) -> Result:
    """Bake the take, and the objects in `props`. This is the only step of a shot that changes the scene.

    `fitted` is the take, if it has already been fitted to the rig.
    """
    baked, scale = write(fitted or fit(character, take, root_motion, loop=False), name), character.measured.scale
    timed = [f"Frame {frame_at(time)}: {text}" for time, text in take.events]
    told = [*character.warnings, *warnings, *take.warnings, *timed, *baked.warnings]
    moved = {}
    for key, prop in (props or {}).items():
        moved[prop.name], said = bake_prop(prop, take.props[key], take.interval, scale, scene_fps())
        told += said
    report = {
        "stature": character.body.stature,
        "mass": character.body.mass,
        "leg": character.body.leg,
        "metres_per_unit": scale,
        "floor": character.placement.position[2] / scale,
        "root_motion": baked.root_motion,
        "bake_error": baked.error,
        "fall_time": take.fall_time,
        **(figures or {}),
        **take.report,
    }
    if "pushes" in report:
        report["pushes"] = [{**push, "frame": frame_at(push["time"])} for push in report["pushes"]]
    fall = None if take.fall_time is None else frame_at(take.fall_time)
    told = list(dict.fromkeys(told))
    return Result(baked.action, fall is not None, told, report, baked.joints, take, character.body, fall, moved)
