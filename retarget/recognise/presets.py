"""The bone map as JSON: one format for what is stored on a rig and for preset files."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from zlib import crc32

from ...errors import RigError
from ...host import bpy
from .bone_map import ROLES

KIND = "surefoot bone map"
VERSION = 1
PROPERTY = "surefoot_bone_map"  # a plain custom property of the object, so that it needs no registered class


@dataclass(frozen=True)
class StoredBones:
    bones: Mapping[str, str] = field(default_factory=dict)  # the user's picks, by role; "" for no bone
    found: Mapping[str, str] = field(default_factory=dict)  # what was last recognised, only for the panel to show

    def to_json(self) -> str:
        content = {"format": KIND, "version": VERSION, "bones": dict(self.bones)}
        return json.dumps(content | ({"found": dict(self.found)} if self.found else {}), indent=2, ensure_ascii=False)


def parse(text: Any, subject: str, fix: str) -> StoredBones:
    """`subject` says where the text came from and `fix` what to do about damage, for the RigError."""
    try:
        content = json.loads(text)
    except (ValueError, TypeError, RecursionError) as error:
        raise RigError(f"{subject} is damaged: it is not JSON ({error}). {fix}") from error
    if not isinstance(content, dict) or content.get("format") != KIND:
        raise RigError(f"{subject} is not a Surefoot bone map. {fix}")
    version = content.get("version")
    if type(version) is not int or version < 1:
        raise RigError(f"{subject} is damaged: it has no format version. {fix}")
    if version > VERSION:
        raise RigError(
            f"{subject} was made by a newer Surefoot (format {version}; this one reads up to {VERSION}). "
            "Update the add-on."
        )
    tables = content.get("bones"), content.get("found", {})
    for table in tables:
        if not isinstance(table, dict) or not all(isinstance(name, str) for name in table.values()):
            raise RigError(f"{subject} is damaged: its bones are not a table of roles and bone names. {fix}")
        if unknown := [role for role in table if role not in ROLES]:
            raise RigError(f"{subject} is damaged: '{unknown[0]}' is not one of {', '.join(ROLES)}. {fix}")
    return StoredBones(content["bones"], content.get("found", {}))


def read_record(rig: Any) -> StoredBones:
    holder = bpy.data.texts.get(_text_name(rig), rig) if rig.override_library else rig
    if PROPERTY not in holder:
        return StoredBones()
    return parse(holder[PROPERTY], f"The bone map stored on '{rig.name}'", "Click Reset under Surefoot > Bones.")


def write_record(rig: Any, record: StoredBones) -> None:
    if rig.library is not None:
        raise RigError(f"'{rig.name}' is linked, so it cannot store a bone map. Make a library override of it first.")
    if rig.override_library:
        text: Any = bpy.data.texts.get(_text_name(rig)) or bpy.data.texts.new(_text_name(rig))
        text[PROPERTY], text.use_fake_user = record.to_json(), True
    elif record == StoredBones():
        rig.pop(PROPERTY, None)
    else:
        rig[PROPERTY] = record.to_json()


def _text_name(rig: Any) -> str:
    """Blender drops properties added to a library override when it reloads, so a hidden text holds the map instead."""
    linked = rig.override_library.reference
    origin = f"{bpy.path.basename(linked.library.filepath)}/{linked.name}"
    return f".Surefoot bones {crc32(origin.encode()):08x}"
