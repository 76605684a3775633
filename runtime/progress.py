"""Progress of a part, as progress of the whole."""

from collections.abc import Generator
from contextlib import closing
from typing import TypeVar

T = TypeVar("T")


def portion(steps: Generator[float, None, T], low: float, high: float) -> Generator[float, None, T]:
    """Run `steps`, with the shares that it yields scaled to lie between `low` and `high`."""
    with closing(steps):
        while True:
            try:
                share = next(steps)
            except StopIteration as finished:
                result: T = finished.value
                return result
            yield low + (high - low) * share
