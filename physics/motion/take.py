"""What a simulation gives: a take."""

from dataclasses import dataclass, field
from typing import NamedTuple

from ..body.body import Body
from ..maths import Array
from .report import Report


class Span(NamedTuple):
    """The time for which one behaviour had the body."""

    behaviour: str
    start: float  # s
    end: float


@dataclass(frozen=True)
class Downfall:
    """In seconds."""

    lost: float  # when its balance was
    time: float  # when more than its feet touched the ground
    up: float | None = None  # when it stood again


@dataclass(frozen=True)
class Cue:
    """One of the shot's other clips shows from `time` to `end`, in seconds."""

    name: str
    time: float
    end: float
    zero: float = 0.0  # when it would have begun
    repeats: bool = True


@dataclass(frozen=True)
class Take:
    """One continuous simulation, evenly sampled from time zero, in the world's axes and the character's metres."""

    interval: float  # s between samples
    root: Array  # (n, 3) the pelvis's origin
    orientations: Array  # (n, 14, 4) segment to world, as x, y, z, w
    phase: Array  # (n,) the cycle's phase, unwrapped; it pauses while the character stands
    floors: Array  # (n, 2, 4) the ground under each foot's toes, as a plane: normal · point = the fourth number
    ground_force: Array  # (n, 3) N, summed over the body
    fall_time: float | None = None  # s, of the first
    warnings: tuple[str, ...] = ()
    events: tuple[tuple[float, str], ...] = ()  # warnings about one moment, with its time in s
    report: Report = field(default_factory=Report)
    props: dict[str, Array] = field(default_factory=dict)  # by name, (n, 7): a position, and x, y, z, w
    spans: tuple[Span, ...] = ()
    blows: tuple[tuple[float, str], ...] = ()  # times at which something touched the body, and what it was
    headings: Array | None = None  # (n,) rad about Z, of the footholds; None is the pelvis's
    palms: Array | None = None  # (n, 2, 4) as `floors`, under each hand; zero while the body is upright
    falls: tuple[Downfall, ...] = ()
    cues: tuple[Cue, ...] = ()
    body: Body | None = None  # as it was simulated


def capsules_of(body: Body, root: Array, rotations: Array) -> Array:
    """The ends (..., 14, 2, 3) of each segment's capsule in the world, for the arguments of `Body.joints`."""
    ends: Array = body.joints(root, rotations)[..., None, :] + body.capsules @ rotations.swapaxes(-1, -2)
    return ends
