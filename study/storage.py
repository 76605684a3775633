"""Files that survive a kill: versioned JSON records, writes that happen whole or not at all, and a lock."""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..errors import SettingError

UNFINISHED = ".part"


def parse_record(text: str | bytes, kind: str, newest: int, subject: str, fix: str) -> dict[str, Any]:
    """`subject` says where the text came from, and `fix` what to do about damage."""
    try:
        content = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise SettingError(f"{subject} is not JSON ({error}). {fix}") from error
    if not isinstance(content, dict) or content.get("format") != kind or type(content.get("version")) is not int:
        raise SettingError(f"{subject} is not a {kind.capitalize()}. {fix}")
    if content["version"] > newest:
        raise SettingError(f"{subject} was made by a newer Surefoot (format {content['version']}). Update the add-on.")
    return content


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SettingError(
            f"'{path}' cannot be written: {error.strerror}. Close any program that has it open, or pick another place."
        ) from error


def write_whole(path: Path, text: str) -> None:
    unfinished = path.with_name(path.name + UNFINISHED)
    with writing(path):
        with unfinished.open("wb") as file:
            file.write(text.encode(errors="backslashreplace"))
            file.flush()
            os.fsync(file.fileno())
        unfinished.replace(path)


@contextmanager
def locked(path: Path, refusal: str) -> Iterator[None]:
    """The system lets go of the lock when its process ends, however that happens."""
    with writing(path):
        file = path.open("ab")
    with file:
        try:
            if sys.platform == "win32":
                import msvcrt

                msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
            else:
                import fcntl

                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError) as error:
            raise SettingError(refusal) from error
        except OSError:
            pass  # some network file systems have no locks
        yield
