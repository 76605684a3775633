"""What the body is asked to do. Every scenario shares the controller in `control`."""

from collections.abc import Generator
from typing import TypeVar

T = TypeVar("T")


def drain(steps: Generator[float, None, T]) -> T:
    """Run a scenario, which yields the share of it that is done, to its result."""
    while True:
        try:
            next(steps)
        except StopIteration as finished:
            result: T = finished.value
            return result
