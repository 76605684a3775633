"""What a take's action knows about itself. It is a custom property, so the file needs no add-on to keep it."""

import json
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ..errors import SettingError
from ..physics.body.segments import COUNT
from ..physics.maths import Array
from ..retarget.blender.provenance import Provenance, recall, remember

KEY = "surefoot_take"
VERSION = 2
MADE = "surefoot_snow"  # the custom property of an object or a material that was made for a take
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
    """What a take owns. What it has borrowed from the rig or a prop is the `Loan` in the action that each plays."""

    rig: Any
    outcome: Outcome
    props: list[tuple[Any, Any]] = field(default_factory=list)  # each object that it moves, with its action
    scenery: list[tuple[Any, Any]] = field(default_factory=list)  # each object that was made for it, with its mesh
    tracks: list[tuple[str, Any]] = field(default_factory=list)  # each NLA track that was made for it, with its action
    pose: Any = None  # an action that was made to hold the rig's unkeyed pose in the NLA


def write(action: Any, record: Record, simulated: Simulated | None) -> None:
    stored: dict[str, Any] = {"version": VERSION, "rig": record.rig, "outcome": json.dumps(record.outcome._asdict())}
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
    remember(action, recall(action) or Provenance())  # in version 1, this record held part of that one
    action[KEY], action.use_fake_user = stored, True


def write_tracks(action: Any, tracks: list[tuple[str, Any]], pose: Any) -> None:
    action[KEY]["tracks"] = {str(n): {"name": name, "action": played} for n, (name, played) in enumerate(tracks)}
    action[KEY]["pose"] = pose


def owner(action: Any) -> Any:
    """The rig that a take was baked for. None for any other action."""
    stored = action.get(KEY)
    return stored.get("rig") if hasattr(stored, "get") else None


def source_of(action: Any) -> Any:
    """The action that a bake replaced when it was last played."""
    return (recall(action) or Provenance()).loan.action


def _pairs(action: Any, name: str) -> list[tuple[Any, Any]]:
    return [(pair["object"], pair["data"]) for pair in action[KEY][name].values() if pair["object"] and pair["data"]]


def read(rig: Any, action: Any) -> Record:
    """Of a bake on this rig. A duplicate of a character plays its original's take, but has no claim on the props."""
    stored = action.get(KEY)
    if stored is None:
        return Record(rig, Outcome("Baked", [], [], False, []))
    try:
        if stored["version"] > VERSION:
            raise SettingError(f"'{action.name}' was baked by a newer Surefoot. Update the add-on.")
        listed = _pairs(action, "props")
        props = [(prop, baked) for prop, baked in listed if _mover(baked, action) == rig]
        others = {prop for prop, _ in listed} - {prop for prop, _ in props}
        scenery = [(made, mesh) for made, mesh in _pairs(action, "scenery") if made not in others]
        tracks = [(each["name"], each["action"]) for each in stored.get("tracks", {}).values()]
        return Record(rig, Outcome(**json.loads(stored["outcome"])), props, scenery, tracks, stored.get("pose"))
    except _DAMAGE as error:
        raise SettingError(f"The '{KEY}' property of '{action.name}' is damaged. Delete it, or bake again.") from error


def _mover(baked: Any, take: Any) -> Any:
    return (recall(baked) or Provenance()).rig or owner(take)


def owned(action: Any) -> list[Any]:
    """The actions, objects and meshes that were made for a take, users before what they use."""
    if KEY not in action:
        return []
    made = [block for pair in _pairs(action, "scenery") for block in pair]
    return [*(baked for _, baked in _pairs(action, "props")), *made, *filter(None, [action[KEY].get("pose")])]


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
