"""The one set of gains for every character. Values are for the standard body, and are scaled where they are used."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Gains:
    # Weights of the tasks in the whole-body least squares, per m/s² or per rad/s².
    planted_weight: float = 180.0
    centre_weight: float = 84.0
    height_weight: float = 38.0
    swing_weight: float = 18.0
    swing_turn_weight: float = 1.1
    planted_turn_weight: float = 11.0
    rocking_weight: float = 4.7
    flattening_weight: float = 35.0  # for a foot that should be flat and is not
    chest_weight: float = 3.8
    pelvis_weight: float = 2.5
    upper_body_weight: float = 1.1
    rigid_weight: float = 40.0  # for a joint that the rig does not have
    arm_weight: float = 1.8
    leg_weight: float = 0.72
    knee_weight: float = 1.1
    torsion_weight: float = 70.0  # per N·m/kg with which a sole is twisted on the ground; the trunk turns instead
    force_weight: float = 2.3  # per m/s² of contact force over mass; spreads the load over the soles

    # Stiffness of the tasks, 1/s². Each is critically damped.
    height_stiffness: float = 110.0
    foot_stiffness: float = 920.0
    posture_stiffness: float = 240.0
    stop_stiffness: float = 780.0  # how late a straightening knee is braked
    planted_damping: float = 30.0  # 1/s

    firm_load: float = 0.61  # the share of the weight from which a foot counts as wholly planted
    care: float = 0.2  # the share of a planted foot's firmness that one has just off the ground
    grip: float = 0.52  # the share of the true friction that is planned with, along each axis
    extra_grip: float = 0.4  # of that, added on a slope and in a stumble, when a little slip is the lesser evil
    sole_width: float = 0.75  # the share of the sole's width that is planned with
    touch: float = 0.005  # m above its foothold within which a corner may carry load
    straightest_knee: float = 0.035  # rad

    # While a step goes to plan, torques serve for two ticks, except near a landing or a lift.
    calm: float = 0.05  # m that the capture point, the footstep and the hips may be off their plan together
    lead: float = 0.7  # ticks ahead at which the limbs' leverage is then taken
    after_landing: float = 0.06  # s
    before_lift: float = 0.03  # s
    after_lift: float = 0.02  # s
    before_landing: float = 0.075  # s

    # Balance.
    capture_gain: float = 2.8  # m of centre of pressure for each m of error in the capture point
    sole_slack: float = 0.02  # m that the ankles are trusted to move the centre of pressure, when placing a step
    both_soles_slack: float = 0.035  # m, the same while both feet are down
    lunge: float = 0.03  # m beyond the soles that is asked for; trunk and arms swing to supply it
    longest_step: float = 1.0  # m
    longest_back_step: float = 0.7  # m
    widest_step: float = 0.7  # m
    deepest_cross: float = 0.36  # m past the standing foot
    foot_acceleration: float = 110.0  # m/s² that a swinging foot is trusted with
    quickest_swing: float = 0.21  # s in which a leg can be lifted, moved and put down
    haste_cost: float = 0.17  # m of moved footstep that costs as much as stepping twice as soon
    carry: float = 0.12  # m of an inward step that is left for the next, outward one, before the legs are crossed
    lateness: float = 0.5  # the share of the time on both feet that passes before a new foot tells
    wary_lift: float = 0.053  # m higher that a foot is carried in a recovery step
    detour: float = 0.54  # m wider that a foot swings, for each m that the legs start crossed
    detour_ahead: float = 0.15  # and for each m that they end so
    cross_ahead: float = 0.35  # m further ahead that it then lands, so that the shins pass each other
    detour_share: float = 0.51  # of the swing, in which the foot gets out from behind the standing leg
    detour_delay: float = 0.097  # of the swing, before it starts forward
    knee_out: float = 0.44  # rad that the knee turns out meanwhile
    deepest_dip: float = 0.26  # m that the hips are lowered for a long step
    early: float = 0.77  # ticks before a landing at which the next step takes over
    tread: float = 0.0005  # m under the ground that a landing foot aims for, so that it is down on time
    missing_cost: float = 8.4  # for each m that a foot cannot go, against 1 for each that it does
    rate_change: float = 16.0  # 1/s, the fastest that a step's clock changes its rate
    expected_push: float = 0.17  # s that a push is expected to last, from when it is first felt
    bracing: float = 0.5  # the share of a push that the joints stiffen against; they give way to the rest
    fastest_swing: float = 130.0  # m/s², the most that is asked of a foot in the air
    commit: float = 0.069  # s before landing at which a step's place is final

    def overridden_by(self, own: object) -> "Gains":
        """With the values of a behaviour's `own` gains, where they have the same names."""
        return replace(self, **{name: value for name, value in vars(own).items() if hasattr(self, name)})
