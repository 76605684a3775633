"""How a worker comes by the ghost that the window draws, at no cost to a simulation's ticks."""

from collections.abc import Callable
from typing import Any

TRAIL_EVERY = 0.1  # s between the points of the ghost's trail

listeners: list[Callable[[Any], None]] = []


def announce(recorder: Any) -> None:
    """Called as each simulation begins."""
    for listener in listeners:
        listener(recorder)


def glimpse_of(recorder: Any) -> Any:
    return recorder and recorder.glimpse(TRAIL_EVERY)
