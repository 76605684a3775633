"""Where on the ground a foot can stand, and how it lies there. Points are complex numbers, X + iY."""

import cmath
import math
from dataclasses import dataclass

import numpy as np

from ..body.body import Body
from ..body.foot import YAW
from ..body.segments import OUTWARD
from ..maths import Array, stable
from ..navigation.route import Route
from ..world.ground import Floor, Ground, as_points, bridged, follow

_GRAIN = 0.006  # m between the samples of a survey
_EDGE = 1.3  # the gradient between two samples at which the ground has an edge
_ASIDE = 0.01  # m of ground wanted on each side of a sole
# A heel that slips off its tread is a fall, and toes that touch a riser are not. So only this share of their overlap
# counts. They creep forward by these metres as the heel rises.
_TOE_SHARE, _TOE_CREEP = 0.25, 0.003
_APART = 0.035  # m between the feet in a turn
_ALONG = 12  # points along a sole that are kept so far apart
_MARGIN, _LEAST_MARGIN = 0.05, 0.02  # m from an edge: what a plan looks for, and what balance must leave
_FORWARD, _BACK = 0.36, 0.2  # m beyond the wanted place, and short of the other foot, that a plan may look
_SIDESTEPS = (0.0, 0.07, -0.03, 0.14)  # m outwards, tried in turn
_LEEWAY = 0.6  # m each way that is surveyed for balance
_LEVEL_STEP, _SHORTENING = 0.85, 2.6  # m: the longest easy step on the level, and what each metre of rise takes off it
_STALL = 0.1  # m of travel below which a foot has gone nowhere
_BROKEN = 0.025  # m off a plane, at which the ground under a sole is two surfaces
# What a metre of each costs, against a metre from the wanted place.
_EDGE_COST, _ROUGH_COST, _STRAIN_COST, _STALL_COST = 8.0, 12.0, 3.0, 20.0
_CORNERS = [0, 1, 4, 5]  # among the six points under a sole
_TALLEST = 0.36  # m up or down at once, beyond which the ground is a wall or a drop
_STEPPED_OVER = 3  # looks: a foot's length
_LOOK, _LOOKS, _CHUNK = 0.08, 48, 12  # m between looks along a route, their number, and how many share a level


@dataclass(frozen=True)
class _Survey:
    """A foot tried at many offsets along its own length."""

    offsets: Array  # m
    heights: Array  # m, under the middle of the sole
    margins: Array  # m to the nearest edge; negative if the foot is across one
    roughness: Array  # m by which the ground under the foot is not a plane


class Footholds:
    def __init__(self, body: Body, ground: Ground) -> None:
        self._soles, self._size, self._ground = body.soles, body.size, ground
        self._level = ground.height if isinstance(ground, Floor) else None
        self._latest: tuple[tuple[bytes, int], Array] | None = None

    def at(self, side: int, place: complex, yaw: float, near: float) -> Array:
        """The hold of a foot laid at a place."""
        if self._level is not None:
            return np.array([place.real, place.imag, self._level, yaw, 0.0, 0.0])
        sole = self._soles[side]
        own = np.linspace(sole.heel, sole.ball, 3)[:, None] + 1j * (sole.middle + sole.half_width * np.array([-1, 1]))
        heights = self._ground.heights(as_points(place + stable.product(own.ravel(), cmath.rect(1, yaw))), near)
        basis = np.column_stack([np.ones(own.size), as_points(own.ravel())])
        corners = basis[_CORNERS]
        plane = np.linalg.solve(corners.T @ corners, corners.T @ heights[_CORNERS])
        if not np.abs(heights - basis @ plane).max() < _BROKEN * self._size:
            # Across an edge, a foot rests on the upper side.
            top = near if np.isnan(heights).all() else np.nanmax(heights)
            return np.array([place.real, place.imag, top, yaw, 0.0, 0.0])
        slope = -math.atan(plane[1])
        plane[0] += (heights - basis @ plane)[_CORNERS].max()  # on twisted ground it rests on the higher corners
        return np.array([place.real, place.imag, plane[0], yaw, slope, math.atan(plane[2] * math.cos(slope))])

    def first(self, side: int, place: complex, yaw: float, near: float) -> Array:
        """The best hold near a place, for a foot that is put there at the start."""
        hold = self.at(side, place, yaw, near)
        return self.choose(side, place, yaw, np.array([hold, hold]), 0.0)

    def give_way(self, side: int, place: complex, yaw: float, standing: Array, turn: float) -> complex:
        """The move outwards that keeps a foot's heel and toes off the standing foot, when the step turns."""
        own, other, outward, gap = self._soles[side], self._soles[1 - side], OUTWARD[side], _APART * self._size
        x, y, _, standing_yaw = standing[: YAW + 1].tolist()
        facing, along = cmath.rect(1, standing_yaw), cmath.rect(1, yaw - standing_yaw)
        heel = (place - complex(x, y)) / facing + along * complex(own.heel, own.middle - outward * own.half_width)
        inner = [heel + along * (own.tip - own.heel) * point / (_ALONG - 1) for point in range(_ALONG)]
        abreast = [point.imag - other.middle for point in inner if other.heel - gap < point.real < other.tip + gap]
        overlap = max([0.0, *(other.half_width + gap - outward * aside for aside in abreast)])
        # A narrow track is the gait's own affair: only what the turn has taken is given back.
        return 1j * outward * facing * min(overlap, abs(turn) * (own.tip - own.heel) / 2)

    def choose(self, side: int, place: complex, yaw: float, holds: Array, length: float) -> Array:
        """The best hold near a place that is `length` ahead of the other foot. `holds` (2, 6) are the feet's now."""
        near, size, facing = float(holds[1 - side, 2]), self._size, cmath.rect(1, yaw)
        best, least = place, math.inf
        travel = ((place - complex(*holds[side, :2])) / facing).real
        for sidestep in _SIDESTEPS if self._level is None else ():
            line = place + 1j * facing * OUTWARD[side] * sidestep * size
            survey = self._survey(side, line, yaw, near, -max(length, 0) - _BACK * size, _FORWARD * size)
            easy = max(_LEVEL_STEP * size, length) - _SHORTENING * np.abs(survey.heights - near)
            crowding = np.maximum(_MARGIN * size - survey.margins, 0) - 2 * np.minimum(survey.margins, 0)
            costs = np.abs(survey.offsets) + 2 * abs(sidestep) * size + _EDGE_COST * crowding
            costs += _ROUGH_COST * survey.roughness + _STRAIN_COST * np.maximum(length + survey.offsets - easy, 0)
            if length > _STALL * size:
                costs += _STALL_COST * np.clip(_STALL * size - travel - survey.offsets, 0, _STALL * size)
            index = np.argmin(costs := np.nan_to_num(costs, nan=math.inf))
            if costs[index] < least:
                best, least = line + facing * survey.offsets[index], costs[index]
            # A step aside helps only with an edge that runs the way of the foot, and so leaves it nowhere near.
            if least < math.inf and (survey.margins[np.abs(survey.offsets) < _BACK * size] > 0).any():
                break
        return self.at(side, best, yaw, near)

    def secure(self, side: int, hold: Array, place: complex) -> complex:
        """The place nearest to `place` that keeps the foot off edges, when balance wants it moved from a `hold`."""
        if self._level is not None or place == (planned := complex(*hold[:2])):
            return place
        facing = cmath.rect(1, hold[YAW])
        own = (place - planned) / facing
        for aside in (own.imag, 0.0):
            offsets = self._safe_offsets(side, hold, round(aside / (2 * _ASIDE * self._size)))
            if len(offsets):
                ahead = float(offsets[np.argmin(np.abs(offsets - own.real))])
                ahead = own.real if abs(ahead - own.real) < _GRAIN * self._size / 2 else ahead
                if abs(ahead - own.real) < abs(own) + _MARGIN * self._size:
                    return planned + facing * complex(ahead, aside)
        return planned

    def _safe_offsets(self, side: int, hold: Array, lane: int) -> Array:
        """Along a line beside a hold. Balance asks about the same one for many ticks, so the latest is kept."""
        key = (hold.tobytes(), lane)
        if self._latest is None or self._latest[0] != key:
            line = complex(*hold[:2]) + 1j * cmath.rect(lane * 2 * _ASIDE * self._size, hold[YAW])
            survey = self._survey(side, line, hold[YAW], hold[2], -_LEEWAY * self._size, _LEEWAY * self._size)
            margins = np.where(np.abs(survey.heights - hold[2]) < _TALLEST * self._size, survey.margins, -math.inf)
            # A tread may be too short for the whole margin.
            enough = min(
                _LEAST_MARGIN * self._size, max(margins[np.abs(survey.offsets) < _MARGIN * self._size].max(), 0)
            )
            self._latest = key, survey.offsets[margins >= enough - 1e-9]
        return self._latest[1]

    def _survey(self, side: int, place: complex, yaw: float, near: float, low: float, high: float) -> _Survey:
        sole, grain = self._soles[side], _GRAIN * self._size
        heel, ball, tip, pad = (round(x / grain) for x in (sole.heel, sole.ball, sole.tip, _MARGIN * self._size))
        shifts = np.arange(round(low / grain), round(high / grain) + 1)
        stations = np.arange(shifts[0] + heel - pad, shifts[-1] + tip + pad + 1)
        width = sole.half_width + _ASIDE * self._size
        own = stations * grain + 1j * (sole.middle + width * np.array([[-1], [1]]))
        heights = self._ground.heights(as_points(place + stable.product(own, cmath.rect(1, yaw))), near)

        rises = np.diff(heights, axis=1)
        broken = ~(np.abs(rises) < _EDGE * grain).all(axis=0) | ~(np.abs(heights[0] - heights[1]) < _EDGE * width)[1:]
        edges = (stations[1:][broken] - 0.5) * grain - shifts[:, None] * grain
        # Toes may hang over a drop, but not reach into a riser.
        toes = np.maximum(edges - sole.tip, _TOE_SHARE * (edges - sole.tip)) - _TOE_CREEP * self._size
        ahead = np.minimum(edges - sole.ball, np.where((rises[:, broken] > _EDGE * grain).any(axis=0), toes, math.inf))
        margins = np.maximum(sole.heel - edges, ahead).min(axis=1, initial=math.inf)

        back, middle, front, toes = (
            heights[:, shifts + x - stations[0]] for x in (heel, (heel + ball) // 2, ball, tip)
        )
        sag = np.abs(middle - (back + front) / 2).max(axis=0)
        twist = np.abs(np.diff(front - back, axis=0))[0] / 4
        stub = np.fmax(toes - front - (front - back) * (tip - ball) / (ball - heel), 0).max(axis=0)
        roughness = np.minimum(sag + twist + stub, _BROKEN * self._size)
        return _Survey(shifts * grain, middle.mean(axis=0), margins, roughness)

    def far_brink(self, route: Route, distance: float, near: float, reach: float) -> float:
        """As `brink`, within `reach` metres."""
        span = (_LOOKS - 2 * _STEPPED_OVER) * _LOOK * self._size
        for start in np.arange(distance, distance + reach, span).tolist() if self._level is None else ():
            if (brink := self.brink(route, start, near)) < math.inf:
                return brink
            marks = np.linspace(start, start + span, _LOOKS // _CHUNK + 1)
            near = float(np.nan_to_num(follow(self._ground, as_points(route.along(marks)), near, 1)[-1], nan=near))
        return math.inf

    def brink(self, route: Route, distance: float, near: float) -> float:
        """The distance along the route, within the next few steps, at which the ground ends, drops or walls it off."""
        if self._level is not None:
            return math.inf
        distances = (math.floor(distance / (_LOOK * self._size)) + np.arange(_LOOKS)) * _LOOK * self._size
        heights = follow(self._ground, as_points(route.along(distances)), near, _CHUNK)
        heights = bridged(heights, _STEPPED_OVER)[:-1]
        breaks = np.flatnonzero(~(np.abs(np.diff(heights)) < _TALLEST * self._size))
        return float(distances[breaks[0]]) if len(breaks) else math.inf
