"""`api.jump` and `api.jump_reach`."""

from collections.abc import Generator, Mapping, Sequence
from typing import Any

from .. import arguments as check
from ..physics.body.joints import MOST_STRENGTH
from ..physics.navigation.course import place_on
from ..physics.scenarios.jump import JumpRequest, reach_of, simulate_jump
from ..physics.simulation.character import Conditions
from ..retarget.bake.bake import fit
from ..retarget.bake.root_motion import MODES
from ..runtime.aside import aside
from ..runtime.background import drained
from ..runtime.progress import Steps
from .characters import read_standing_steps
from .conditions import Push, read_conditions
from .gravity import under_gravity
from .leaps import Jump, read_leap
from .manners import read_manners
from .places import WATCHED, namer
from .result import Result, duration, finish, simulate, takes_start_frame
from .scenery import grounds_of, read_ground

LONGEST_HOP = 6.0  # s, for the standard body


@takes_start_frame
def jump_steps(
    rig: Any,
    *,
    height: float | None = None,
    distance: float = 0.0,
    turn: float = 0.0,
    target: Any = None,
    hops: int = 1,
    ground: Any = None,
    poses: Mapping[str, Any] | None = None,
    clip: Any = None,
    source: Any = None,
    balance: bool = True,
    seed: int = 0,
    seconds: float | None = None,
    pushes: Sequence[Push] = (),
    colliders: Sequence[Any] = (),
    strength: Any = None,
    limbs: Mapping[str, Any] | None = None,
    get_up: bool = False,
    get_up_delay: float = 0.2,
    get_up_clip: Any = None,
    theatrics: float = 0.5,
    look_at: Any = None,
    start_frame: int | None = None,
    friction: float = 0.9,
    gravity: float | None = None,
    preset: Any = None,
    stature: float | None = None,
    root_motion: str = "AUTO",
    bones: Mapping[str, str] | None = None,
) -> Generator[float, None, Result]:
    """Simulate the rig jumping from a stand to a stand, and bake that to a new action. See docs/guide/jump.md.

    `jump` returns the result. `jump_steps` yields the fraction done on the way to it, and changes the scene only in
    its last step, so closing it cancels the search.
    """
    check.require_editable(rig)
    least, root_motion = 0.0 if seconds is None else duration(seconds), check.choice("root_motion", root_motion, MODES)
    character = yield from read_standing_steps(rig, stature, bones)
    (body, felt), placement, name = under_gravity(character.body, gravity), character.placement, namer(character)
    targets = [] if target is None else [target]
    terrain, warnings = yield from read_ground(character, ground, targets, placement.position[2], least + WATCHED)
    if terrain:
        placement = place_on(terrain, placement, body.leg, name=name)
    asked = Jump(
        height=height, distance=distance, turn=turn, target=target, hops=hops,
        poses=poses, clip=clip, source=source, seed=seed,
    )  # fmt: skip
    leap = yield from read_leap(character, asked, terrain, placement.position[2])
    most = max(least, leap.hops * LONGEST_HOP * body.size**0.5 / body.tempo)
    given = read_conditions(
        character,
        most,
        friction=friction,
        strength=strength,
        limbs=limbs,
        pushes=pushes,
        colliders=colliders,
        preset=preset,
    )
    character, conditions = yield from read_manners(
        character, given.conditions, most, get_up=get_up, get_up_delay=get_up_delay, get_up_clip=get_up_clip, 
        theatrics=theatrics, look_at=look_at,
    )  # fmt: skip
    request = JumpRequest(
        **vars(conditions),
        leap=leap,
        placement=placement,
        ground=terrain,
        balance=check.flag("balance", balance),
        seconds=least,
        name=name,
    )
    yield 0.0
    take = yield from simulate(character, simulate_jump, body, request)
    return finish(
        (yield from fit(character, take, "Surefoot Jump", root_motion)),
        take,
        request,
        warnings=[*felt, *warnings, *given.warnings],
        figures={"floor": placement.position[2] / character.measured.scale},
        props=given.props,
        scenery=grounds_of(ground),
    )


jump = drained(jump_steps)


def jump_reach_steps(
    rig: Any, *, strength: float | None = None, stature: float | None = None, bones: Mapping[str, str] | None = None
) -> Steps[float]:
    """How high the rig can jump, in metres, as the single-leg model predicts it. Nothing is baked."""
    conditions = Conditions(strength=check.optional("strength", strength, 0, MOST_STRENGTH))
    character = yield from read_standing_steps(rig, stature, bones)
    return (yield from aside(reach_of, under_gravity(character.body, None)[0], conditions)).highest


jump_reach = drained(jump_reach_steps)
