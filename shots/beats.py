"""The public descriptions of a shot's beats. See docs/guide/shots.md."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any


@dataclass(frozen=True)
class Walk:
    """Walk `to` an object or a world (x, y), along a `path`, or straight on for some `seconds`."""

    to: Any = None
    _: KW_ONLY
    path: Any = None
    seconds: float | None = None
    by: int | None = None  # the frame on which to arrive, from which the speed follows
    speed: Any = None
    stride: float | None = None
    crouch: float = 0.0
    turn_rate: float = 90.0
    facing: Any = None
    cycle: Any = None  # in place of the shot's
    run_cycle: Any = None
    source: Any = None  # the armature of those, if it is another
    frames: tuple[float, float] | None = None
    source_fps: float | None = None
    obstacles: Sequence[Any] = ()
    look_at: Any = None
    upper_body: Any = None
    name: str = ""  # for messages and markers


@dataclass(frozen=True)
class Run(Walk):
    """The same at a run. Its `cycle` is a run."""


@dataclass(frozen=True)
class Play:
    """Follow a clip from where the character stands. Given `seconds`, it is cut short or repeated."""

    clip: Any
    _: KW_ONLY
    seconds: float | None = None
    frames: tuple[float, float] | None = None  # of the action
    source: Any = None
    source_fps: float | None = None
    look_at: Any = None
    name: str = ""


@dataclass(frozen=True)
class Turn:
    """Turn on the spot `to` face an object or a world (x, y), or by some `degrees` to the left."""

    to: Any = None
    _: KW_ONLY
    degrees: float | None = None
    look_at: Any = None
    upper_body: Any = None
    name: str = ""


@dataclass(frozen=True)
class Wait:
    """Stand for some `seconds`, or `until` a frame."""

    seconds: float | None = None
    _: KW_ONLY
    until: int | None = None
    idle: Any = None
    look_at: Any = None
    upper_body: Any = None
    name: str = ""
