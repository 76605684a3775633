"""Long work is a generator, which yields the share of it that is done."""

import time
from collections.abc import Callable, Generator
from contextlib import closing
from typing import TypeVar

T = TypeVar("T")
Steps = Generator[float, None, T]


def mapped(steps: Steps[T], change: Callable[[float], float]) -> Steps[T]:
    """Run `steps`, with each share that it yields put through a function."""
    with closing(steps):
        while True:
            try:
                share = next(steps)
            except StopIteration as finished:
                result: T = finished.value
                return result
            yield change(share)


def portion(steps: Steps[T], low: float, high: float) -> Steps[T]:
    """The progress of a part, as that of the whole."""
    return mapped(steps, lambda share: low + (high - low) * share)


def followed(steps: Steps[T], tell: Callable[[float], object], every: float) -> T:
    """Run to the result, and `tell` the share that is done once in every so many seconds."""
    told = time.monotonic()
    with closing(steps):
        while True:
            try:
                share = next(steps)
            except StopIteration as finished:
                result: T = finished.value
                return result
            if time.monotonic() > told + every:
                tell(share)
                told = time.monotonic()
