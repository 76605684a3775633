"""From the pose graph and a place to land, to a motion that gravity and the soles allow."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.interpolate import CubicHermiteSpline, PchipInterpolator

from ...body.foot import hold_frames
from ...body.segments import FOREARM, GRAVITY, PELVIS, THIGH, UPPER_ARM
from ...maths import Array, stable
from ...maths.curves import ease
from ...maths.rotations import about, apply, from_vectors
from ...world.ground import Ground
from .balance import FREEDOMS, JumpMotion, correction
from .graph import DIP, FLIGHT, LAND, RECOVER, STAND, THRUST, Graph, rotations_of
from .pose_solver import Poses, PoseSolver, Soles
from .vertical import Levels, rise_and_fall

_COUNTS = (10, 20, 24, 40, 24, 24)  # samples in each state
STARTS = tuple(np.cumsum((0, *_COUNTS)).tolist())  # the first sample of each state, and then the last of all
_OFF, _DOWN = STARTS[FLIGHT], STARTS[LAND]
_AIR = slice(_OFF, _DOWN + 1)
_ENDS = np.array([_OFF + np.arange(-2, 9), _DOWN - np.arange(-2, 9)])  # where the legs are at their longest
_ROUNDS = 8
_NUDGE = 0.01  # m or rad
_ARMS = list(UPPER_ARM + FOREARM)
_KNEE = np.radians(10)  # the straightest, just after lift-off and just before touchdown
_LONG_KNEE = np.radians(10)  # more for each m travelled, as the legs must then swing round as well as stop
_HEEL_OFF, _HEEL_DOWN = np.radians(33), np.radians(22)
_HEEL_TIME = 0.6  # of the thrust, for which the heels are rising
_FOLLOW_THROUGH = 0.19  # s in which the feet catch up with the body
_BACKSWING = 0.7  # of the dip, at which the arms are furthest back
_FULL_HEIGHT = 0.35  # m of jump that gets the whole of the graph's arm swing and heel rise
_LEAST_FLIGHT = 0.045  # m that the centre of mass rises and falls in the air
_CLEARANCE = 0.05  # m between the feet and whatever they pass over
_DEEPEST_TUCK = 0.33  # m
_LEAN = 0.3  # the tangent of the trunk's lean at lift-off, for each m travelled
_STRETCH = 0.025  # m that the legs lengthen after lift-off, unless the pose draws them up
_FULL_FLIGHT = 0.5  # s in which there is time for the whole of the flight's pose
_TUCK = 0.08  # m that the feet are drawn up for each m travelled


@dataclass(frozen=True)
class Stand:
    holds: Array  # (2, 6)
    heading: float  # rad
    pose: Array  # (14, 3) as in the graph
    centre: Array  # (3,) of mass


@dataclass(frozen=True)
class JumpParameters:
    """What the search may vary."""

    height: float  # m that the centre of mass is to rise over standing
    dip: float  # m that it sinks first
    squat: float  # m that it sinks on landing
    aim: tuple[float, float] = (0.0, 0.0)  # m by which to aim off
    tempo: float = 1.0  # of the dip
    bow: float = 1.0  # of the trunk's lean in the dip and the landing
    swing: float = 1.0  # of the arms'
    stiffness: float = 1.0


@dataclass(frozen=True)
class Plan:
    times: Array  # (n,)
    centre: Array  # (n, 3)
    poses: Poses
    momentum: Array  # (n − 1, 3) angular, per kg
    holds: Array  # (2, 2, 6) before and after
    height: float  # m; more than was asked if the feet would not otherwise leave the ground, or clear it


def plan_jump(
    figure: PoseSolver, ground: Ground, graph: Graph, start: Stand, end: Stand, parameters: JumpParameters
) -> Plan:
    aim = np.array([*parameters.aim, 0, 0, 0, 0])
    end = replace(end, holds=end.holds + aim, centre=end.centre + aim[:3])
    return _Planner(figure, ground, graph, start, end, parameters).plan()


class _Planner:
    def __init__(
        self, figure: PoseSolver, ground: Ground, graph: Graph, start: Stand, end: Stand, parameters: JumpParameters
    ) -> None:
        self._figure, self._ground, self._graph, self._parameters = figure, ground, graph, parameters
        self._start, self._end, self._size = start, end, figure.body.size
        self._holds = np.array([start.holds, end.holds])
        self._frames = hold_frames(self._holds)
        self._balls = self._holds[..., :3] + apply(self._frames, figure.balls * (1, 1, 0))
        self._way = (end.centre - start.centre)[:2]
        self._far = float(np.linalg.norm(self._way))
        self._vigour = float(np.clip((parameters.height + self._far / 5) / (_FULL_HEIGHT * self._size), 0.3, 1))
        self._shapes = np.array([figure.over_feet(pose) for pose in rotations_of(graph)])
        self._keys = self._key_poses()
        self._tuck, self._higher, self._early_heel = _TUCK * self._far, 0.0, 0.0

    def _key_poses(self) -> Array:
        """The graph's poses, scaled about the stand to suit this jump."""
        graph, parameters = self._graph, self._parameters
        keys = np.array([state.pose for state in graph])
        depths = {DIP: parameters.dip, LAND: parameters.squat}
        for index in (DIP, THRUST, FLIGHT, LAND):
            if not graph[index].own:
                scale = np.ones((len(keys[index]), 1))
                if index in depths:
                    usual = self._shapes[STAND, 2] - self._shapes[index, 2]
                    scale *= parameters.bow * np.clip(depths[index] / max(usual, 1e-3), 0.3, 1.2)
                scale[_ARMS] = min(parameters.swing * self._vigour, 1.1)
                keys[index] = keys[STAND] + scale * (keys[index] - keys[STAND])
        # The whole body leans into a long jump, and the trunk with it.
        lean = math.atan(_LEAN * self._far / self._size) * math.cos(
            stable.angle(complex(*self._way)) - self._start.heading
        )
        for index, share in ((THRUST, 1.0), (FLIGHT, 0.5)):
            keys[index, PELVIS, 1] += 0.0 if graph[index].own else share * lean
        keys[STAND], keys[RECOVER] = self._start.pose, self._end.pose
        return keys

    def plan(self) -> Plan:
        start, end, figure, parameters = self._start, self._end, self._figure, self._parameters
        onward = ease((np.arange(STARTS[-1] + 1) - STARTS[THRUST]) / (STARTS[RECOVER] - STARTS[THRUST]))
        free = np.zeros((len(onward), FREEDOMS))
        free[:, :2] = start.centre[:2] + onward[:, None] * self._way
        reach = np.array([start.centre[2], end.centre[2]])  # the heights at lift-off and touchdown
        for attempt in range(_ROUNDS + 1):
            levels = self._levels(reach)
            rest = self._graph[STAND].seconds * self._size**0.5
            times, heights = rise_and_fall(levels, _COUNTS, rest, parameters.tempo)
            centre = np.column_stack([free[:, :2], heights])
            local, soles = self._upper_body(times, heights), self._soles(times, centre)
            poses = self._posed(centre, free[:, 2:], local, soles)
            momentum = figure.swept(poses, poses, slice(-1), slice(1, None)) / np.diff(times)[:, None]
            if attempt == _ROUNDS:
                break
            if attempt % 2 == 0:
                response = self._response(centre, free[:, 2:], local, soles, poses)
            motion = JumpMotion(times, centre, free[:, 2:], momentum, response, *self._support(poses))
            free = free + correction(motion, np.array([start.centre[:2], end.centre[:2]]), self._size)
            reach += self._spare_reach(poses)
            if attempt == _ROUNDS // 2:
                self._early_heel = float(poses.pitches[STARTS[THRUST] : _OFF - _COUNTS[THRUST] // 2].max())
            if attempt:
                self._clear_ground(soles)
        return Plan(times, centre, poses, momentum, self._holds, levels.apex - start.centre[2])

    def _levels(self, reach: Array) -> Levels:
        first, last, parameters, least = self._start.centre[2], self._end.centre[2], self._parameters, 0.08 * self._size
        apex = max(first + parameters.height, reach.max() + _LEAST_FLIGHT * self._size) + self._higher
        dip, squat = min(first - parameters.dip, reach[0] - least), min(last - parameters.squat, reach[1] - least)
        return Levels(first, dip, reach[0], apex, reach[1], squat, last)

    def _spare_reach(self, poses: Poses) -> Array:
        """How much higher (2,) the body could be at lift-off and touchdown."""
        legs = poses.joints[_ENDS][:, :, THIGH] - poses.ankles[_ENDS]
        length = self._figure.legs.length(np.full(2, _KNEE + _LONG_KNEE * min(self._far / self._size, 2)))
        upright = np.sqrt(np.maximum(length**2 - (legs[..., :2] ** 2).sum(axis=-1), length**2 / 2))
        spare: Array = 0.9 * (upright - legs[..., 2]).min(axis=(1, 2))
        return spare

    def _upper_body(self, times: Array, heights: Array) -> Array:
        """Joint rotations (n, 14, 3, 3), smoothly through the poses. The arms lead the legs into the thrust."""
        at, keys = times[list(STARTS)], self._keys
        knots = np.array([0, 0.7 * at[DIP], at[THRUST], at[FLIGHT], at[FLIGHT : LAND + 1].mean(), at[RECOVER], at[-1]])
        values = keys[[STAND, STAND, DIP, THRUST, FLIGHT, LAND, RECOVER]]
        vectors = PchipInterpolator(knots, values)(times)
        # The trunk bows and rises in step with the knees, which would otherwise lock to keep the height.
        for state, low, high in ((DIP, DIP, STAND), (RECOVER, LAND, RECOVER)):
            part = slice(STARTS[state], STARTS[state + 1] + 1)
            sunk = (heights[part].max() - heights[part]) / np.ptp(heights[part])
            vectors[part] = keys[high] + sunk[:, None, None] * (keys[low] - keys[high])
        vectors[: STARTS[DIP]] = keys[STAND]
        knots[2] = at[DIP] + _BACKSWING * (at[THRUST] - at[DIP])
        vectors[:, _ARMS] = PchipInterpolator(knots, values[:, _ARMS])(times)
        local = from_vectors(vectors)
        turned = ease((times - at[THRUST]) / (at[RECOVER] - at[THRUST]))
        headings = self._start.heading + turned * (self._end.heading - self._start.heading)
        local[:, PELVIS] = about(2, headings) @ local[:, PELVIS]
        return local

    def _soles(self, times: Array, centre: Array) -> Soles:
        at, after = times[list(STARTS)], (np.arange(len(times)) > _OFF).astype(int)
        balls, holds = self._balls[after], self._holds[after]
        flight, elapsed = at[LAND] - at[FLIGHT], times[_AIR] - at[FLIGHT]
        shares = elapsed / flight
        onward = ease(shares)[:, None]
        holds[_AIR] = self._holds[0] + onward[..., None] * (self._holds[1] - self._holds[0])

        # In the air the feet go with the body, but they leave the ground and meet it at rest.
        middles = self._balls.mean(axis=1)
        first, last = middles - centre[[_OFF, _DOWN]]
        mean = (centre[_DOWN] - centre[_OFF]) / flight
        gained = np.array([0, 0, GRAVITY * flight / 2])
        path = centre[_AIR] + first + onward * (last - first)
        for speed, since, leg in ((-mean - gained, elapsed, first), (mean - gained, flight - elapsed, last)):
            # A leg can swing for as long as it likes, but it soon runs out of length.
            along = leg * (speed @ leg) / (leg @ leg)
            for part, lag in ((along, min(_FOLLOW_THROUGH * self._size**0.5, flight)), (speed - along, flight)):
                path += part * (since * stable.power(np.maximum(1 - since / lag, 0), 3))[:, None]
        posed = max(self._shapes[THRUST, 2] - self._shapes[FLIGHT, 2], 0) - _STRETCH * self._size
        drawn = self._tuck + posed * min(flight / (_FULL_FLIGHT * self._size**0.5), 1) ** 2
        path[:, 2] += drawn * stable.sin(np.pi * shares) ** 2
        turn = self._end.heading - self._start.heading
        apart, wanted = self._balls - middles[:, None]
        apart = apart + onward[..., None] * (wanted @ about(2, turn) - apart)
        balls[_AIR] = path[:, None] + apart @ about(2, -turn * onward[:, 0])
        pitches = self._heels(times, np.array([first, last]))
        return Soles(balls, hold_frames(holds), np.column_stack([pitches, pitches]))

    def _heels(self, times: Array, feet: Array) -> Array:
        """The feet's pitch (n,). `feet` (2, 3) are from the centre of mass, at lift-off and touchdown."""
        at, headings = times[list(STARTS)], np.array([self._start.heading, self._end.heading])
        leans = stable.arctan2(-feet[:, 0] * stable.cos(headings) - feet[:, 1] * stable.sin(headings), -feet[:, 2])
        usual = np.array([_HEEL_OFF, _HEEL_DOWN]) * (0.3 + 0.7 * self._vigour)
        off, down = np.maximum(usual + leans * (0.8, 0.3), 0.1)
        rise, fall = _HEEL_TIME * (at[FLIGHT] - at[THRUST]), 0.7 * (at[RECOVER] - at[LAND])
        lag = min(_FOLLOW_THROUGH * self._size**0.5 / 2, (at[LAND] - at[FLIGHT]) / 3)
        early = min(self._early_heel, 0.6 * off)
        up, sink = 2.2 * (off - early) / rise, 2.6 * down / fall
        slopes = (0, early / rise / 2, up, 0, 0, -sink, 0)
        knots = (
            *(at[DIP : THRUST + 1].mean(), at[FLIGHT] - rise, at[FLIGHT], at[FLIGHT] + lag),
            *(at[LAND] - lag, at[LAND], at[LAND] + fall),
        )
        values = (0, early, off, off + up * lag / 3, down + sink * lag / 3, down, 0)
        pitches: Array = CubicHermiteSpline(knots, values, slopes)(times.clip(knots[0], knots[-1]))
        return pitches

    def _clear_ground(self, soles: Soles) -> None:
        """Draw the feet up as far as the ground under their flight needs, and jump higher if that is not enough."""
        body, size, shares = self._figure.body, self._size, np.linspace(0, 1, _COUNTS[FLIGHT] + 1)
        bump, margin = stable.sin(np.pi * shares)[:, None] ** 2, _CLEARANCE * size
        along = np.array([(s.heel - s.ball - margin, 0, s.tip - s.ball + margin) for s in body.soles])
        points = soles.balls[_AIR, :, None] + along[..., None] * soles.frames[_AIR, :, None, :, 0]
        under = self._ground.heights(points[..., :2], float(self._holds[..., 2].max()))
        short = np.nan_to_num(under - points[..., 2], nan=-np.inf).max(axis=2) + margin * bump
        # Near either end the feet are meant to be at the ground.
        needed = float((short / np.maximum(bump, 1e-9))[bump[:, 0] > 0.3].max())
        if needed > 0:
            self._higher += min(max(self._tuck + needed - _DEEPEST_TUCK * size, 0) / 3, margin)
            self._tuck = min(self._tuck + needed, _DEEPEST_TUCK * size)

    def _posed(self, centre: Array, lean: Array, local: Array, soles: Soles) -> Poses:
        local = local.copy()
        local[:, PELVIS] = from_vectors(lean) @ local[:, PELVIS]
        return self._figure.solve(centre, local, soles)

    def _response(self, centre: Array, lean: Array, local: Array, soles: Soles, poses: Poses) -> Array:
        columns, whole = [], slice(None)
        for nudge in _NUDGE * np.eye(FREEDOMS):
            moved = self._posed(centre + (*nudge[:2], 0), lean + nudge[2:], local, soles)
            columns.append(self._figure.swept(poses, moved, whole, whole) / _NUDGE)
        response = np.stack(columns, axis=-1)
        return (response[1:] + response[:-1]) / 2

    def _support(self, poses: Poses) -> tuple[Array, Array, Array]:
        """Where the ground should push, how nearly the feet are on their toes, and when they are in the air."""
        samples = np.arange(len(poses.pitches))
        after, toes = (samples > _OFF).astype(int), ease(poses.pitches.mean(axis=1) / 0.04)
        balls = self._balls.mean(axis=1)
        flat = np.column_stack([[self._start.centre[:2], self._end.centre[:2]], balls[:, 2]])
        return flat[after] + toes[:, None] * (balls - flat)[after], toes, (samples >= _OFF) & (samples <= _DOWN)
