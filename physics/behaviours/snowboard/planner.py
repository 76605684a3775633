"""The next few seconds of the pendulum's motion, kept up to date as the rider goes.

It is a least squares over the states at a row of knots, in which the equations of motion are heavy residuals. Each
update starts from the last plan and takes one damped Gauss-Newton step (real-time iteration, Diehl 2005). A residual
joins only neighbouring knots, so the step is one banded solve.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dpbsv

from ...body.segments import GRAVITY
from ...maths import Array, stable
from .gains import SteeringGains
from .pendulum import CONTROLS, EDGE, FLAT, SLIDING, STATES, VX, VY, PendulumModel, PendulumRates, SnowAhead, X, Y, move
from .surface import Snow

KNOTS = 24
_STEPS = np.minimum(0.05 * stable.power(1.14, np.arange(KNOTS)), 0.135)  # s
TIMES = np.concatenate([[0], np.cumsum(_STEPS)])
_LATE = 0.6  # of the way through a step at which its forces are taken; at a half, a carving edge would ring
MIDDLES = TIMES[:-1] + _LATE * _STEPS
_LAWS = 9.0 * np.array([3, 3, 1, 1, 3, 6, 5, 0.8])[:, None, None]  # the weight of each equation of motion
# An update is damped by the change in each state over these, and far more by that in the slips and the edge, in which
# the snow's law is least linear. A longer step is scaled down as a whole: parts of it would not obey the equations.
_TRUST = np.array([3, 3, 1.5, 1.5, 0.15, 0.1, 0.12, 1.0, 0.12, 0.06, 0.3])
_DAMPING, _WARINESS, _LONGEST = 0.3, 2.0, 2.5
_MOST_BIAS = np.array([0, 0, 0, 0, 0, 0.25, 0, 4])  # that is learned, in each equation
_FORGETTING = 0.2  # times the rate at which it is learned
_LASTING = stable.exp(-MIDDLES / 0.8)  # the share of it that is expected in each step
# For each limit: the share of it that is free, and its weight.
_FREE = np.array([0.75, 0.4, 0.4, 0.4, 0.5, 0.4, 0.52, 0.3, 0.1, 0.45])[:, None, None]
_FIRMNESS = np.array([1.5, 0.5, 0.5, 0.5, 1, 1, 1, 1.5, 1, 1])[:, None, None]
_CRAWL = 2.0  # m/s under which shifts and twists are of little use
_SKIDDING = 1.1  # m/s of slip from which a rider may lean as on a wall
_NUDGE = 1e-6
_BAND = 2 * STATES

# Each variant of a step has one state nudged, at its first knot or its last. The first variant has none.
_FIRST, _LAST = _NUDGE * np.eye(_BAND, _BAND + 1, 1).reshape(2, STATES, -1, 1)
_NUDGED, _NUDGED_RATES = (1 - _LATE) * _FIRST + _LATE * _LAST, (_LAST - _FIRST) / _STEPS
# A step's block of the matrix has its gradient as a first column. Each row goes into the band from its diagonal on.
_COLUMNS = np.arange(_BAND)[:, None] + np.arange(_BAND + 1)
_INSIDE = _COLUMNS < _BAND
_BANDED = (np.arange(_BAND)[:, None] * (_BAND + 1) + _COLUMNS + 1) * _INSIDE
_GAPS = (_STEPS + np.append(0, _STEPS[:-1])) / 2


@dataclass(frozen=True)
class Aims:
    """What is wanted in each step of the plan: arrays (KNOTS,) or numbers. A `_care` is a weight."""

    outlook: SnowAhead
    points: Array  # complex, on the line
    ways: Array  # complex, of length 1, along it
    speeds: Array  # to keep under
    skid_care: Array | float
    twist_care: Array | float
    twists: Array | float = 0.0
    sliding: Array | float = 0.0  # see `move`
    line_care: Array | float = 0.0
    drift_care: Array | float = 0.0  # of velocity across the line
    fast_care: Array | float = 0.0
    slow_care: Array | float = 0.0
    leans: Array | float = 0.0
    lean_care: Array | float = 0.0
    tippings: Array | float = 0.0
    steady_care: Array | float = 0.0  # of the lean's rate
    headings: Array | float = 0.0
    heading_care: Array | float = 0.0
    aloft: Array | float = 0.0  # s of flight after which the heading is judged
    steps: int = KNOTS  # that count. The plan coasts on from there


def coasting(start: Array, travel: complex) -> Array:
    """A plan (STATES, KNOTS + 1) that goes straight on."""
    plan = np.repeat(start[:, None], KNOTS + 1, axis=1)
    plan[X : Y + 1] += np.outer((travel.real, travel.imag), TIMES)
    return plan


class Planner:
    def __init__(self, build: PendulumModel, snow: Snow, gains: SteeringGains, start: Array) -> None:
        self._build, self._snow, self.gains, self._bias = build, snow, gains, np.zeros(EDGE)
        self.moved = 0.0  # how far the last update wanted to move the plan, in trust regions
        self.plan = coasting(start, complex(start[VX], start[VY]))
        # The controls' rates and accelerations are linear in the knots, so their part of the matrix is fixed.
        rates = np.diff(np.eye(KNOTS + 1), axis=0) / _STEPS[:, None]
        accelerations = np.diff(rates, axis=0, prepend=0) / np.sqrt(_GAPS)[:, None]
        self._smoothing = np.multiply.outer(np.square(gains.rates), (rates.T * _STEPS) @ rates)
        self._smoothing += np.multiply.outer(np.square(gains.accelerations), accelerations.T @ accelerations)
        self._carried = np.square(gains.accelerations) / _GAPS[0] / _STEPS[0]
        self._fixed = np.zeros((KNOTS + 1, STATES, _BAND + 1))
        self._fixed[1:, :, 0] = _DAMPING * _STEPS[:, None] / _TRUST**2
        for apart in range(3):
            self._fixed[: KNOTS + 1 - apart, CONTROLS, apart * STATES] += self._smoothing.diagonal(apart, 1, 2).T

    @property
    def middles(self) -> Array:
        """(STATES, KNOTS) the states at which the aims are judged."""
        return (1 - _LATE) * self.plan[:, :-1] + _LATE * self.plan[:, 1:]

    @property
    def _rates(self) -> Array:
        rates: Array = (self.plan[:, 1:] - self.plan[:, :-1]) / _STEPS
        return rates

    def advance(self, elapsed: float) -> None:
        """Drop the part of the plan that has passed. Its end is carried straight on."""
        moved = elapsed * self._rates
        self.plan[:, :-1] += moved
        self.plan[: Y + 1, -1] += moved[: Y + 1, -1]

    def learn(self, error: Array, elapsed: float) -> None:
        """Put part of how the state differs from the planned one down to torques that the pendulum lacks."""
        bias = self._bias + (error[:EDGE] - self._bias * (elapsed * _FORGETTING)) / self.gains.learning
        self._bias = np.minimum(np.maximum(bias, -_MOST_BIAS), _MOST_BIAS)

    def improve(self, state: Array, control_rates: Array, aims: Aims) -> Array:
        """Start the plan from `state`, and return the controls' accelerations (3,) with which it now begins."""
        plan = self.plan
        plan[:, 0] = state
        self._coast(aims.steps)
        found = self._residuals(self.middles[:, None] + _NUDGED, self._rates[:, None] + _NUDGED_RATES, aims)
        found[:, 1:] = (found[:, 1:] - found[:, :1]) / _NUDGE
        found = found.transpose(2, 0, 1).copy()
        found[aims.steps :] = 0
        blocks = (found.transpose(0, 2, 1)[:, 1:] * _STEPS[:, None, None]).copy() @ found

        band, gradient = self._fixed.copy(), np.zeros((KNOTS + 1, STATES))
        banded = blocks.reshape(KNOTS, -1).take(_BANDED, axis=1) * _INSIDE
        band[:-1] += banded[:, :STATES]
        band[1:] += banded[:, STATES:]
        gradient[:-1] = blocks[:, :STATES, 0]
        gradient[1:] += blocks[:, STATES:, 0]
        gradient[:, CONTROLS] += (self._smoothing @ plan[CONTROLS, :, None])[..., 0].T
        gradient[1, CONTROLS] -= self._carried * control_rates
        _, step, failed = dpbsv(band[1:].reshape(-1, _BAND + 1).T, -gradient[1:].ravel(), lower=1)
        step = step.reshape(KNOTS, STATES)
        if not failed and np.isfinite(longest := np.abs(step / _TRUST).max()):
            self.moved = longest
            plan[:, 1:] += step.T / max(longest / _LONGEST, 1)
        accelerations: Array = ((plan[CONTROLS, 1] - plan[CONTROLS, 0]) / _STEPS[0] - control_rates) / _GAPS[0]
        return accelerations

    def _coast(self, knot: int) -> None:
        if knot < KNOTS:
            travel = self._rates[: Y + 1, knot - 1, None]
            self.plan[:, knot:] = self.plan[:, knot, None]
            self.plan[: Y + 1, knot:] += travel * (TIMES[knot:] - TIMES[knot])

    def _residuals(self, state: Array, rate: Array, aims: Aims) -> Array:
        """(residuals, variants, KNOTS). What is taken from the first variant alone is held fixed in this update."""
        motion, edge = move(self._build, self._snow, state, rate, aims.outlook, aims.sliding), state[EDGE]
        speed = np.hypot(state[VX], state[VY])
        laws = _LAWS * (rate[:EDGE] - motion.rates - self._bias[:, None, None] * _LASTING)
        wary = [*(motion.bites - motion.bites[:, :1]), (edge - edge[0]) / (FLAT + np.abs(edge[0]))]
        parts = laws, _WARINESS * np.array(wary), self._wishes(state, motion, speed, aims)
        return np.concatenate([*parts, self._bounds(state, motion, speed[0], aims)])

    def _wishes(self, state: Array, motion: PendulumRates, speed: Array, aims: Aims) -> Array:
        gains, (_, _, vx, vy, heading, spin, lean, tipping, _, shift, twist) = self.gains, state
        flown = (aims.aloft * spin + np.sign(aims.aloft) * self._build.twisting * twist) / self._build.yawing
        (x, y), ahead, aside = motion.board, aims.ways.real, aims.ways.imag
        astray = (y - aims.points.imag) * ahead - (x - aims.points.real) * aside
        haste = vx * ahead + vy * aside - np.minimum(gains.slowest * aims.speeds, speed[0] + gains.eagerness)
        slow = 1 + 1 / (1 + (speed[0] / _CRAWL) ** 2)
        wishes = [
            aims.line_care / np.sqrt(1 + np.abs(astray[0])) * astray,
            aims.drift_care * (motion.rates[Y] * ahead - motion.rates[X] * aside),
            aims.fast_care * np.maximum(speed - aims.speeds, 0),
            aims.slow_care * np.minimum(haste, 0),
            aims.skid_care / (speed[0] + 1) * motion.slip,
            aims.lean_care * (lean - aims.leans),
            aims.heading_care * (heading + flown - aims.headings),
            aims.twist_care * slow * (twist - aims.twists),
            gains.shift * slow * shift,
            (gains.tipping + gains.timid * (slow - 1) + aims.steady_care) * (tipping - aims.tippings),
            gains.angulation * (motion.roll - lean),
        ]
        return np.array(wishes)

    def _bounds(self, state: Array, motion: PendulumRates, speed: Array, aims: Aims) -> Array:
        """Each is 0 up to a share of its limit, and rises smoothly from there. A kink would make the plan chatter."""
        build, gains, (_, _, vx, vy, heading, spin, lean, tipping, _, shift, twist) = self._build, self.gains, state
        # A slow rider who leans further than the board can carve or skid has no way back up.
        side, (x, y, z) = np.copysign(1, lean[0]), aims.outlook.normals
        ahead, aside = side * stable.cos(heading[0]), side * stable.sin(heading[0])
        carving = gains.carving * speed * speed / (build.sidecut * GRAVITY) + x * aside - y * ahead
        skidding = np.maximum(vx[0] * aside - vy[0] * ahead, SLIDING * np.abs(aims.sliding)) / _SKIDDING
        held = np.maximum(carving / z + skidding * skidding, 0)
        clear = np.where(side > 0, build.leans[1], -build.leans[0])
        furthest = np.minimum(stable.arctan(held + gains.standing * build.edge / build.height), clear)
        shares = [
            lean / furthest,
            (motion.roll - lean) / gains.most_angulation,
            shift / build.shift,
            (twist - aims.twists / 2) / gains.most_twist,
            tipping / gains.most_tipping,
            motion.pitch / (gains.most_pitch * build.reach * GRAVITY),
            np.maximum(aims.outlook.presses - motion.load / GRAVITY, 0) / (1 - gains.lightest),
            np.maximum(motion.load / GRAVITY - aims.outlook.presses * z, 0) / (gains.heaviest - 1),
            np.maximum(motion.slip * lean, 0) / gains.catching,
            spin / (gains.most_spin * build.yawing),
        ]
        over = np.maximum(np.abs(shares) - _FREE, 0) / (1 - _FREE)
        # Past the limit it goes on straight, so that breaking the equations of motion never becomes the lesser evil.
        within = np.minimum(over, 1)
        squared = within * within
        bounds: Array = gains.bound * _FIRMNESS * (squared * (1 + squared) / 2 + 3 * (over - within))
        return bounds
