"""What a character can be doing. docs/contributing.md shows how to add one."""

import copy
from abc import abstractmethod
from typing import NamedTuple, Protocol, Self

import numpy as np

from ..control.dynamics import Snapshot
from ..control.tasks import Posture, Task
from ..maths import Array
from ..world.ground import Floor, Ground
from ..world.state import Contacts, Servo
from .demeanour import Demeanour

CHECK_EVERY = 4  # ticks between things that need not be done at each


class Senses(NamedTuple):
    """What a character knows at a tick, besides its body's state."""

    count: int  # type: ignore[assignment]  # of ticks so far
    time: float  # s
    tick: float  # s
    contacts: Contacts
    strength: float
    alert: bool  # false while it has yet to notice a push
    limbs: Array | float = 1.0  # (14,) factors on the strength
    ground: Ground = Floor()  # with whatever it has run into
    demeanour: Demeanour | None = None

    def shown(
        self, posture: Posture, now: Snapshot, heading: float, error: complex, resting: bool = False
    ) -> tuple[Posture, list[Task]]:
        """A reference motion's posture with the character's reflexes and gestures, and any task that those need."""
        if self.demeanour is None:
            return posture, []
        return self.demeanour.shown(posture, now, self.time, heading, error, resting)

    @property
    def muscles(self) -> Array | float:
        """The strength of every joint, or of each."""
        return self.strength * self.limbs


class Torques(NamedTuple):
    values: Array  # (14, 3) each in its segment's frame
    two_ticks: bool = False  # whether they may serve for the next tick too
    # For Assist: how far (3,) the centre of mass is bound to be from its plan, and the planned rotation of the chest.
    plan: tuple[Array | tuple[float, float, float], Array] | None = None
    aid: tuple[Array, Array] | None = None  # Assist as it was planned: a force on the pelvis's centre, and a couple


# None changes nothing: servos go on, and otherwise the joints are slack.
Command = Torques | Servo | None


class Playhead(NamedTuple):
    """What the bake needs besides the body's pose."""

    holds: Array  # (2, 6) the footholds that the feet are on or nearest to, which the toes keep out of
    phase: float  # of the source cycle, unwrapped
    palms: Array = np.zeros((2, 4))  # the plane under each hand, as a normal and a level; zero while it is upright


class Behaviour(Protocol):
    """It owns its solver, its gains and its own test of failure. A subclass needs only `command`."""

    sprawls: bool = False  # whether any part of the body may come to the ground

    def start(self, now: Snapshot, time: float, last: Playhead) -> None:
        """Take the body over as it is, moving or not. `last` is where the behaviour before it left off."""
        return None

    def advance(self, tick: float, contacts: Contacts) -> bool:
        """Move on by a tick, even one that the last torques still serve. True if the next will serve for two."""
        return False

    def lead(self) -> float:
        """Ticks ahead at which the limbs' leverage is taken, for torques that serve for one."""
        return 0.0

    def failed(self, now: Snapshot, senses: Senses) -> bool:
        """Asked before each command."""
        return False

    @abstractmethod
    def command(self, now: Snapshot, senses: Senses) -> Command: ...

    def done(self, now: Snapshot, time: float) -> bool:
        """Asked between ticks. It goes on being commanded until another behaviour takes over."""
        return False

    def playhead(self) -> Playhead | None:
        """None leaves the cycle paused, and takes the ground to be level under each foot."""
        return None

    def time_to(self, share: float) -> float:
        """Seconds until this share of the gait cycle after a left heel strike; 0 if it is not stepping."""
        return 0.0

    def copy(self) -> Self:
        """One that goes on from here without changing this one."""
        return copy.copy(self)


class OnFeet(Behaviour):
    """It has failed if anything but a foot touches the ground, or its balance is lost."""

    @abstractmethod
    def lost(self, now: Snapshot) -> bool: ...

    def failed(self, now: Snapshot, senses: Senses) -> bool:
        return senses.contacts.beyond_feet or (senses.count % CHECK_EVERY == 0 and self.lost(now))


class Equipment(Protocol):
    """Something that a character wears, such as a board. It acts whatever the character is doing."""

    def sense(self, contacts: Contacts) -> Contacts:
        """At the start of a tick. Gives the character's contacts with its own added."""
        ...

    def act(self, now: Snapshot, command: Command) -> None:
        """Apply its forces for the tick."""
        ...

    def copy(self) -> Self: ...
