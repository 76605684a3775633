"""A walking style, taken apart so that it can be laid over any footsteps."""

from dataclasses import dataclass, replace

from ...body.body import Body
from ...body.model import lighten_legs, shift_mass
from ...maths import Array
from ...motion.contacts import Timing

STANDING_KNEE = 0.12  # rad

# Columns of `Gait.legs`.
PITCH, KNEE, PRESSURE, PUSH_OFF = range(4)
KNEE_AXIS = slice(4, 7)
# Columns of `Gait.swings`.
PROGRESS, RISE, SWAY, TURN, ROLL, LEAST_RISE = range(6)


@dataclass(frozen=True)
class Gait:
    """Tables run from 0 to 1 inclusive, in the heading's frame. Pairs are for the left and the right."""

    period: float  # s
    steps: tuple[float, float]  # m that each foot lands ahead of the other
    timing: Timing
    tracks: tuple[float, float]  # m: the Y of each foot's holds
    toe_out: tuple[float, float]  # rad: the yaw of each foot's holds
    posture: Array  # (phase, 14, 3) each joint's rotation vector; the pelvis's is against the heading
    # (phase, side, 7): the foot's pitch; the knee's angle; the centre of pressure, from 0 at the heel to 1 at the ball;
    # how free the heel is to rise further, from 0 to 1; the knee's axis.
    legs: Array
    # (share of the swing, side, 6): the share of the way gone; height, Y, yaw and roll beyond the straight way; and
    # the least height that clears the ground.
    swings: Array
    middle_knees: tuple[float, float]  # rad at mid-stance
    standing: Array  # (14, 3) the posture at rest
    poses: Array  # (n, 14, 3, 3) the cycle's own and the balanced ones, which the body must be free to take
    mass_shift: float = 0.0  # where the trunk's mass balances this gait: negative behind it, and 1 at its front
    instep: float = (
        0.0  # the share of a sole's half width by which it is pressed on its inner side, so the hips sway less
    )
    calm: float = 1.0  # how much more than usual the bounce of the hips is smoothed
    leg_mass: float = 1.0  # the share of their mass that the legs keep
    strength: float = 1.0  # the least with which it holds up
    standing_knee: float = STANDING_KNEE
    pickup: float = 0.4  # of a full step, the most that one adds to the one before
    delicate: bool = False  # whether it is so far from a person's that it bears no short cuts in control
    warnings: tuple[str, ...] = ()

    def borne_by(self, body: Body) -> Body:
        """The body as it is simulated with this gait."""
        return replace(lighten_legs(shift_mass(body, self.mass_shift), self.leg_mass), least_strength=self.strength)

    @property
    def stride(self) -> float:
        return self.steps[0] + self.steps[1]

    @property
    def speed(self) -> float:
        return self.stride / self.period
