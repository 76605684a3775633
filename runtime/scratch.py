"""Files for Bullet, which loads a body only from a path, and does so with C's narrow strings and C's locale."""

import locale
import os
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..errors import SimulationError

_LOCALE = threading.RLock()  # there is one locale for the whole process


@contextmanager
def scratch_file(name: str) -> Iterator[Path]:
    """A path that Bullet can open, during a block in which it reads numbers with a decimal point."""
    path = _created(name)
    with _LOCALE:
        chosen = locale.setlocale(locale.LC_NUMERIC)
        locale.setlocale(locale.LC_NUMERIC, "C")
        try:
            yield path
        finally:
            locale.setlocale(locale.LC_NUMERIC, chosen)
            with suppress(OSError):  # a virus scanner may still hold it
                path.unlink()


def _created(name: str) -> Path:
    """On Windows, Bullet cannot open a path that is not ASCII, and the usual folder has the user's name in it."""
    places = [tempfile.gettempdir(), os.environ.get("PUBLIC"), os.environ.get("PROGRAMDATA"), "/tmp"]
    for place in places:
        if place and place.isascii():
            with suppress(OSError):
                handle, path = tempfile.mkstemp(name, "surefoot", place)
                os.close(handle)
                return Path(path)
    raise SimulationError(
        "No temporary folder can be written to. Set TMPDIR to a folder whose path has only English letters, "
        "and restart Blender."
    )
