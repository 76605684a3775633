"""The one set of gains with which every character runs. Values are for the standard body."""

from dataclasses import dataclass


@dataclass(frozen=True)
class RunGains:
    # These stand in for a walk's gains of the same names. The feet steer the centre of mass, so it weighs less.
    centre_weight: float = 38.0
    height_weight: float = 53.0
    chest_weight: float = 5.0
    pelvis_weight: float = 6.0
    upper_body_weight: float = 2.0
    arm_weight: float = 1.8
    leg_weight: float = 0.45
    knee_weight: float = 0.37
    planted_weight: float = 210.0
    rocking_weight: float = 1.8
    flattening_weight: float = 10.0
    torsion_weight: float = 6.0
    swing_weight: float = 5.6
    swing_turn_weight: float = 0.7
    height_stiffness: float = 100.0
    foot_stiffness: float = 860.0
    posture_stiffness: float = 200.0
    stop_stiffness: float = 3000.0
    care: float = 0.15
    grip: float = 0.7
    touch: float = 0.018
    straightest_knee: float = 0.1
    fastest_swing: float = 220.0
    capture_gain: float = 2.5
    sole_slack: float = 0.015
    commit: float = 0.03

    foresight: float = 0.4  # ticks: under a runner's loads, the leverage changes too much within one

    # Factors on `leg_weight`.
    swivel: float = 5.0  # for a thigh's twist and spread, or the knee would be swung about as a counterweight
    ankle: float = 0.5

    # Balance.
    trading: float = 1.08  # the share of an error in angular momentum that counts as one in velocity
    learning: float = 0.1  # the share of each step's error that is expected again
    springing: float = 0.15  # the same, of the height that a flight lacks
    yielding: float = 0.97  # the share of a large error in a step's place that is kept as velocity
    swerving: float = 0.6  # and of one to the side
    most_habit: float = 0.15  # m
    reach: float = 0.32  # m by which a foot may land further from the body than planned
    carried: float = 0.7  # the share of the body's travel that a late foot goes along with
    locking: float = 0.13  # rad of knee bend that is about to be reached, at which a foot leaves the ground early
    lowest: float = 0.04  # m under its planned height at which the body lands, however soon that is

    firmness: float = 2.7  # times more weight on the centre of mass, in a walk and in a take-off
    steadying: float = 15.0  # 1/s at which a step sheds angular momentum that the cycle does not have
    checking: float = 52.0  # 1/s at which a take-off sheds angular momentum
    kept: float = -0.5  # the share of the cycle's that it keeps

    # The swinging foot.
    leaving: float = 16.0  # 1/s at which it joins the cycle's path
    stopping: float = 40.0  # 1/s at which its leg may near full length
    longest: float = 0.19  # rad of knee bend that is taken as that
    clearance: float = 0.03  # m
    clearing: float = 35.0  # 1/s at which it may near that
    passing: float = 0.56  # of a step, until which it is not moved inwards, as it must pass the other leg first
    berth: float = 0.02  # m that it passes the standing leg by, beyond what the soles need
    careful: float = 0.14  # s before landing from which it counts for more
    matching: float = 0.1  # s in which it takes up the ground's speed
    skid: float = 1.0  # m/s of that which it may lack
    tread: float = 0.65  # of the body's speed of descent, that it comes down with
