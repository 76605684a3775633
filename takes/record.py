"""What a take's action knows about itself. It is a custom property, so the file needs no add-on to keep it."""

import json
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ..errors import SettingError
from ..physics.body.segments import COUNT
from ..physics.maths import Array
from ..retarget.blender.provenance import recall

KEY = "surefoot_take"
VERSION = 1
_CAPSULES = 6 * COUNT
_WIDTH = _CAPSULES + 9
_DAMAGE = (KeyError, IndexError, TypeError, ValueError, AttributeError)


class Outcome(NamedTuple):
    """A take in plain words."""

    headline: str
    details: list[str]
    warnings: list[str]
    fell: bool
    markers: list[tuple[int, str]]  # frames and names


@dataclass(frozen=True)
class Simulated:
    """The simulation on each of a take's frames, in the scene's units."""

    first_frame: int
    metres_per_unit: float
    radii: Array  # (14,)
    capsules: Array  # (frames, 14, 2, 3) the centres of both ends of each part of the body
    centre: Array  # (frames, 3) of mass
    force: Array  # (frames, 3) from the ground, in body weights
    pivot: Array  # (frames, 3) where the line of that force through the centre of mass meets the ground

    def row(self, frame: int) -> int | None:
        return frame - self.first_frame if 0 <= frame - self.first_frame < len(self.centre) else None


@dataclass(frozen=True)
class Record:
    rig: Any
    source: Any  # the action that the rig played before any take
    outcome: Outcome
    props: list[tuple[Any, Any]] = field(default_factory=list)  # each object that it moves, with its action
    scenery: list[tuple[Any, Any]] = field(default_factory=list)  # each object that was made for it, with its mesh


def write(action: Any, record: Record, simulated: Simulated | None) -> None:
    stored: dict[str, Any] = {"version": VERSION, "rig": record.rig, "outcome": json.dumps(record.outcome._asdict())}
    if record.source:
        stored["source"] = record.source
    for name in ("props", "scenery"):
        stored[name] = {str(n): {"object": a, "data": b} for n, (a, b) in enumerate(getattr(record, name))}
    if simulated:
        rows = [simulated.capsules.reshape(-1, _CAPSULES), simulated.centre, simulated.force, simulated.pivot]
        stored |= {
            "first": simulated.first_frame,
            "metres": simulated.metres_per_unit,
            "radii": simulated.radii.tolist(),
        }
        stored["rows"] = np.hstack(rows).astype(np.float32).ravel()
    action[KEY], action.use_fake_user = stored, True


def owner(action: Any) -> Any:
    """The rig that a take was baked for. None for any other action."""
    stored = action.get(KEY)
    return stored.get("rig") if hasattr(stored, "get") else None


def read(rig: Any, action: Any) -> Record:
    """Of a bake on this rig. One from before takes had records gets what its provenance tells."""
    stored = action.get(KEY)
    if stored is None:
        provenance = recall(action)
        source = provenance.origin.cycle if provenance and provenance.origin.source is None else None
        return Record(rig, source, Outcome("Baked", [], [], False, []))
    try:
        if stored["version"] > VERSION:
            raise SettingError(f"'{action.name}' was baked by a newer Surefoot. Update the add-on.")
        props, scenery = (
            [(pair["object"], pair["data"]) for pair in stored[name].values() if pair["object"] and pair["data"]]
            for name in ("props", "scenery")
        )
        return Record(rig, stored.get("source"), Outcome(**json.loads(stored["outcome"])), props, scenery)
    except _DAMAGE as error:
        raise SettingError(f"The '{KEY}' property of '{action.name}' is damaged. Delete it, or bake again.") from error


def simulated(action: Any) -> Simulated | None:
    """None if the action holds no simulation. The arrays are copies."""
    try:
        stored = action[KEY]
        if stored["version"] > VERSION:
            return None
        rows = np.array(memoryview(stored["rows"])).reshape(-1, _WIDTH)
        capsules, *rest = np.split(rows, [_CAPSULES, _CAPSULES + 3, _CAPSULES + 6], axis=1)
        first, metres, radii = int(stored["first"]), float(stored["metres"]), np.array(stored["radii"]).reshape(COUNT)
        return Simulated(first, metres, radii, capsules.reshape(-1, COUNT, 2, 3), *rest)
    except _DAMAGE:
        return None
