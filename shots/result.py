"""What every shot ends with: the bake, and the result."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, TypeVar

from .. import arguments as check
from ..host import bpy
from ..physics.body.body import Body
from ..physics.maths import Array
from ..physics.motion.take import Take
from ..physics.simulation.character import Conditions
from ..retarget.bake.bake import Fitted, put_on
from ..retarget.bake.character import RiggedCharacter
from ..retarget.bake.props import bake_prop
from ..retarget.blender.clock import first_frame, frame_at, from_frame, scene_fps, stretch
from ..retarget.blender.keys import draft
from ..runtime.aside import steps_aside
from ..runtime.background import Arguments
from ..runtime.progress import Steps
from ..takes import record
from ..takes.markers import mark
from ..takes.playing import playing_records, release, stop
from .causes import likely_cause
from .outcome import on_frames, outcome_of

LONGEST_TAKE = 1800.0  # s
MOST_BAKED_FRAMES = 50_000

T = TypeVar("T")


@dataclass(frozen=True)
class Result:
    action: Any  # new, assigned to the rig, and starting at the take's first frame
    fell: bool
    warnings: list[str]  # every guess made and every request not met
    report: dict[str, Any]
    joints: dict[str, Array]  # by bone name, (frames, 3): the simulated joint in the scene
    take: Take
    body: Body  # as it was simulated
    fall_frame: int | None = None
    collider_actions: dict[str, Any] = field(default_factory=dict)  # by the name of each object that has a mass
    headline: str = ""  # the outcome in plain words, such as "Recovered in 2 steps"
    details: list[str] = field(default_factory=list)  # a sentence for each push and jump, and for the gates


def longest_take() -> float:
    return min(LONGEST_TAKE, MOST_BAKED_FRAMES / scene_fps())


def duration(seconds: float | None) -> float:
    """The checked `seconds` argument. None is the scene's frame range."""
    scene, fps = bpy.context.scene, scene_fps()
    if seconds is None:
        frames = max(scene.frame_end - first_frame(), 1)
        return check.number("The length of the scene's frame range", frames / fps, 0, longest_take(), "seconds")
    return check.number("seconds", seconds, 1 / fps, longest_take())


def takes_start_frame(shot: Callable[Arguments, Steps[T]]) -> Callable[Arguments, Steps[T]]:
    """Give its keyword `start_frame` effect, in all of its steps."""

    @wraps(shot)
    def steps(*args: Arguments.args, **keywords: Arguments.kwargs) -> Steps[T]:
        return (yield from from_frame(check.frame("start_frame", keywords.get("start_frame")), shot(*args, **keywords)))

    return steps


def simulate(character: RiggedCharacter, steps: Callable[..., Steps[T]], *arguments: Any) -> Steps[T]:
    """Run the character's simulation, which a window may watch."""
    return steps_aside(character.measured.scale, steps, *arguments)


def finish(
    fitted: Fitted,
    take: Take,
    conditions: Conditions,
    *,
    warnings: Sequence[str] = (),
    figures: Mapping[str, Any] | None = None,
    props: Mapping[str, Any] | None = None,
    scenery: Sequence[Any] = (),
) -> Result:
    """Play the fitted take, and bake the objects in `props`. This is the only step of a shot that changes the scene.

    `scenery` is what the take stands on. Whatever Surefoot made for the take before it is hidden, unless it is listed.
    """
    character, rig, body = fitted.character, fitted.character.rig, take.body or fitted.character.body
    with draft(fitted.action):
        left = stop(rig)
    shared = {prop: kept.rig for kept in playing_records() for prop, _ in kept.props if kept.rig != rig}
    baked, scale = put_on(fitted), character.measured.scale
    timed = [f"Frame {frame_at(time)}: {text}" for time, text in take.events]
    told = [*character.warnings, *warnings, *take.warnings, *timed, *baked.warnings]
    moved, lead = {}, max(first_frame() - round(fitted.frames.item(0) / stretch()), 0)
    for key, prop in (props or {}).items():
        moved[prop.name], said = bake_prop(prop, rig, take.props[key], take.interval, scale, lead)
        told += said
        if prop in shared:
            told.append(f"The take of '{shared[prop].name}' moves '{prop.name}' too. It now follows this one.")
    report: dict[str, Any] = {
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
    if "beats" in report:
        timed_beats = report["beats"]
        report["beats"] = [
            {**each, "frame": frame_at(each["time"]), "end_frame": frame_at(each["end"])} for each in timed_beats
        ]
    fall = None if take.fall_time is None else frame_at(take.fall_time)
    report["falls"] = [
        {"frame": frame_at(each.time), "up_frame": None if each.up is None else frame_at(each.up)}
        for each in take.falls
    ]
    told = list(dict.fromkeys(told))
    report["cause"] = None if fall is None else likely_cause(take, conditions, take.falls[0].lost)
    outcome = outcome_of(take, conditions, report, told)
    objects = [(prop, moved[prop.name]) for prop in (props or {}).values()] + baked.controls
    made = [(each, each.data) for each in scenery if each and record.MADE in each]
    simulated = on_frames(body, take, scale, scene_fps())
    record.write(baked.action, record.Record(rig, outcome, objects, made), simulated)
    release(left)
    mark(rig, baked.action, outcome.markers)
    return Result(
        baked.action, outcome.fell, told, report, baked.joints, take, body, fall, moved,
        outcome.headline, outcome.details,
    )  # fmt: skip
