"""See and correct a rig's bone map. `api` exports these functions."""

from collections.abc import Collection
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from ... import arguments as check
from ...errors import SettingError
from ...runtime.aside import aside
from ...runtime.background import complete, drained
from ...runtime.progress import Steps
from ..blender.sample import read_skeleton_steps
from .bone_map import ROLES, check_choices
from .figure import MOST_POSES
from .humanoid import recognise
from .presets import StoredBones, parse, read_record, write_record

LARGEST_PRESET = 1_000_000  # bytes; a real one has under a thousand


def stored_choices(rig: Any) -> dict[str, str]:
    """The user's corrections, by role."""
    check.require_armature(rig)
    return dict(read_record(rig).bones)


def bone_map(rig: Any) -> dict[str, str]:
    """Bone names by role: the stored corrections, and the rest as recognised from the rig and its active action."""
    return complete(recognised(rig))[0]


def set_bones(rig: Any, **bones: str | None) -> None:
    """Store corrections on the rig, by role: a bone's name, "" for no bone, or None to go back to automatic.

    For example, `set_bones(rig, foot_l="Foot.L", toe_l="")`. Roles that are not given stay as they were.
    """
    chosen = stored_choices(rig)
    names = _bone_names(rig)
    # Older picks whose bones have gone must not stop the user from mending them one at a time.
    kept = {role: name for role, name in chosen.items() if role not in bones and name in names}
    given: dict[str, Any] = {role: name for role, name in bones.items() if name is not None or role not in ROLES}
    check_choices(kept | given, names)
    merged = {role: name for role, name in (chosen | bones).items() if name is not None}
    write_record(rig, StoredBones(merged, read_record(rig).found))


def save_bone_map(rig: Any, *, filepath: str | PathLike[str]) -> None:
    """Write the whole bone map to a JSON preset."""
    text = StoredBones(bone_map(rig) | stored_choices(rig)).to_json()
    try:
        check.path("filepath", filepath).write_text(text + "\n", encoding="utf-8")
    except OSError as error:
        raise SettingError(f"Cannot write '{filepath}': {error.strerror}. Choose another folder or name.") from error


def load_bone_map(rig: Any, *, filepath: str | PathLike[str]) -> None:
    """Replace the rig's corrections with a preset's bones."""
    check.require_armature(rig)
    try:
        with check.path("filepath", filepath).open("rb") as file:
            text = file.read(LARGEST_PRESET)
    except OSError as error:
        raise SettingError(f"Cannot read '{filepath}': {error.strerror}. Choose a saved bone map.") from error
    preset = parse(text, f"The preset '{Path(filepath).name}'", "Save it again under Surefoot > Bones.")
    names = _bone_names(rig)
    chosen = {role: _in_any_namespace(name, names) for role, name in preset.bones.items()}
    check_choices(chosen, names)
    write_record(rig, StoredBones(chosen))


def refresh_steps(rig: Any) -> Steps[list[str]]:
    """Recognise the rig, keep the result for the panel to show, and return the warnings."""
    found, warnings = yield from recognised(rig)
    write_record(rig, StoredBones(stored_choices(rig), found))
    return warnings


refresh = drained(refresh_steps)


def recognised(rig: Any) -> Steps[tuple[dict[str, str], list[str]]]:
    """The bone map, and any warnings."""
    chosen = stored_choices(rig)
    action = rig.animation_data and rig.animation_data.action
    frames = np.linspace(action.frame_range[0], action.frame_range[1], MOST_POSES) if action else ()
    skeleton = yield from read_skeleton_steps(rig, action, frames)
    found, warnings = yield from aside(recognise, skeleton, chosen)
    return dict(found.bones), warnings


def _bone_names(rig: Any) -> list[str]:
    return list((rig.data.edit_bones if rig.mode == "EDIT" else rig.data.bones).keys())


def _in_any_namespace(name: str, names: Collection[str]) -> str:
    """Importers number the namespace of each further character: `mixamorig:Hips`, then `mixamorig1:Hips`."""
    matches = [other for other in names if other.rpartition(":")[2] == name.rpartition(":")[2]]
    return matches[0] if name and len(matches) == 1 else name
