"""What a shot is made of, in the character's metres and in seconds."""

from dataclasses import dataclass

import numpy as np

from ..behaviours.jump.leaps import Leap
from ..behaviours.walk.gait import Gait
from ..behaviours.walk.pace import Pace
from ..control.gaze import Sight
from ..control.gestures import Gesture
from ..maths import Array
from ..motion.clips import Clip
from ..navigation.course import Namer, in_metres
from .gait_changes import Running


@dataclass(frozen=True)
class Beat:
    title: str  # for messages
    look_at: Sight | None = None  # this and the next are in place of the shot's own
    upper_body: Gesture | None = None


@dataclass(frozen=True, kw_only=True)
class Leg(Beat):
    """To a place, along a path, or straight on for some time."""

    gait: Gait
    running: Running | None
    pace: Pace  # with a speed that is a number
    places: Array | None = None  # (n, 3) the time, X and Y of a goal; one row if it stays put
    path: Array | None = None  # (n, 2)
    piece: int = -1  # of a moving ground, that they go with
    outlines: tuple[Array, ...] = ()  # the points (k, 2) of each thing to go round
    seconds: float | None = None
    time: float | None = None  # at which it is to arrive
    speeds: tuple[float, float] = (0.0, np.inf)  # between which it may choose, to do so

    @property
    def fixed(self) -> bool:
        """Whether its way is known beforehand."""
        return self.path is not None or (self.places is not None and len(self.places) == 1)


@dataclass(frozen=True, kw_only=True)
class Playing(Beat):
    clip: Clip  # from the origin, facing +X, over a floor at zero
    name: str  # of its cue


@dataclass(frozen=True, kw_only=True)
class Leaping(Beat):
    leap: Leap
    name: Namer = in_metres


@dataclass(frozen=True, kw_only=True)
class Turning(Beat):
    """To face a place, or by an angle."""

    towards: Sight | None = None
    angle: float = 0.0  # rad to the left


@dataclass(frozen=True, kw_only=True)
class Waiting(Beat):
    seconds: float = 0.0
    time: float = 0.0  # until which it waits, at least
    idle: Gesture | None = None
