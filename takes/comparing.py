"""`api.compare_takes` and `api.simulated`: what a take's simulation did, read from its action."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..errors import SettingError
from ..physics.maths import Array
from . import record
from .shelf import chosen

APART = 0.002  # m


@dataclass(frozen=True)
class Comparison:
    """Of the frames that two takes share. Distances are in the character's metres."""

    frames: Array
    distances: Array  # on each frame, between the two places of the part of the body that differs most
    parts_at: int | None  # the first frame on which they differ by more than 2 mm; None if they never do
    furthest: float
    furthest_at: int


def simulated(rig: Any, *, take: Any = None) -> record.Simulated:
    """A take's body, centre of mass and ground force on each frame: what the overlay draws."""
    action = chosen(rig, take)
    if (found := record.simulated(action)) is None:
        raise SettingError(f"'{action.name}' holds no simulation, as an older Surefoot baked it. Bake it again.")
    return found


def compare_takes(rig: Any, *, other: Any, take: Any = None) -> Comparison:
    """How far apart two takes were simulated. `take` is by default the one that is playing."""
    ours, theirs = simulated(rig, take=take), simulated(rig, take=other)
    first = max(each.first_frame for each in (ours, theirs))
    frames = np.arange(first, min(each.first_frame + len(each.centre) for each in (ours, theirs)))
    if not len(frames):
        raise SettingError("These takes have no frame in common. Bake them from the same first frame.")
    gaps = ours.capsules[frames - ours.first_frame] - theirs.capsules[frames - theirs.first_frame]
    distances = np.linalg.norm(gaps, axis=-1).max(axis=(1, 2)) * ours.metres_per_unit
    apart = frames[distances > APART]
    parts_at = int(apart[0]) if len(apart) else None
    return Comparison(frames, distances, parts_at, float(distances.max()), int(frames[distances.argmax()]))
