"""A standing jump, or several in a row, from standing still to standing still."""

from collections.abc import Generator
from dataclasses import dataclass, field, replace

import numpy as np

from ...errors import SettingError
from ...runtime.progress import Steps, portion
from ..behaviours.jump import open_loop
from ..behaviours.jump.graph import STAND, Graph, pose_of, poses_along, rotations_of
from ..behaviours.jump.leaps import Leap, Log, goal_of, leap_from, record
from ..behaviours.jump.plan import Stand
from ..behaviours.jump.pose_solver import PoseSolver
from ..behaviours.jump.search import USUAL_HEIGHT, Found
from ..behaviours.jump.single_leg.reach import Reach, predict_reach
from ..behaviours.jump.stands import firm, holds_at, stand_on, state_of
from ..body.body import Body
from ..body.joints import joint_ranges, natural_strength
from ..body.model import Model, build_model
from ..control.footholds import Footholds
from ..maths import Array
from ..maths.curves import value_at
from ..maths.rotations import from_quaternions
from ..motion.clips import Placement
from ..motion.take import Take
from ..navigation.course import Namer, in_metres
from ..simulation.character import Character, Conditions
from ..simulation.riding import Passenger
from ..simulation.simulation import Simulation
from ..world.bullet import World
from ..world.ground import Floor, Ground
from ..world.options import SimulationOptions
from ..world.platforms import MovingGround
from .live_tracking import stand_for
from .recovery import able_to_rise, falling
from .similarity import as_felt, on_earth, retimed

FINENESS = 2  # ticks for each of a walk's: a thrust lasts a fifth of a second, and cannot be put right afterwards
_STILL, _SHAKEN, _FALLING, _UP = 0.4, 1.5, 2.8, 2.5  # s of the take after a landing, a push, a fall and getting up
_SEARCHING = 0.95  # of the progress bar


@dataclass(frozen=True)
class JumpRequest(Conditions):
    leap: Leap = field(default_factory=Leap)
    placement: Placement = field(default_factory=Placement)
    ground: Ground | None = None  # None is a level floor through the placement
    balance: bool = True  # false is Xiao's open-loop method
    seconds: float = 0.0  # the least that the take lasts
    name: Namer = in_metres


def jumping_model(body: Body, graphs: list[Graph], poses: Array | None = None) -> Model:
    """A model that is free to pass through the graphs' poses, and any others (n, 14, 3, 3)."""
    others = np.empty((0, len(body.masses), 3, 3)) if poses is None else poses
    own = [rotations_of(graph)[[state.own or state is graph[STAND] for state in graph]] for graph in graphs]
    model = build_model(body, np.concatenate([*map(poses_along, graphs), others]))
    return replace(model, ranges=joint_ranges(np.concatenate([*own, others])))


def reach_of(body: Body, conditions: Conditions, time: float = 0.0) -> Reach:
    strength = conditions.strength
    return predict_reach(on_earth(body), natural_strength(body) if strength is None else value_at(strength, time))


def simulate_jump(body: Body, request: JumpRequest) -> Generator[float, None, Take]:
    """Yields the share that is done."""
    if body.gravity != 1:
        return as_felt((yield from simulate_jump(on_earth(body), retimed(request, body.tempo))), body)
    leap, ground = request.leap, request.ground or Floor(request.placement.position[2])
    model, log = able_to_rise(jumping_model(body, [leap.graph]), request), Log()
    figure, reach = PoseSolver(model.body), reach_of(body, request)
    holds = holds_at(figure, Footholds(model.body, ground), request.placement)
    if not firm(figure, ground, holds):
        raise SettingError(
            f"There is nothing level to jump from at {request.name(np.array(request.placement.position))}. "
            "Move the character so that both feet are on the ground."
        )
    start = stand_on(figure, holds, request.placement.heading, leap.graph[STAND].pose)
    state = state_of(figure, start)
    start = replace(start, pose=pose_of(from_quaternions(state.orientations), start.heading))
    options = SimulationOptions.of(model.body, ground, FINENESS if request.balance else open_loop.FINENESS)

    def jump(simulation: Simulation, character: Character) -> Steps[None]:
        if request.balance:
            return leap_from(simulation, character, reach, start, leap, log, request.name)
        return _without_balance(simulation, character, reach, start, request, log)

    def stand(simulation: Simulation, character: Character) -> None:
        later = max([request.seconds, *pushed]) - simulation.time
        character.switch(stand_for(character, max(later, 0) + 2 * _UP, simulation.world.tick))

    pushed = [push.time + push.duration + _SHAKEN for push in request.pushes]
    passenger = (
        Passenger(body, ground, np.array(request.placement.position)) if isinstance(ground, MovingGround) else None
    )
    with World(ground, request.friction, options) as world:
        articulation = world.add(model, passenger.boarded(state) if passenger else state)
        character = Character(articulation, request, falling(model, request, [jump], stand), passenger=passenger)
        simulation = Simulation(world, [character], request.colliders)
        yield from portion(simulation.run(lambda: True), 0, _SEARCHING)
        stood = simulation.time

        def over() -> bool:
            failed = character.events.failed
            risen = [fall.up + _UP for fall in character.falls if fall.up is not None]
            end = max([stood + _STILL, *pushed, *risen]) if failed is None else max(stood, failed) + _FALLING
            return simulation.time >= max(request.seconds, end) and character.stays_down == character.failed

        yield from portion(simulation.run(over), _SEARCHING, 1)
    take = simulation.take(character)
    report = take.report | {"jumps": log.jumps, "reachable_height": reach.highest}
    return replace(take, report=report, events=(*take.events, *log.events))


def _without_balance(
    simulation: Simulation, character: Character, reach: Reach, start: Stand, request: JumpRequest, log: Log
) -> Steps[None]:
    leap, body, ground = request.leap, character.model.body, character.ground
    if leap.hops > 1 or leap.turn or leap.target is not None:
        raise SettingError("Without Balance a jump cannot turn, aim at a target or repeat. Turn Balance on.")
    goal = goal_of(PoseSolver(body), ground, start, leap, 1, request.name)
    height = USUAL_HEIGHT * body.size if leap.height is None else leap.height
    way = (goal.place - start.holds[:, :3].mean(axis=0))[:2]
    outcome = yield from open_loop.search_open_loop(simulation, character, leap.graph, start, height, way, leap.seed)
    record(log, Found(outcome, outcome, open_loop.TRIALS, height, height, height, False), start, goal, reach, body.size)
    log.events = [(outcome.lift_off, f"Without Balance the jump rises {outcome.rise:.2f} m, and is left to chance.")]
