"""The one set of gains with which every character steers, in the pendulum's units, and rides.

A weight, or a `_care`, is for one unit of its quantity kept up for a second.
"""

from dataclasses import dataclass, replace
from typing import Self


@dataclass(frozen=True)
class SteeringGains:
    interval: float = 0.045  # s between updates of the plan
    converged: float = 0.8  # of its trust region: an update that moves the plan further is followed by another
    learning: float = 1.5  # s over which torques that the pendulum lacks are learned

    # What the rider minds, whatever the aim.
    tipping: float = 0.35
    timid: float = 3.0  # more, at a crawl
    angulation: float = 1.5  # the edge angle, less the lean
    shift: float = 5.0
    rates: tuple[float, ...] = (0.35, 2.0, 0.3)  # of edge, shift and twist
    accelerations: tuple[float, ...] = (0.045, 0.3, 0.05)  # and of their accelerations
    hardest: tuple[float, ...] = (80.0, 8.0, 50.0)  # of those that are ever asked for
    bound: float = 2.0  # the weight at each of these limits
    most_angulation: float = 0.35  # rad
    most_twist: float = 0.6  # rad
    most_tipping: float = 2.5  # rad/s
    most_spin: float = 5.6  # rad/s
    most_pitch: float = 0.65  # of the way to the board's end that the whole weight may bear
    utmost: float = 1.45  # times those limits, which no control passes
    lightest: float = 0.33  # of the weight, that is kept on the snow
    heaviest: float = 1.6  # and the most, as an edge that is any harder pressed throws the rider
    catching: float = 0.25  # rad of lean towards the side that the board slips to, times the m/s of that slip
    standing: float = 0.7  # times the lean that the board's width alone bears, which a slow rider may take
    carving: float = 0.9  # and times that which its sidecut bears
    reserve: float = 0.07  # of the grip of a steep edge, that no lean may use up: it is needed to come up again
    furthest: float = 0.92  # the share of the furthest lean that is ever asked for

    # Following the line.
    line_care: float = 0.8
    crawling: float = 9.0  # (m/s)² under which the line counts for more, as the plan sees less of it
    gate_care: float = 4.5
    drift_care: float = 0.15
    fast_care: float = 0.9
    slow_care: float = 0.7
    slowest: float = 0.8  # of the speed limit, under which the rider tries to gain speed
    excess: float = 2.0  # m/s over the limit, beyond which it tries no harder to shed speed
    eagerness: float = 0.7  # m/s that it tries to gain, at most
    hardest_turn: float = 7.5  # m/s² that the line may ask for
    holding: float = 0.5  # and the share of the snow's hold
    heady: float = 9.0  # m/s from which the rider grows careful
    wary: float = 2.2  # more weight on the lean's rate, at twice that
    yielding: float = 2.0  # and times less on the line
    keyed_care: float = 12.0

    # The usual way to ride a turn.
    lean_care: float = 4.0
    heading_care: float = 4.5
    ending_care: float = 3.0  # more, at the end of the plan
    edging: float = 1.5  # m/s² across the line, by which the board has swung out to most of its skid
    skidding: float = 0.75  # of the speed limit, from which the whole skid is used
    most_skid: float = 0.9  # rad
    overrun: float = 1.3  # times the speed limit, up to which the lean grows
    checking: float = 1.0  # rad more skid for each time the limit beyond that

    # The moves. Each has a factor for the line's weight, and weights for skidding and for twisting.
    leaning: tuple[float, ...] = (1.0, 3.5, 3.0)
    twisting: tuple[float, ...] = (1.0, 1.0, 1.8)
    recovering: tuple[float, ...] = (0.4, 1.0, 0.8)
    switching: float = 6.0  # 1/s at which they change
    shedding: float = 2.0  # m/s² to be shed, from which a turn is twisted
    patience: float = 2.0  # s in which speed over the limit is to be shed
    bearing: float = 0.6  # rad between the travel and the line, from which a turn is twisted
    off_balance: float = 0.15  # rad between where the lean is heading and where it was planned to
    memory: float = 0.25  # s over which such surprises add up

    # Flight.
    composing: float = 0.7  # s before and after it
    landing: float = 0.4  # s after it in which the plan is updated at every tick
    ramp: float = 0.45  # s before it in which a flat board is balanced at every tick
    bracing: float = 0.13  # and s after it
    upright_care: float = 12.0
    steady_care: float = 3.0
    skid_lean: float = 0.6  # rad for each rad of skid that a landing ends in
    square_care: float = 0.8  # of velocity across the line
    straight_care: float = 16.0
    launch_lean: float = 30.0  # at the lip
    winding_care: float = 8.0  # of the twist before a spin
    carving_care: float = 10.0  # and of skidding
    launch_tipping: float = 20.0
    launch_heading: float = 20.0  # with which the board would land

    # Stopping and standing.
    braking: float = 4.2  # m/s²
    crossing: tuple[float, float] = (0.6, 2.0)  # how much speed across the slope counts: at the end, and before
    last_braking: float = 1.4  # m/s² at the end
    easing: float = 1.2  # 1/s at which the one gives way to the other
    biting: float = 0.9  # rad of skid from which the edge takes all of that
    swing: float = 1.5  # rad/s at which the board is brought round
    stopping_care: float = 8.0
    squaring_care: float = 4.0
    catch: float = 0.3  # of the way to the uphill edge, that the capture point has come when that edge is set
    release: float = -0.3  # and under which it is let go again
    standing_gain: float = 3.0  # m that the weight is moved for each m of error in the capture point
    settling: tuple[float, ...] = (22.0, 5.0, 4.0)  # 1/s, of each control at rest
    setting_off: float = 1.5  # m/s from which the rider steers
    stalling: float = 0.9  # m/s under which it only stands again
    rest: float = 0.1  # m/s

    def for_agility(self, agility: float) -> Self:
        """For a body that can throw itself about only this share as much as a person's."""
        return replace(
            self,
            most_twist=self.most_twist * agility,
            tipping=self.tipping / agility**2,
            rates=tuple(rate / agility for rate in self.rates),
            accelerations=tuple(jolt / agility for jolt in self.accelerations),
        )


@dataclass(frozen=True)
class RiderGains:
    """Gains for the standard body. Each rate is that of a critically damped task, in 1/s.

    The legs can meet all of their tasks at once, so those weigh little. Then, when the snow cannot give what the tasks
    ask, they go unmet, and the arms are not thrown about to make up for it.
    """

    binding_weight: float = 150.0
    contact_weight: float = 30.0
    contact_rate: float = 20.0
    deepest_reach: float = 0.04  # m of gap that an end is pressed down for
    roll_weight: float = 4.0
    roll_rate: float = 22.0
    hardest_roll: float = 150.0  # rad/s²
    level_weight: float = 1.0  # of the board's pitch in the air
    level_rate: float = 10.0
    most_facing: float = 0.5  # rad that the board is turned from the body to meet a landing
    height_weight: float = 4.0
    reach_weight: float = 1.5  # of the legs' length in the air
    launching: float = 0.22  # s before a lip in which the legs only push
    tuck: float = 0.06  # m by which they are drawn up in the air
    reaching: float = 1.3  # times the rise from a crouch to standing, that they then reach out by
    untucking: float = 0.5  # s before a landing at which they reach for it
    shift_weight: float = 2.5
    shift_rate: float = 12.0
    pitch_weight: float = 3.0
    pitch_rate: float = 20.0
    pelvis_weight: float = 1.2
    pelvis_rate: float = 15.0
    trunk_weight: float = 2.0
    leg_weight: float = 0.04
    posed_weight: float = 5.0  # of each joint of the legs, when they only hold a pose
    straightest_knee: float = 0.2  # rad
    rising: float = 3.0  # at which the rider crouches as the run begins, and stands up as it ends
    still: float = 0.3  # m/s under which it stands up
    relaxed: float = 0.55  # the share by which the arms come down at rest
    leading: float = 0.65  # s ahead at which the arms read the plan
    swinging: float = 7.0  # at which they follow it
    spreading: float = 14.0  # and spread in a spin
    flinging: float = 0.7  # see `Carriage.fling`
    piked: float = 0.6  # slows the way back from a bow that met a landing
    glance: float = 6.0  # at which the head turns to a new gate
