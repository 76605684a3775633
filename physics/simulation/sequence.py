"""Behaviours, one after another."""

from collections.abc import Callable
from typing import Any, NamedTuple

from ...runtime.progress import Steps
from ..control.dynamics import Snapshot
from .behaviour import Behaviour, Senses

# A behaviour, or a function of the simulation and the character that switches to one. It may first try several in a
# branch, as a jump's search does; the attempt that it keeps simply carries on.
Stage = Behaviour | Callable[[Any, Any], Steps[None] | None]


class Limp(Behaviour):
    """No torque at all. It is always done, so it is what a character does before its first stage."""

    def command(self, now: Snapshot, senses: Senses) -> None:
        return None

    def done(self, now: Snapshot, time: float) -> bool:
        return True


class Sequence(NamedTuple):
    """Each stage begins when the behaviour before it is done. If one fails, `on_failure` takes over.

    That is for good, unless there is a `recovery`: a stage that is begun whenever a fallen character's behaviour is
    done, until it has the character `recover` or `resign`.
    """

    stages: list[Stage]
    on_failure: Behaviour = Limp()
    recovery: Stage | None = None
