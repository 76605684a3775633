"""A set of gains that any scenario can use, and its JSON form."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from ..errors import SettingError
from ..physics.control.gains import Gains
from .storage import parse_record, write_whole

KIND, VERSION = "surefoot gains preset", 1
WIDEST = 20.0  # the factor by which a gain may differ from its default

_FIX = "Tune the character again, or leave the preset out."


@dataclass(frozen=True)
class Preset:
    values: Mapping[str, float] = field(default_factory=dict)  # by the names of `Gains`; the others keep their defaults
    about: Mapping[str, Any] = field(default_factory=dict)  # where it came from, for people to read

    @property
    def gains(self) -> Gains:
        values: dict[str, Any] = dict(self.values)
        return replace(Gains(), **values)

    def to_json(self) -> str:
        try:
            content = {"format": KIND, "version": VERSION, "gains": dict(self.values), "about": dict(self.about)}
            return json.dumps(content, indent=2, ensure_ascii=False, default=lambda number: number.item()) + "\n"
        except (TypeError, ValueError, AttributeError) as error:
            raise SettingError("A preset must map the names of gains to numbers, as {'capture_gain': 2.5}.") from error

    def save(self, path: str | os.PathLike[str]) -> None:
        require_replaceable(_path(path))
        write_whole(_path(path), self.to_json())


def parse_preset(text: str | bytes, subject: str) -> Preset:
    """`subject` says where the text came from."""
    content = parse_record(text, KIND, VERSION, subject, _FIX)
    values, about = content.get("gains"), content.get("about", {})
    if not isinstance(values, dict) or not isinstance(about, dict):
        raise SettingError(f"{subject} is damaged: it has no table of gains. {_FIX}")
    defaults = {each.name: getattr(Gains(), each.name) for each in fields(Gains)}
    for name, value in values.items():
        if name not in defaults:
            raise SettingError(f"{subject} sets '{name}', which is not one of Surefoot's gains. {_FIX}")
        low, high = sorted((defaults[name] / WIDEST, defaults[name] * WIDEST))
        if type(value) not in (int, float) or not low <= value <= high:
            raise SettingError(f"{subject} sets {name} to {value!r}. Give it a number from {low:g} to {high:g}.")
    return Preset(values, about)


def _path(path: Any) -> Path:
    text = os.fspath(path) if isinstance(path, str | os.PathLike) else None
    if not isinstance(text, str) or "\0" in text:
        raise SettingError(f"A preset's path must be some text, not a {type(path).__name__}.")
    return Path(text)


def load_preset(path: str | os.PathLike[str]) -> Preset:
    try:
        return parse_preset(_path(path).read_bytes(), f"The preset '{path}'")
    except OSError as error:
        raise SettingError(f"The preset '{path}' cannot be read: {error.strerror}. Check the path.") from error


def require_replaceable(path: Path) -> None:
    """A preset may be saved over an earlier one, and over nothing else."""
    if not path.parent.is_dir():
        raise SettingError(f"There is no folder '{path.parent}' to save the preset in. Create it, or pick another.")
    if path.exists():
        try:
            load_preset(path)
        except SettingError as error:
            raise SettingError(f"'{path}' exists and is no preset, so it is kept. Pick another name.") from error
