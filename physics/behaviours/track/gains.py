"""The one set of gains with which every clip is tracked. Values are for the standard body."""

from dataclasses import dataclass


@dataclass(frozen=True)
class TrackGains:
    # The plan's tolerances: each is the error that costs as much as any other, at one knot.
    trunk: float = 0.085  # rad from the clip, in the world
    arms: float = 0.052
    legs: float = 0.066
    feet: float = 0.13
    drift: float = 0.032  # m, of the pelvis over the ground
    height: float = 0.075  # m
    turning: float = 2.4  # rad/s by which a joint leaves the clip
    swerving: float = 69.0  # rad/s², likewise
    straining: float = 130.0  # rad/s² of any joint, whatever the clip does
    moving: float = 0.83  # m/s by which the pelvis leaves the clip
    lurching: float = 14.0  # m/s², likewise
    force: float = 0.79  # m/s² along each edge of a contact's friction pyramid
    pin: float = 0.0014  # m that a planted foot moves between knots, or is off the ground
    roll: float = 0.01  # the same for any other support, which is round
    landing: float = 0.013  # m over the ground, one knot before it lands
    obstacle: float = 0.0037  # m within a clearance
    slack: float = 0.038  # m/s² that the contacts fail to supply
    ending: float = 4.3  # times more weight on the rates at the plan's end

    barrier: float = 0.067  # the weight of the logarithm that keeps each force pushing
    friction: float = 0.56  # the share of the true friction that is planned with, along each axis
    width: float = 0.79  # the shares of a sole that are planned with
    length: float = 0.9
    clearance: float = 0.03  # m under whatever is in the air
    pivot: float = 0.0063  # m under the other corners of a sole that spins on one
    bent_knee: float = 0.26  # rad, at least, over a planted foot
    apart: float = 0.13  # m across between the legs, unless the clip has them closer

    # After a hit.
    yielding: float = 0.15  # a factor on the weight of the pelvis's place over the ground
    giving: float = 0.2  # and on that of the pose above the legs
    alarm: float = 0.06  # m that the capture point is off the feet, from which steps are considered
    swing: float = 7.0  # knots in the air, in a step that catches the body
    gap: float = 1.0  # knots on both feet between two of those
    step_price: float = 150.0  # added to the cost of a plan, for each of them

    # These stand in for a walk's gains of the same names.
    centre_weight: float = 120.0
    height_weight: float = 130.0
    chest_weight: float = 3.2
    pelvis_weight: float = 6.9
    upper_body_weight: float = 2.8
    arm_weight: float = 2.7
    leg_weight: float = 0.79
    knee_weight: float = 1.1
    planted_weight: float = 100.0
    planted_turn_weight: float = 5.3
    rocking_weight: float = 1.2
    flattening_weight: float = 7.6
    torsion_weight: float = 1.0
    swing_weight: float = 8.2
    swing_turn_weight: float = 0.57
    height_stiffness: float = 180.0
    foot_stiffness: float = 950.0
    posture_stiffness: float = 440.0
    stop_stiffness: float = 3100.0
    care: float = 0.15
    grip: float = 0.79
    sole_width: float = 0.9
    touch: float = 0.019
    straightest_knee: float = 0.03
    fastest_swing: float = 250.0
    force_weight: float = 0.97

    foresight: float = 0.59  # ticks ahead at which the limbs' leverage is taken
    spin_weight: float = 250.0  # per m²/s² of the angular momentum for each kilogram
    steadying: float = 14.0  # 1/s at which that is brought to the plan's
    resting_weight: float = 25.0  # for a support that is not a foot
