"""What the plan is for: a line, a stop, or a flight. `states` are the plan's, in the middle of each step."""

import math
from dataclasses import replace

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from ...body.segments import GRAVITY
from ...maths import Array, stable
from .gains import SteeringGains
from .line import TURN, Line
from .pendulum import HEADING, SLIDING, VX, VY, PendulumModel
from .planner import MIDDLES, Aims
from .surface import Snow

_ENDING = np.clip((MIDDLES - MIDDLES[-1]) / 0.5 + 1, 0, 1)  # the plan's last half second stands for all that follows
_LEVEL = 0.02  # the gradient at which the line counts as much as the fall line
_UNCHECKED = 2.5  # times the speed limit, on the straight through a jump
_SWUNG = 0.2  # s of swing by which the wanted heading leads the board's at once
_SQUARE = 0.35  # the sine of the angle from the fall line at which a stop begins to be a sideslip


class LineTracker:
    """A line, and the usual way to ride it. That keeps the far end of a plan from wandering."""

    def __init__(self, line: Line, build: PendulumModel, snow: Snow, limit: float, gains: SteeringGains) -> None:
        self._line, self._build, self.gains, stretch = line, build, gains, line.ahead(0, TURN)
        # Tight turns, and snow that holds little, lower the speed limit.
        hardest = min(gains.hardest_turn, gains.holding * snow.hold * GRAVITY)
        self.limits = np.minimum(limit, np.sqrt(hardest / maximum_filter1d(np.abs(line.bends) + 1e-6, stretch)))
        self.limits = np.where(line.straight, _UNCHECKED * limit, self.limits)
        self._ways = np.unwrap(stable.angle(line.headings))
        self._pulls = GRAVITY * (line.normals[0] + 1j * line.normals[1]) / line.headings
        # The skid that would shed, in each turn, what the slope gives.
        across = np.abs(self.limits**2 * line.bends - self._pulls.imag)
        gain, force = (uniform_filter1d(each, stretch) for each in (self._pulls.real, across))
        self._skids = np.clip(stable.arctan2(gain - snow.drag * GRAVITY * line.normals[2], force), 0, gains.most_skid)

    def follow(self, aims: Aims, states: Array, samples: Array, earnest: float) -> Aims:
        gains, line, (right, left) = self.gains, self._line, self._build.leans
        speeds = np.minimum(np.hypot(states[VX], states[VY]), gains.overrun * aims.speeds)
        across = speeds * speeds * line.bends[samples] - self._pulls.imag[samples]
        over = np.maximum(np.hypot(states[VX], states[VY]) / self.limits[samples] - gains.overrun, 0)
        skids = np.minimum(self._skids[samples] + gains.checking * over, gains.most_skid) * stable.tanh(
            across / gains.edging
        )
        skids *= np.minimum(speeds / aims.speeds / gains.skidding, 1) ** 2
        leans = self._build.lean_for(across / stable.cos(skids) / GRAVITY / aims.outlook.normals[2])
        rounds = round((states.item(HEADING, 0) - self._ways[samples[0]]) / math.tau)
        care = gains.line_care * (1 + gains.crawling / (1 + speeds * speeds)) + gains.gate_care * line.nearness[samples]
        haste = np.maximum(np.hypot(states[VX], states[VY]) / gains.heady - 1, 0)
        return replace(
            aims,
            line_care=earnest * care / (1 + gains.yielding * haste),
            steady_care=gains.wary * haste,
            drift_care=gains.drift_care * (1 + 3 * _ENDING),
            fast_care=gains.fast_care,
            slow_care=gains.slow_care,
            leans=np.minimum(np.maximum(leans, gains.furthest * right), gains.furthest * left),
            lean_care=gains.lean_care * (1 + _ENDING),
            headings=self._ways[samples] + skids + math.tau * rounds,
            heading_care=gains.heading_care + gains.ending_care * _ENDING,
        )


def stop(aims: Aims, states: Array, side: float, build: PendulumModel, gains: SteeringGains) -> Aims:
    """Put the board square to the force that would cancel gravity and slow the rider, and lean against that."""
    x, y, z = aims.outlook.normals
    pulls, falls = GRAVITY * (x + 1j * y), x + 1j * y + _LEVEL * aims.ways
    falls /= stable.modulus(falls)
    # The plan slides on past the standstill, since the rider stands before that comes.
    travel = (states[VX] + 1j * states[VY]) / falls
    ending, lacking = np.clip(2 - travel.real / SLIDING, 0, 1), np.maximum(SLIDING - travel.real, 0)
    travel = stable.product(travel + lacking + 1j * travel.imag * lacking / SLIDING, falls)
    ending *= np.clip(2 - np.abs((travel / falls).imag) / SLIDING, 0, 1) ** 2
    speeds, boards = stable.modulus(travel), stable.turn(states[HEADING])
    # Speed across the slope is shed first, since a board that no longer skids can only run on.
    against = (
        travel + (np.interp(speeds, (SLIDING, 2.5 * SLIDING), gains.crossing) - 1) * (travel / falls).imag * 1j * falls
    )
    braking = np.minimum(gains.last_braking + gains.easing * (speeds - SLIDING), gains.braking)
    forces = -pulls - braking * against / stable.modulus(against)
    # A board that has yet to skid can be leaned on only as far as it carves.
    skids, sizes = np.clip(side * stable.angle(boards / travel) / gains.biting, 0, 1), stable.modulus(forces)
    leans = build.lean_for(np.minimum(sizes, speeds * speeds / build.sidecut + skids * skids * sizes) / GRAVITY / z)
    # The way round is the one that leaves the nose pointing down the slope in between.
    headings = states[HEADING] - stable.angle(boards / falls) + stable.angle(-forces / falls) + side * math.pi / 2
    swung = gains.swing * (MIDDLES + _SWUNG)
    return replace(
        aims,
        sliding=-side * ending * np.clip(2 * (side * (boards / falls).imag - _SQUARE), 0, 1),
        skid_care=0.0,
        leans=side * np.minimum(leans, gains.furthest * abs(build.leans[side > 0])),
        lean_care=gains.stopping_care,
        headings=np.clip(headings, states[HEADING, 0] - swung, states[HEADING, 0] + swung),
        heading_care=gains.squaring_care,
    )


def compose(aims: Aims, states: Array, calm: Array, skid: float, gains: SteeringGains) -> Aims:
    """Around a flight, all else gives way by the share `calm` to riding straight along the line, at this `skid`."""
    busy, heading = 1 - calm, states[HEADING]
    slip = stable.angle(stable.product(states[VX] + 1j * states[VY], stable.turn(-heading)))
    return replace(
        aims,
        line_care=busy * aims.line_care,
        drift_care=busy * aims.drift_care + calm * gains.square_care,
        fast_care=busy * aims.fast_care,
        leans=busy * aims.leans + calm * gains.skid_lean * skid,
        lean_care=busy * aims.lean_care + calm * gains.upright_care,
        steady_care=busy * aims.steady_care + calm * gains.steady_care,
        headings=heading + busy * (aims.headings - heading) + calm * (slip + skid),
        heading_care=busy * aims.heading_care + calm * gains.straight_care,
    )
