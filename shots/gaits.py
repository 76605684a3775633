"""The gaits of a shot on foot: its own cycle, the walk that it starts and stops with, and the run it speeds up to."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from .. import arguments as check
from ..errors import SettingError
from ..host import bpy
from ..physics.behaviours.walk.gait import Gait
from ..physics.behaviours.walk.pace import Pace
from ..physics.body.body import Body
from ..physics.body.segments import GRAVITY
from ..physics.motion.clips import Cycle, Placement
from ..physics.motion.contacts import Plant
from ..physics.motion.speed import is_walk
from ..physics.motion.stances import bounds
from ..physics.scenarios.gait_changes import Facing, Running, running_speed
from ..physics.scenarios.gait_fitting import build_gait
from ..physics.scenarios.run_fitting import build_run
from ..retarget.bake.character import RiggedCharacter
from ..retarget.blender.clock import scene_fps
from ..retarget.blender.provenance import Origin
from ..retarget.measure.walks import BUILT_IN_RUN, BUILT_IN_WALK, BUILT_INS, fit_cycle, suggesting_walks
from ..runtime.aside import aside
from ..runtime.digest import remembered
from ..runtime.progress import Steps
from .characters import read_source_steps
from .places import Way
from .scenery import require_scenery, seen

FASTEST = 4.0  # the root of the Froude number: a sprinter's record
_BOUNDING_TRIES = 4  # at keeping a walk's flight, before it is walked without


class CycleEdits(NamedTuple):
    """The user's overrides of what is found in the shot's cycle."""

    contacts: tuple[Plant | None, Plant | None] = (None, None)
    fades: tuple[float | None, float | None] = (None, None)
    speed_gain: float = 1.0
    mirror: bool = False


def borrowed_cycle(
    character: RiggedCharacter, origin: Origin, bones: Mapping[str, str]
) -> Steps[tuple[Cycle, tuple[str, ...]]]:
    """Another cycle than the character's own, on its body, and the warnings of reading it."""
    walk = yield from read_source_steps(origin, bones)
    return fit_cycle(walk, character.body, character.body.leg / walk.measured.body.leg), walk.warnings


def read_gait(
    character: RiggedCharacter, body: Body, edits: CycleEdits, faces: bool, cycle: Cycle | None = None
) -> Steps[tuple[Gait, Running | None]]:
    """The walk, and the shot's own cycle if the runner is to step it: one that is no walk, or that `faces` some way."""
    cycle, (contacts, (fade_in, fade_out), speed_gain, mirror) = cycle or character.cycle, edits
    assert cycle
    if walks := is_walk(body, cycle):
        gait = yield from aside(remembered, build_gait, body, cycle, contacts, fade_in, fade_out, speed_gain, mirror)
    else:
        stand_in, _ = yield from borrowed_cycle(character, Origin(source=BUILT_IN_WALK), {})
        gait = yield from aside(remembered, build_gait, body, stand_in)
    optional = walks and not faces
    if optional and not bounds(body, cycle):
        return gait, None
    tries = _BOUNDING_TRIES if optional else None
    run, holds = yield from aside(remembered, build_run, body, gait, cycle, contacts, speed_gain, mirror, tries)
    return gait, None if optional and not (holds and run.flies) else Running(run, True)


def with_run(
    character: RiggedCharacter,
    body: Body,
    gait: Gait,
    running: Running | None,
    pace: Pace,
    action: Any,
    source_bones: Mapping[str, str],
    mirror: bool,
) -> Steps[tuple[Running | None, list[str]]]:
    """With the run that the pace needs, from `action` or else the built-in one, and warnings."""
    fastest = pace.top_speed
    warnings = []
    if running and action:
        warnings.append(f"The Run Cycle '{action.name}' is not used: only a forward walk breaks into one.")
    elif not running and fastest > running_speed(body, gait):
        origin, source = Origin(source=BUILT_IN_RUN), character.origin.source
        if action:
            own = source is None or source in BUILT_INS
            origin = Origin(action, None, character.rig if own else source, character.origin.source_fps)
            source_bones = character.reading.bones if own else source_bones
        with suggesting_walks(character.rig, origin):
            cycle, said = yield from borrowed_cycle(character, origin, source_bones)
            run, _ = yield from aside(remembered, build_run, body, gait, cycle, (None, None), 1.0, mirror)
        running = Running(run)
        if not (running.gait.flies and running.gait.forward):
            raise SettingError(f"The Run Cycle '{origin.cycle.name}' is not a forward run. Pick one, or clear it.")
        warnings += said
    if not running:
        return None, warnings
    if fastest > (most := running.gait.fastest * body.tempo):
        warnings.append(f"With this cycle the body can make {most:.1f} m/s, so it goes no faster. Pick a faster cycle.")
    if pace.stride is not None or np.any(pace.crouch):
        warnings.append("Stride and Crouch change only a forward walk.")
    return running, [*warnings, *running.gait.warnings]


def read_facing(character: RiggedCharacter, facing: Any, seconds: float) -> Facing | None:
    """The keyword `facing`: an object, which is watched for `seconds`, or degrees to the left of -Y."""
    if not isinstance(facing, bpy.types.Object):
        degrees = check.optional("facing", facing, -360, 360, "degrees, or an object")
        return None if degrees is None else Facing(math.radians(degrees - 90))
    require_scenery(character, "facing", facing)
    with seen(character, facing) as view:
        places = view.track(math.ceil(seconds * scene_fps()) + 2)[:, :2, 3] * character.measured.scale
    return Facing(places=places @ (1, 1j), interval=1 / scene_fps())


def heading_off(character: RiggedCharacter, way: Way, running: Running | None) -> Placement:
    """The way's placement, headed the way that it goes. A borrowed cycle goes off from the way that the rig faces."""
    if running and character.own_cycle is None and way.placement.heading == character.placement.heading:
        return replace(way.placement, heading=way.placement.heading + running.gait.slant)
    return way.placement


def read_pace(body: Body, speed: Any, stride: Any, crouch: Any, turn_rate: Any) -> Pace:
    fastest = round(FASTEST * math.sqrt(GRAVITY * body.gravity * body.leg), 1)
    return Pace(
        speed=None if speed is None else check.schedule("speed", speed, 0, fastest, "m/s for these legs"),
        crouch=check.schedule("crouch", crouch, 0, 60, "degrees", factor=math.radians(1)),
        stride=None if stride is None else check.schedule("stride", stride, 0.3, 1.5),
        turn_rate=math.radians(check.number("turn_rate", turn_rate, 10, 720, "degrees a second")),
    )


def heading_of_stand(character: RiggedCharacter, running: Running | None) -> Placement:
    """The character's placement, headed the way that it faces, which a cycle of its own may not go."""
    slant = running.gait.slant if running and character.own_cycle else 0.0
    return replace(character.placement, heading=character.placement.heading - slant)
