"""The footstep plan's vocabulary."""

from dataclasses import dataclass

from ...maths import Array


@dataclass(frozen=True)
class Step:
    """Weight passes onto one foot, then the other swings to a new hold. With no `side` it is a rest on both feet."""

    side: int | None
    holds: Array  # (2, 6) both feet, once it is over
    transfer: float  # s on both feet
    swing: float  # s on one
    vigour: float  # how much of the cycle's motion shows by its end: 0 standing, 1 at the cycle's own stride
    crouch: float  # rad, the least knee flexion by its end

    @property
    def duration(self) -> float:
        return self.transfer + self.swing


@dataclass(frozen=True)
class Stance:
    """The moment between two steps, from which the next reference must carry on."""

    holds: Array  # (2, 6)
    load: float  # the left foot's share of the weight
    heading: float  # rad, of the pelvis
    turning: float  # rad/s
    vigour: float
    crouch: float
    phase: float  # unwrapped
    centre: Array  # (2,) the centre of mass over the ground
    height: tuple[float, float] | None  # the hips' height and vertical speed; None leaves them free
    habit: float = 0.0  # m by which the capture point may lead its plan at a landing, as this body's always does
