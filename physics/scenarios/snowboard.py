"""A snowboard run: from rest, through the gates, to a stop."""

import math
from collections.abc import Generator
from dataclasses import dataclass, field, replace
from typing import Any, cast

import numpy as np

from ...errors import SettingError
from ..behaviours.snowboard.board import ANKLES, Board
from ..behaviours.snowboard.gains import SteeringGains
from ..behaviours.snowboard.identification import measure_pendulum
from ..behaviours.snowboard.line import CRUISE, TURN, Hill, Line, plan_line
from ..behaviours.snowboard.mount import SnowWorld
from ..behaviours.snowboard.piste import Piste
from ..behaviours.snowboard.posed import HelpedRider, Keys, PosedRider
from ..behaviours.snowboard.rider import Rider, RiderGains
from ..behaviours.snowboard.solver import BoardSolver
from ..behaviours.snowboard.stance import Carriage, RidingStance
from ..behaviours.snowboard.steering import GateSteering, Move
from ..behaviours.snowboard.surface import SNOWS, Slope, Snow, tangent_planes
from ..behaviours.snowboard.trace import Trace, figures, planes
from ..body.body import Body
from ..body.model import Model, build_model
from ..control.dynamics import CENTRE, Snapshot
from ..maths import Array
from ..motion.clips import Clip
from ..motion.take import Take
from ..simulation.simulation import Conditions, Controller, Simulation
from ..world.bullet import Contacts
from ..world.ground import Ground

BALANCES = ("EDGE", "LEGS", "OFF")
BOARD = "board"  # its name among the take's props
GENTLEST, STEEPEST = 5.0, 35.0  # degrees
_STEEP = 30.0  # degrees beyond which turns may not hold the speed
_LEAST_PULL = 0.015  # of the load, by which gravity must beat the drag
_FORCES = 4  # their place in a row of the trace
_YIELD_EVERY = 8  # ticks
_TOPPLED = 1.25  # rad of lean from which there is no way back
_FLAILING = 25.0  # rad/s of any segment, for the standard body
_TOO_FAST = 1.25  # times the speed limit
# For the standard body.
_LEAST_LIMIT = 6.6  # m/s times the root of the gradient: any slower, and a rider cannot link turns
_FREE_RUN = 5 * TURN  # m, with no gates
_ROUNDING = 2.5  # m past the last gate at which the turn, now well under way, becomes a stop
_RUN_OUT = 12.0  # m past the last gate, for a rider who does not stop
_STOPPING_ROOM = 20.0  # m
_STOPPING_TIME = 6.0  # s
_TURNING_TIME = 1.0  # s that a stop waits for a turn
_STILL = 0.6  # s at rest before the take ends
_STALLED = 3.0  # s with hardly any speed
_CRAWL = 0.1  # m/s
_AFTER_FALL = 2.5  # s
_SLOWEST = 1.5  # m/s over the whole line, below which a run is cut short
_GLANCE = 2.5  # m before a gate at which the eyes move on to the next


@dataclass(frozen=True)
class RunRequest(Conditions):
    friction: float = 0.7  # of a fallen body on the snow
    ground: Ground = Slope(math.radians(20))
    start: tuple[float, float, float] = (0.0, 0.0, 0.0)
    gates: tuple[tuple[float, float], ...] = ()
    names: tuple[str, ...] = ()  # of the gates, for warnings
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
    board = Board.under(body, request.goofy)
    size = board.scale
    stance, keys = RidingStance(body, board), Keys.of(body, request.poses, request.goofy) if request.poses else None
    model = build_model(body, stance.reach())
    asked = CRUISE if request.speed is None else request.speed / math.sqrt(size)
    hill, place = Hill(request.ground, size, request.start[2]), complex(*request.start[:2]) / size
    gradient, warnings = _fall_line(hill, place, request.snow)
    down, limit = gradient / abs(gradient), max(asked, _LEAST_LIMIT * math.sqrt(abs(gradient)))
    gates = [] if keys else [complex(*gate) / size for gate in request.gates]
    length = _FREE_RUN + _STOPPING_ROOM + (request.seconds or 0) / math.sqrt(size) * limit * _TOO_FAST
    line, faults = plan_line(hill, place, down, gates, length, limit, stance.agility)

    first = Carriage(stance.resting) if request.balance == "EDGE" or keys else stance.erect
    heading = line.headings.item(0) if request.balance == "EDGE" and not keys else down
    rider_start, board_start = stance.start(*stance.solve(first), *_lay_board(request, board, heading))
    with SnowWorld(model, rider_start, request.ground, request.friction, board, board_start) as world:
        piste = Piste(world, board, request.snow, request.ground)
        run = Run(world, _rider(model, piste, stance, line, limit, keys, request), piste, stance.boots, request, keys)
        while not run.over():
            run.tick()
            if run.recorder.count % _YIELD_EVERY == 0:
                yield run.done()
    return run.ride(warnings, faults, asked * math.sqrt(size))


def _fall_line(hill: Hill, place: complex, snow: Snow) -> tuple[complex, list[str]]:
    """The gradient, pointing downhill, and any warnings."""
    height, gradient = (each.item(0) for each in hill.survey(np.array([place])))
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
    steering = GateSteering(line, build, request.snow, limit, request.steering_gains.for_agility(stance.agility), keyed)
    parts = (model.body, piste, stance, steering, request.bow, request.rider_gains)
    if request.balance != "EDGE":
        return PosedRider(*parts, keys=keys, legs=request.balance == "LEGS")
    return HelpedRider(*parts, keys=keys) if keys else Rider(*parts)


class Run(Simulation):
    """The shared loop, with a board under the feet and snow under that."""

    def __init__(
        self, world: SnowWorld, rider: Rider, piste: Piste, boots: Array, request: RunRequest, keys: Keys | None
    ) -> None:
        # A run is never rewound or assisted, and its tasks go to a solver of its own.
        super().__init__(world, cast(Controller, rider), request)
        self._solver = BoardSolver(world.model, request.gains, boots)
        self.whole_body = self._solver  # type: ignore[assignment]
        self._rider, self._piste, self._request, self._keys = rider, piste, request, keys
        self._size, self._pace, self._snow_world = piste.board.scale, math.sqrt(piste.board.scale), world
        self._rows: list[list[Any]] = []
        self._events: list[tuple[float, str]] = []
        self._waited = self._still = self._stalled = self._braked = 0.0
        places, line = np.array(request.gates, dtype=float).reshape(-1, 2), rider.steering.line
        heights = request.ground.heights(places, request.start[2])
        self._gates = np.column_stack([places, np.nan_to_num(heights, nan=request.start[2])])
        self._samples = {index: sample for index, sample in enumerate(line.gates) if sample is not None}
        self._finish = max(self._samples.values(), default=line.ahead(0, _FREE_RUN))
        self._longest = request.seconds or (
            (keys.seconds if keys else 0) + (line.left(0) / _SLOWEST + _STOPPING_TIME) * self._pace
        )

    def tick(self) -> None:
        super().tick()
        self._rows[-1][_FORCES] = self._snow_world.forces

    def _contacts(self) -> Contacts:
        self._piste.sense()
        self._direct()
        contacts, piste = self.world.contacts(), self._piste
        force = np.array(contacts.force) + piste.loads @ piste.lie.normals + self._snow_world.forces.sum(axis=0)
        return replace(contacts, force=tuple(force.tolist()))

    def _lost(self, now: Snapshot) -> bool:
        _, y, z = ((now.positions[CENTRE] - self._piste.lie.position) @ self._piste.lie.frame).tolist()
        return math.atan2(abs(y), z) > _TOPPLED or bool(np.abs(now.angular_velocities).max() * self._pace > _FLAILING)

    def _surround(self, now: Snapshot) -> None:
        piste, lie, steering = self._piste, self._piste.lie, self._rider.steering
        piste.act(self.torques if self.story.lost is None else None, self._solver.strained or not steering.balanced)
        if self.story.lost is not None:
            self.world.drive(self._solver.boots(now))
        ankles = (now.positions.take(ANKLES, 0) - lie.position) @ lie.rotation
        board = (self._snow_world.pose, lie.velocity, lie.frame[:, 2], lie.arms)
        rider = (now.positions[CENTRE].copy(), now.velocities[CENTRE].copy(), ankles, lie.roll)
        mind = (self._gate(0), steering.balanced and self.story.lost is None, steering.move.value)
        self._rows.append([*board, None, piste.loads, *rider, *mind])
        tick = self.world.tick / self._pace
        self._braked += tick * steering.braking
        self._still = (self._still + tick) * (steering.move == Move.REST)
        self._stalled = (self._stalled + tick) * (self._rider.speed < _CRAWL and not steering.braking)

    def _gate(self, metres: float) -> int:
        """The first gate that is further on than this, or −1."""
        beyond = self._rider.steering.line.ahead(self._rider.steering.sample, metres)
        return next((index for index, sample in self._samples.items() if sample > beyond), -1)

    def _direct(self) -> None:
        """Tell the rider where to look, and when to stop."""
        steering, lie, request = self._rider.steering, self._piste.lie, self._request
        gate, line = self._gate(_GLANCE), steering.line
        if gate >= 0:
            self._rider.target = self._gates[gate]
        else:
            # Between the nose and the fall line.
            self._rider.target = lie.position + TURN * self._size * (lie.frame[:, 0] + 2 * lie.frame[:, 2] * (1, 1, 0))
        if steering.braking or not request.stop or request.balance != "EDGE":
            return
        if request.seconds is None:
            due = (
                self.time >= self._keys.seconds
                if self._keys
                else steering.sample >= line.ahead(self._finish, _ROUNDING)
            )
        else:
            through = self.time >= self._keys.seconds if self._keys else self._gate(0) < 0
            due = through and self.time >= max(request.seconds - _STOPPING_TIME * self._pace, request.seconds / 3)
        if line.ends and not self._keys and line.left(steering.sample) < _STOPPING_ROOM and self._gate(0) < 0:
            due = True
        # A stop is shortest from well into a turn.
        self._waited += self.world.tick / self._pace * due
        if due and (steering.turning or self._waited > _TURNING_TIME):
            steering.brake()

    def over(self) -> bool:
        steering, request = self._rider.steering, self._request
        if self._piste.off_ground:
            self._events.append((self.time, "The rider left the ground's edge, so the take ends. Extend the ground."))
        elif request.seconds is not None:
            return self.time >= request.seconds + self.world.tick
        elif self.story.lost is not None:
            return self.time > self.story.lost + _AFTER_FALL * self._pace
        elif self._stalled > _STALLED:
            self._events.append((self.time, "The slope is too flat here to go on, so the take ends."))
        elif request.stop and request.balance == "EDGE":
            return self._still > _STILL or self._braked > 2 * _STOPPING_TIME or self.time > self._longest
        elif self._keys:
            return self.time >= self._keys.seconds
        else:
            return steering.sample >= steering.line.ahead(self._finish, _RUN_OUT) or self.time > self._longest
        return True

    def done(self) -> float:
        if seconds := self._request.seconds or (self._keys and self._keys.seconds + _STOPPING_TIME * self._pace):
            return min(self.time / seconds, 1.0)
        steering = self._rider.steering
        return min(steering.sample / steering.line.ahead(self._finish, _STOPPING_ROOM), 1.0)

    def ride(self, warnings: list[str], faults: list[str], limit: float) -> Ride:
        trace, board, request = Trace(*map(np.array, zip(*self._rows, strict=True))), self._piste.board, self._request
        end = len(self._rows) if self.fall_time is None else max(round(self.fall_time / self.world.tick), 1)
        report = figures(trace, board, self._gates[:, :2], self.world.tick, self._size, end)
        for index, gate in enumerate(report["gates"]):
            if not gate["passed"]:
                name = request.names[index] if request.names else f"Gate {index + 1}"
                cause = faults[index] if faults else ""
                if not cause and gate["time"] >= (end - 1) * self.world.tick:
                    cause = "the run was over before it"
                warnings.append(f"{name} was missed by {gate['distance']:.1f} m{cause and ': '}{cause}.")
        if self.fall_time is None and request.balance == "EDGE":
            if request.stop and not report["stopped"]:
                warnings.append("The take ends before the rider has stopped. Make it longer, or leave its length open.")
            if report["speed"] > _TOO_FAST * limit and not self._keys:
                warnings.append(f"The rider averaged {report['speed']:.1f} m/s, and could not keep to {limit:.1f}.")
        take = replace(
            self.take(warnings, report), floors=np.stack([planes(trace)] * 2, axis=1), events=tuple(self._events)
        )
        return Ride(replace(take, props={**take.props, BOARD: trace.poses}), board, trace, self._gates)
