"""Surefoot's public functions. They work in any mode, headless, and without the add-on being registered."""

from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass
from functools import wraps
from typing import Any, ParamSpec

import bpy

from . import arguments as check
from .errors import CycleError, RigError, SettingError, SimulationError, SurefootError
from .physics.body import Body
from .physics.gait.repair import build_gait
from .physics.motion import Take
from .physics.scenarios import drain
from .physics.scenarios.walk import WalkRequest, simulate_walk
from .physics.segments import Array
from .retarget.bake import bake
from .retarget.bone_choices import bone_map, load_bone_map, save_bone_map, set_bones
from .retarget.character import Character, read_character, require_editable
from .retarget.provenance import Origin
from .retarget.reading import require_armature, scene_fps
from .retarget.root_motion import MODES
from .retarget.walks import BUILT_IN_WALK, resolve, suggesting_walks

__all__ = [
    "BUILT_IN_WALK", "CycleError", "Result", "RigError", "SettingError", "SimulationError", "SurefootError",
    "bone_map", "load_bone_map", "save_bone_map", "set_bones", "walk", "walk_steps",
]  # fmt: skip

LONGEST_TAKE = 1800.0  # s
MOST_BAKED_FRAMES = 50_000

Arguments = ParamSpec("Arguments")
Frames = tuple[float, float]


@dataclass(frozen=True)
class Result:
    action: Any  # new, assigned to the rig, and starting at the scene's first frame
    fell: bool
    warnings: list[str]  # every guess made and every request not met
    report: dict[str, Any]
    joints: dict[str, Array]  # by bone name, (frames, 3): the simulated joint in the scene
    take: Take
    body: Body


def walk_steps(
    rig: Any,
    *,
    cycle: Any = None,
    frames: Frames | None = None,
    source: Any = None,
    source_fps: float | None = None,
    seconds: float | None = None,
    friction: float = 0.9,
    stature: float | None = None,
    strength: float | None = None,
    root_motion: str = "AUTO",
    bones: Mapping[str, str] | None = None,
    source_bones: Mapping[str, str] | None = None,
    source_scale: float | None = None,
    left_contact: Frames | None = None,
    right_contact: Frames | None = None,
    fade_in: float | None = None,
    fade_out: float | None = None,
    speed_gain: float = 1.0,
    mirror: bool = False,
) -> Generator[float, None, Result]:
    """Simulate the rig walking in the style of one cycle, and bake that to a new action. See docs/api.md.

    `walk` returns the result. `walk_steps` yields the fraction done on the way to it, and changes the scene only in
    its last step, so closing it cancels the walk.
    """
    require_editable(rig)
    if source is not None and source != BUILT_IN_WALK:
        require_armature(source, "source")
    asked = Origin(
        check.action("cycle", cycle),
        check.frame_pair("frames", frames),
        source,
        check.optional("source_fps", source_fps, 1, 2000),
    )
    seconds = _duration(seconds)
    friction = check.number("friction", friction, 0, 10)
    strength = check.optional("strength", strength, 0, 5)
    speed_gain = check.number("speed_gain", speed_gain, 0.1, 10)
    root_motion = check.choice("root_motion", root_motion, MODES)
    contacts = [
        check.frame_pair(name, value, ordered=False)
        for name, value in (("left_contact", left_contact), ("right_contact", right_contact))
    ]
    fades = [
        check.optional(name, value, 0, 1000, "frames") for name, value in (("fade_in", fade_in), ("fade_out", fade_out))
    ]
    origin = resolve(rig, asked)
    with suggesting_walks(rig, origin):
        character = read_character(
            rig,
            origin,
            stature=check.optional("stature", stature, 0.1, 20, "metres"),
            bones=check.bone_choices("bones", bones),
            source_bones=check.bone_choices("source_bones", source_bones),
            source_scale=check.optional("source_scale", source_scale, 1e-4, 1e4),
            mirror=bool(mirror),
        )
        assert character.walk and character.cycle
        left, right = (character.walk.phases(contact) for contact in contacts)
        fade_in, fade_out = (character.walk.share(fade) for fade in fades)
        gait = build_gait(character.body, character.cycle, (left, right), fade_in, fade_out, speed_gain, bool(mirror))
    yield 0.0
    request = WalkRequest(seconds=seconds, placement=character.placement, friction=friction, strength=strength)
    take = yield from simulate_walk(character.body, gait, request)
    first = character.walk.first_frame
    figures = {"cycle_frames": (first, first + character.walk.period), "period": gait.period, "stride": gait.stride}
    return _finish(character, take, "Surefoot Walk", root_motion, gait.warnings, figures)


def _drained(steps: Callable[Arguments, Generator[float, None, Result]]) -> Callable[Arguments, Result]:
    @wraps(steps)
    def run(*args: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        return drain(steps(*args, **keywords))

    run.__name__ = run.__qualname__ = steps.__name__.removesuffix("_steps")
    return run


walk = _drained(walk_steps)


def _duration(seconds: float | None) -> float:
    scene, fps = bpy.context.scene, scene_fps()
    longest = min(LONGEST_TAKE, MOST_BAKED_FRAMES / fps)
    if seconds is None:
        frames = max(scene.frame_end - scene.frame_start, 1)
        return check.number("The length of the scene's frame range", frames / fps, 0, longest, "seconds")
    return check.number("seconds", seconds, 1 / fps, longest)


def _finish(
    character: Character, take: Take, name: str, root_motion: str, warnings: tuple[str, ...], figures: dict[str, Any]
) -> Result:
    baked, scale = bake(character, take, name, root_motion), character.measured.scale
    report = {
        "stature": character.body.stature,
        "mass": character.body.mass,
        "leg": character.body.leg,
        "metres_per_unit": scale,
        "floor": character.placement.position[2] / scale,
        "root_motion": baked.root_motion,
        "bake_error": baked.error,
        "fall_time": take.fall_time,
        **figures,
        **take.report,
    }
    told = list(dict.fromkeys((*character.warnings, *warnings, *take.warnings, *baked.warnings)))
    return Result(baked.action, take.fall_time is not None, told, report, baked.joints, take, character.body)
