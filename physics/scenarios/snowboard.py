"""A snowboard run: from rest, through the gates, to a stop."""

import math
from collections.abc import Callable, Generator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from ...errors import SettingError
from ...runtime.progress import Steps
from ..behaviours.fall import Fall
from ..behaviours.snowboard.air import SHORTEST, Spin
from ..behaviours.snowboard.board import ANKLES, Board
from ..behaviours.snowboard.gains import RiderGains, SteeringGains
from ..behaviours.snowboard.identification import measure_pendulum
from ..behaviours.snowboard.line import CRUISE, Hill, Line, path_line, plan_line
from ..behaviours.snowboard.mount import SnowWorld
from ..behaviours.snowboard.piste import Piste
from ..behaviours.snowboard.posed import HelpedRider, Keys, PosedRider
from ..behaviours.snowboard.rider import Rider
from ..behaviours.snowboard.run import FREE_RUN, STOPPING_ROOM, Snowboarder
from ..behaviours.snowboard.stance import Carriage, RidingStance
from ..behaviours.snowboard.steering import GateSteering
from ..behaviours.snowboard.surface import SNOWS, SURVEY, Slope, Snow, tangent_planes
from ..behaviours.snowboard.trace import PASSED, Trace, figures, flights, planes
from ..body.body import Body
from ..body.model import Model, build_model
from ..control.dynamics import CENTRE
from ..control.whole_body import WholeBody
from ..maths import Array
from ..motion.clips import Clip
from ..motion.take import Take
from ..navigation.course import Namer, in_units
from ..simulation.character import Character, Conditions
from ..simulation.sequence import Sequence
from ..simulation.simulation import Simulation
from ..world.ground import Ground
from .similarity import as_felt, on_earth, retimed
from .snow_rehearsal import RideRehearsal
from .snow_report import missed_gates, missed_spins, with_exertion, with_hazards, with_path

BALANCES = ("EDGE", "LEGS", "OFF")
BOARD = "board"  # its name among the take's props
GENTLEST, STEEPEST = 5.0, 35.0  # degrees
_STEEP = 30.0  # degrees beyond which turns may not hold the speed
_LEAST_PULL = 0.015  # of the load, by which gravity must beat the drag
_CUT = 0.7  # of the distance at which a gate is missed, that tight turns may pass inside it
_TOO_FAST = 1.25  # times the speed limit
# For the standard body.
_LEAST_LIMIT = 6.6  # m/s times the root of the gradient: any slower, and a rider cannot link turns
_WIDE = 0.4  # m of board that change edge so slowly that the line always passes inside
_AFTER_FALL = 2.5  # s


@dataclass(frozen=True)
class RunRequest(Conditions):
    friction: float = 0.7  # of a fallen body on the snow
    ground: Ground = Slope(math.radians(20))
    start: tuple[float, float, float] = (0.0, 0.0, 0.0)
    gates: tuple[tuple[float, float], ...] = ()
    names: tuple[str, ...] = ()  # of the gates, for warnings
    path: Array | None = None  # (n, 2) from the start, to ride in place of gates
    spins: tuple[tuple[tuple[float, float], float], ...] = ()  # a place near each lip, and degrees to the left
    rehearse: bool = True
    namer: Namer = partial(in_units, 1.0)
    seconds: float | None = None  # None is until the run is over
    speed: float | None = None  # m/s to keep under; None suits the body
    snow: Snow = SNOWS["GROOMED"]
    goofy: bool = False
    stop: bool = True
    balance: str = "EDGE"
    bow: float = 0.0  # rad that the trunk is told to lean forward
    poses: Clip | None = None  # to track, in place of steering
    steering_gains: SteeringGains = field(default_factory=SteeringGains)
    rider_gains: RiderGains = field(default_factory=RiderGains)


@dataclass(frozen=True)
class Ride:
    take: Take
    board: Board
    trace: Trace
    gates: Array  # (k, 3) on the snow


def simulate_run(body: Body, request: RunRequest) -> Generator[float, None, Ride]:
    """Yields the share that is done."""
    if body.gravity != 1:
        ride = yield from _run(on_earth(body), retimed(request, body.tempo), body.tempo)
        return replace(ride, take=as_felt(ride.take, body), trace=retimed(ride.trace, 1 / body.tempo))
    return (yield from _run(body, request, 1.0))


def _run(body: Body, request: RunRequest, tempo: float) -> Steps[Ride]:
    board = Board.under(body, request.goofy)
    size = board.scale
    stance, keys = RidingStance(body, board), Keys.of(body, request.poses, request.goofy) if request.poses else None
    model = build_model(body, stance.reach())
    asked = CRUISE if request.speed is None else request.speed / math.sqrt(size)
    hill, place = Hill(request.ground, size, request.start[2]), complex(*request.start[:2]) / size
    gradient, warnings = _fall_line(hill, place, request.snow)
    local, broad = gradient / abs(gradient), hill.survey(np.array([place]))[1].item(0)
    gradient = broad if (broad / gradient).real > 0 else gradient
    down, limit = gradient / abs(gradient), max(asked, _LEAST_LIMIT * math.sqrt(abs(gradient)))
    gates = [] if keys else [complex(*gate) / size for gate in request.gates]
    length = FREE_RUN + STOPPING_ROOM + (request.seconds or 0) / math.sqrt(size) * limit * _TOO_FAST
    if request.path is None or keys:
        slack = _CUT * PASSED * max(1 / size, 1)
        line, faults = plan_line(
            hill, place, down, gates, length, limit, stance.agility, slack, board.width > _WIDE * size
        )
    else:
        line, faults = path_line(hill, request.path @ (1, 1j) / size, length, limit, stance.agility), []

    first = Carriage(stance.resting) if request.balance == "EDGE" or keys else stance.erect
    heading = line.headings.item(0) if request.balance == "EDGE" and not keys else local
    rider_start, board_start = stance.start(*stance.solve(first), *_lay_board(request, board, heading))
    with SnowWorld(model, rider_start, request.ground, request.friction, board, board_start) as world:
        piste, stops = Piste(world, board, request.snow, stance.boots), request.stop and request.balance == "EDGE"
        rider = _rider(model, piste, stance, line, limit, keys, request)
        rider.reserve = math.inf if request.strength is None else 1.0
        solver = WholeBody(model, rider.solver_gains(request.gains), request.friction)
        places = np.array(request.gates, dtype=float).reshape(-1, 2)
        heights = np.nan_to_num(request.ground.heights(places, request.start[2]), nan=request.start[2])
        run = Snowboarder(
            rider,
            solver,
            piste,
            np.column_stack([places, heights]),
            stops,
            request.seconds,
            keys.seconds if keys else None,
        )
        take, trace = yield from _ride(world, run, request)
    take = _reported(take, trace, run, request, faults, asked * math.sqrt(size), tempo)
    return Ride(replace(take, warnings=(*warnings, *take.warnings)), board, trace, run.gates)


def _ride(world: SnowWorld, run: Snowboarder, request: RunRequest) -> Steps[tuple[Take, Trace]]:
    piste, poses, rows = run.piste, list[Array](), list[list[Any]]()
    character = Character(world.rider, request, Sequence([run], Fall(world.rider.model)), piste)
    simulation = Simulation(world, [character], request.colliders)

    def trace() -> None:
        lie, now, steering = piste.lie, character.now, run.rider.steering
        ankles = (now.positions.take(ANKLES, 0) - lie.position) @ lie.rotation
        board = (poses.pop(), lie.velocity, lie.frame[:, 2], lie.arms, world.forces, piste.loads)
        body = (now.positions[CENTRE].copy(), now.velocities[CENTRE].copy(), ankles, lie.roll)
        state = (run.gate(0), steering.balanced and not character.failed, steering.move.value, world.slides)
        rows[simulation.count - 1 :] = [[*board, *body, *state]]

    def over() -> bool:
        time, failed = simulation.time, character.events.failed
        if piste.off_ground:
            return True
        if request.seconds is not None:
            return time >= request.seconds + world.tick
        if failed is not None:
            return time > failed + _AFTER_FALL * math.sqrt(piste.board.scale)
        return run.stalled or character.done

    def advance(until: Callable[[], bool]) -> Steps[None]:
        return simulation.run(until, lambda: poses.append(world.pose), trace)

    yield from advance(lambda: True)  # which begins the behaviour
    steers = request.rehearse and request.balance == "EDGE" and run.keyed is None
    done = 0.0
    for _ in RideRehearsal(simulation, character, run, advance, over).ride() if steers else advance(over):
        yield (done := max(done, run.progress(simulation.time)))
    return simulation.take(character), Trace(*map(np.array, zip(*rows, strict=True)))


def _reported(
    take: Take, trace: Trace, run: Snowboarder, request: RunRequest, faults: list[str], limit: float, tempo: float
) -> Take:
    board = run.piste.board
    # The fall begins when balance is lost, some time before the body meets the snow.
    end = len(take.root) if take.fall_time is None else max(round(take.falls[0].lost / take.interval), 1)
    report = take.report | figures(trace, board, run.gates[:, :2], take.interval, board.scale, end)
    report["flights"] = flights(trace, request.ground, take.interval, end)
    take = replace(take, report=report, floors=np.stack([planes(trace)] * 2, axis=1))
    take = with_exertion(with_hazards(take, trace, run, end, request.namer), *run.exerted)
    warnings = [*take.warnings, *missed_gates(take, end, request.names, faults)]
    warnings += missed_spins(take, trace, request.spins, board.scale, request.namer)
    if request.path is not None:
        take = with_path(take, trace, request.path, end, board.scale, request.namer)
    if take.fall_time is None and request.balance == "EDGE":
        if request.stop and not report["stopped"]:
            warnings.append("The take ends before the rider has stopped. Make it longer, or leave its length open.")
        jumped = any(flight["seconds"] > SHORTEST for flight in report["flights"])  # a jump needs its speed
        if report["speed"] > _TOO_FAST * limit and run.keyed is None and not jumped:
            speed = report["speed"] * tempo
            warnings.append(f"The rider averaged {speed:.1f} m/s, and could not keep to {limit * tempo:.1f}.")
    return replace(take, warnings=tuple(warnings), props={**take.props, BOARD: trace.poses})


def _fall_line(hill: Hill, place: complex, snow: Snow) -> tuple[complex, list[str]]:
    """The gradient, pointing downhill, and any warnings."""
    height, gradient = (each.item(0) for each in hill.survey(np.array([place]), np.array([SURVEY])))
    if math.isnan(height + abs(gradient)):
        raise SettingError("There is no ground under the rider. Move the character over the ground, or extend it.")
    degrees, least = math.degrees(math.atan(abs(gradient))), math.degrees(math.atan(snow.drag + _LEAST_PULL))
    if degrees < least:
        raise SettingError(
            f"The slope under the rider is {degrees:.1f}°, too flat to move on in this snow, which needs {least:.1f}°. "
            "Start on a steeper slope, or pick a harder snow."
        )
    if round(degrees) > STEEPEST:
        raise SettingError(f"The slope under the rider is {degrees:.0f}°. Start on one of {STEEPEST:g}° at most.")
    steep = f"On a slope of over {_STEEP:g}°, turns may not hold the rider's speed."
    return gradient, [steep] * (round(degrees) > _STEEP)


def _lay_board(request: RunRequest, board: Board, heading: complex) -> tuple[Array, Array]:
    """Its origin and frame, resting on the snow at the start."""
    place, level = np.array([request.start[:2]]), request.start[2]
    heights, normals = tangent_planes(request.ground, place, level, board.length / 2)
    normal = normals[0] if np.isfinite(normals).all() else tangent_planes(request.ground, place, level)[1][0]
    nose = np.array([heading.real, heading.imag, -(heading.real * normal[0] + heading.imag * normal[1]) / normal[2]])
    nose /= np.linalg.norm(nose)
    frame, origin = np.array([nose, np.cross(normal, nose), normal]).T, np.append(place, heights)
    corners = origin + board.corners @ frame.T
    buried = request.ground.heights(corners[:, :2], level) - corners[:, 2]
    if np.isnan(buried).any():
        raise SettingError("The board hangs over the edge of the ground. Move the character further onto it.")
    return origin + (0, 0, buried.max()), frame


def _rider(
    model: Model, piste: Piste, stance: RidingStance, line: Line, limit: float, keys: Keys | None, request: RunRequest
) -> Rider:
    build, pace = measure_pendulum(model.body, piste.board, stance, request.bow), math.sqrt(piste.board.scale)
    keyed = (lambda times: keys.leans(times * pace)) if keys else None
    spins = tuple(Spin(complex(*place) / piste.board.scale, math.radians(angle)) for place, angle in request.spins)
    gains = request.steering_gains.for_agility(stance.agility)
    steering = GateSteering(line, build, request.snow, limit, gains, keyed, spins)
    parts = (model.body, piste, stance, steering, request.bow, request.rider_gains)
    if request.balance != "EDGE":
        return PosedRider(*parts, keys=keys, legs=request.balance == "LEGS")
    return HelpedRider(*parts, keys=keys) if keys else Rider(*parts)
