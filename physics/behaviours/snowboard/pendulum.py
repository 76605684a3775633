"""The rider as a pendulum over the board: few enough numbers to plan with, under the same law of the snow.

Everything here is for the standard body and for each kilogram: lengths are divided by the board's scale, and times and
speeds by its root. Places are on the map. Velocities and headings are in the snow's plane, whose axes are the map's,
tipped onto it.

The rider has three controls. The edge angle sets how hard the snow pushes sideways, and so tips the body in or out of a
turn. A shift of weight along the board puts that push ahead of the centre of mass or behind it, and so spins the whole
body. A twist of the trunk turns the board the other way at once, even while it is flat.
"""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ...body.segments import GRAVITY
from ...maths import Array, stable
from .board import BENDING
from .surface import YIELD, Snow

# The state. LEAN is to the left of the snow's normal. SPIN is angular momentum about that normal, and TIPPING is that
# about the heading, over the upright body's inertia.
X, Y, VX, VY, HEADING, SPIN, LEAN, TIPPING, EDGE, SHIFT, TWIST = range(11)
STATES = TWIST + 1
CONTROLS = slice(EDGE, STATES)
# The first part of EDGE moves the weight across a flat board, and only the rest lifts the other edge.
FLAT = 0.1  # rad
EASING = 0.1  # rad more that are spent in laying the board down gently
SLIDING = 1.6  # m/s of sideslip at which a stop nears its end
_CRAWL = 0.8  # m/s under which the snow is taken to be softer than it is, to keep the equations smooth
_ROUNDED = 0.2  # of the snow's softness, over which the kink between its grips to either side is rounded off
_LEAST_BORNE = 0.6  # of the load on a bank, that its normal force is taken to bear
_STEEPEST = 1.15  # rad of edge angle


@dataclass(frozen=True)
class PendulumModel:
    """What a body and its board amount to."""

    height: float  # m of the centre of mass over the snow at an edge change
    vault: float  # 1 goes over stiff legs from turn to turn, and 0 keeps the body level
    # m² as cubics in the lean, highest power first (4, 3): about the heading as the body tips, then about the snow's
    # normal and about the board's left as it turns.
    inertias: Array
    twisting: float  # m² of angular momentum for each rad/s of twist
    trailing: float  # the share of the mass that stays with the board when the weight is shifted
    edge: float  # m from the board's middle to an edge
    reach: float  # m from its middle to either end of an edge
    sidecut: float  # m
    leans: tuple[float, float]  # rad to the right, as a negative number, and to the left, that keep clear of the snow
    shift: float  # m that the weight can be moved along the board

    @property
    def rolling(self) -> float:
        """m² about the heading, when upright."""
        return float(self.inertias[-1, 0])

    @property
    def yawing(self) -> float:
        """m² about the snow's normal, when upright."""
        return float(self.inertias[-1, 1])

    def height_at(self, lean: Any) -> Any:
        return self.height * (1 - self.vault / 2 * lean * lean)

    def lean_for(self, ratios: Array) -> Array:
        """The steady lean against a force to the left, given for each newton of load."""
        leans = stable.arctan(ratios)
        lean: Array = stable.arctan(
            ratios + self.edge * stable.tanh(4 * ratios) * stable.cos(leans) / self.height_at(leans)
        )
        return lean


class Flight(NamedTuple):
    start: float  # s from now
    end: float
    tilt: complex  # on the map, from the body's upright direction at the start to the snow's normal at the end


@dataclass(frozen=True)
class SnowAhead:
    """The snow in each of n steps."""

    normals: Array  # (3, n) with its bumps left out
    tilts: Array  # (2, n) by which its bumps tip that, on the map
    presses: Array  # (n,) the load on it, as a share of what an even slope would bear
    turning: Array = field(default_factory=lambda: np.zeros((2, 1)))  # (2, n) the rate of `normals`, on the map
    stretches: Array | float = 0.0  # m by which the legs hold the body further from the snow than usual
    stretching: Array | float = 0.0  # the rate of that
    flight: Flight | None = None  # the next


class PendulumRates(NamedTuple):
    rates: list[Array]  # of the state, up to TIPPING
    roll: Array  # rad from the plane of the snow
    load: Array  # m/s²
    pitch: Array  # m²/s², the moment of that load about the board's middle, towards the nose
    slip: Array  # m/s of the board to its left
    bites: Array  # (2, ...) the slips of nose and tail, as shares of what it takes to change their grip
    board: tuple[Array, Array]  # its place


def roll_of(edge: float, rate: float, acceleration: float) -> tuple[float, float, float]:
    """The board's edge angle, its rate and its acceleration, from those of the control EDGE."""
    easing = math.tanh(lift := max(abs(edge) - FLAT, 0.0) / EASING)
    roll, slope = min(EASING * (lift - easing), _STEEPEST), easing * easing
    curving = math.copysign(2 * easing * (1 - slope) / EASING * rate * rate, edge)
    return math.copysign(roll, edge), slope * rate, slope * acceleration + curving


def move(
    build: PendulumModel, snow: Snow, state: Array, rate: Array, outlook: SnowAhead, sliding: Array | float = 0
) -> PendulumRates:
    """The equations of motion, for states (STATES, variants, n) that change at `rate`.

    `sliding` is the share by which a slip of SLIDING, to the left or the right, stands in for the board's own.
    """
    x, y, vx, vy, heading, spin, lean, tipping, edge, shift, twist = state
    (nx, ny, nz), (tx, ty) = outlook.normals, outlook.tilts
    (a, b, c, d), within = build.inertias[..., None, None], np.minimum(np.maximum(lean, build.leans[0]), build.leans[1])
    rolling, yawing, skewed = ((a * within + b) * within + c) * within + d
    ahead, aside, upright, tilt = stable.cos(heading), stable.sin(heading), stable.cos(lean), stable.tan(lean)
    height, dropping = build.height_at(lean) + outlook.stretches, build.height * build.vault
    offset = height * tilt
    turning = (spin - build.twisting * upright * rate[TWIST] + build.trailing * offset * rate[SHIFT]) / yawing
    tipping = (build.rolling * tipping - build.trailing * turning * shift * height) / rolling
    falling = dropping * (lean * rate[TIPPING] * build.rolling / rolling + tipping * tipping)
    load = outlook.presses * (GRAVITY * nz - falling)

    # A smooth likeness of `roll_of`, and of how far the weight is over towards an edge.
    over = edge * (1.15 / FLAT)
    squared = over * over
    over = over / np.sqrt(np.sqrt(1 + squared * squared))
    roll = edge - FLAT * over
    roll = roll - EASING * stable.tanh(roll / EASING)
    held = np.minimum(np.maximum(roll, -_STEEPEST), _STEEPEST)
    level = stable.cos(held)
    lever = offset - build.edge * over * level
    bend = roll / np.sqrt(roll * roll + BENDING**2) * (build.reach / build.sidecut) / level

    run = vx * ahead + vy * aside + turning * lever - rate[SHIFT]
    banking = outlook.turning[1] * ahead - outlook.turning[0] * aside
    leaning = tipping - banking
    slip = vy * ahead - vx * aside - (height / (upright * upright) - dropping * lean * tilt) * leaning - turning * shift
    slip -= height * banking + outlook.stretching * tilt
    apart = turning * build.reach - run * bend
    slips = np.array([apart, -apart]) + (slip * (1 - np.abs(sliding)) + sliding * SLIDING)
    pace, edged = run * run + _CRAWL**2, snow.edged(stable.tan(held))
    squares, soft = slips * slips, YIELD**2 * pace
    # Only an edge that leans against the slip bites.
    sizes, against = np.sqrt(squares + soft), slips / np.sqrt(squares + _ROUNDED**2 * soft)
    nose, tail = (edged * against - (2 * snow.base + np.abs(edged))) * slips / sizes / 4
    # On a bank the grip bears some of the weight, or adds to it.
    bank, grip = ty * ahead - tx * aside, nose + tail
    pressed = load / np.maximum(1 - bank * grip, _LEAST_BORNE)
    across, couple = pressed * (grip + bank), pressed * (nose - tail)
    along = pressed * (tx * ahead + ty * aside - snow.drag * run / np.sqrt(pace)) - couple * bend

    sinking = (vx * nx + vy * ny) / (1 + nz)
    rates = [
        vx - nx * sinking,
        vy - ny * sinking,
        GRAVITY * nx + along * ahead - across * aside,
        GRAVITY * ny + along * aside + across * ahead,
        turning,
        couple * build.reach - across * shift + along * lever,
        leaning,
        (load * lever - across * height - skewed * turning * turning) / build.rolling,
    ]
    skewing = (3 * a[2] * within + 2 * b[2]) * within + c[2]
    pitch = load * shift - height * along + (rolling - skewing) * tipping * turning - skewed / yawing * rate[SPIN]
    return PendulumRates(
        rates, roll + bank, load, pitch, slip, slips / sizes[:, :1], (x + offset * aside, y - offset * ahead)
    )
