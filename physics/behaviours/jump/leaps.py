"""A jump as it is asked for, carried out from a stand, with what there is to say about it."""

import cmath
import math
from collections.abc import Generator
from dataclasses import dataclass, field

import numpy as np

from ....errors import SettingError
from ....runtime.progress import portion
from ...control.footholds import Footholds
from ...maths import Array
from ...motion.report import JumpReport
from ...navigation.course import Namer, in_metres
from ...simulation.character import Character
from ...simulation.simulation import Simulation
from ...world.ground import Ground
from .graph import STANDING_JUMP, Graph
from .plan import Stand
from .pose_solver import PoseSolver
from .search import Found, Goal, Search
from .single_leg.reach import Reach
from .stands import firm, holds_after, stand_now

_SHUFFLES = (0.0, 0.04, -0.04, 0.08, -0.08)  # m along the way, tried in turn where a landing is across an edge
_ON_TARGET = 0.06  # m above or below it
_WORTH_SAYING = 1.1  # of the reach at the present Strength
_HEADROOM = 1.35  # on a height, for the Strength that would make sure of it


@dataclass(frozen=True)
class Leap:
    height: float | None = None  # m of rise of the centre of mass; None suits it to the landing
    distance: float = 0.0  # m forwards, for each hop
    turn: float = 0.0  # rad to the left, for each hop
    target: Array | None = None  # (3,) the point to stand on after the last hop, instead of a distance
    hops: int = 1
    graph: Graph = STANDING_JUMP
    seed: int = 0


@dataclass
class Log:
    """Of all the jumps in a take."""

    jumps: list[JumpReport] = field(default_factory=list)
    events: list[tuple[float, str]] = field(default_factory=list)


def goal_of(figure: PoseSolver, ground: Ground, start: Stand, leap: Leap, left: int, name: Namer = in_metres) -> Goal:
    """For the next of `left` hops. Raises SettingError if there is nothing to stand on there."""
    body, footholds, origin = figure.body, Footholds(figure.body, ground), start.holds[:, :3].mean(axis=0)
    facing = cmath.rect(1, start.heading)
    way, level = leap.distance * facing, origin[2]
    if leap.target is not None:
        ahead = sum(sole.heel + sole.ball for sole in body.soles) / 4 * facing * cmath.rect(1, left * leap.turn)
        way = (complex(*(leap.target - origin)[:2]) - ahead) / left
        level = leap.target[2] if left == 1 else level
    for shuffle in _SHUFFLES:
        spot = complex(*origin[:2]) + way + shuffle * body.size * (way / abs(way) if way else facing)
        holds = holds_after(footholds, start, np.array([spot.real, spot.imag, level]), leap.turn)
        # Feet astride a narrow target, or beside it, have not landed on it.
        beside = leap.target is not None and left == 1 and abs(holds[:, 2].mean() - level) > _ON_TARGET * body.size
        if not beside and firm(figure, ground, holds):
            return Goal(leap.height, holds[:, :3].mean(axis=0), leap.turn)
    place = origin + (way.real, way.imag, level - origin[2])
    raise SettingError(
        f"There is nothing to stand on where the jump lands, at {name(place)}. "
        "Both feet need a level surface: change the distance or the target, or extend the ground."
    )


def leap_from(
    simulation: Simulation, character: Character, reach: Reach, start: Stand, leap: Leap, log: Log, name: Namer
) -> Generator[float, None, None]:
    """Every hop of a leap, until one fails."""
    figure = PoseSolver(character.model.body)
    for hop in range(leap.hops):
        goal = goal_of(figure, character.ground, start, leap, leap.hops - hop, name)
        steps = Search(simulation, character, leap.graph, reach, start, goal).run(leap.seed)
        found = yield from portion(steps, hop / leap.hops, (hop + 1) / leap.hops)
        record(log, found, start, goal, reach, figure.body.size)
        if character.failed:
            return
        start = stand_now(character.now, character.playhead().holds)


def record(log: Log, found: Found, start: Stand, goal: Goal, reach: Reach, size: float) -> None:
    outcome, origin = found.outcome, start.holds[:, :3].mean(axis=0)
    far, asked = (float(np.linalg.norm((place - origin)[:2])) for place in (outcome.place, goal.place))
    log.jumps.append(
        {
            "height": outcome.rise,
            "distance": far,
            "climb": float(outcome.place[2] - origin[2]),
            "turn": math.degrees(outcome.turn),
            "landed": outcome.landed,
            "lift_off": outcome.lift_off,
            "flight_time": outcome.touchdown - outcome.lift_off,
            "settling_time": outcome.still - outcome.touchdown if outcome.landed else None,
            "peak_force": outcome.peak_force,
            "slide": outcome.slide,
            "spin_drift": outcome.spin_drift,
            "trials": found.trials,
        }
    )
    for text in _shortfalls(found, goal, origin, asked, reach, size):
        log.events.append((outcome.lift_off, text))


def _shortfalls(found: Found, goal: Goal, origin: Array, asked: float, reach: Reach, size: float) -> list[str]:
    outcome, texts = found.planned, []
    needed, cure = reach.strength_for(_HEADROOM * found.demand), "Give it more height, room or grip, or another Seed."
    if math.isinf(needed):
        cure = "No Strength setting would do it."
    elif _HEADROOM * found.demand > _WORTH_SAYING * reach.highest:
        cure = f"A Strength of {math.ceil(10 * needed) / 10:.1f} should do it."
    if not outcome.landed:
        return [f"The search found no way to land this jump. The body can rise about {reach.highest:.2f} m. {cure}"]
    if found.short:
        far = float(np.linalg.norm((outcome.place - origin)[:2]))
        texts.append(
            f"The jump was to rise {found.height:.2f} m and travel {asked:.2f} m, "
            f"but the best that this body reached is {outcome.rise:.2f} m and {far:.2f} m. {cure}"
        )
    elif goal.height is not None and found.least > goal.height + 0.03 * size:
        texts.append(
            f"The jump rises {outcome.rise:.2f} m, not {goal.height:.2f} m, so that the feet clear the ground."
        )
    if abs(outcome.turn - goal.turn) > math.radians(10):
        texts.append(
            f"The jump turns {math.degrees(outcome.turn):.0f}°, not {math.degrees(goal.turn):.0f}°. "
            "Make it higher, or share the turn among more hops."
        )
    return texts
