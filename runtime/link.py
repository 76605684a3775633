"""One worker process: a plain Python that never imports Blender. It is polled, so no thread waits for it.

`multiprocessing` gives only the pipe: its own children fail to import an add-on that is installed as an extension.
"""

import os
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import SurefootError
from .packing import PACKAGE, WORKERS_PACKAGE, is_whole, pack, unpack

_ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1")
# Each simulation takes some 30 MB. On Linux, handing that back and faulting it in again costs a short one 3%.
_KEEP_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(32 * 2**20), "MALLOC_TRIM_THRESHOLD_": str(64 * 2**20)}
STOP = b""  # in place of a job's first piece


class Order(NamedTuple):
    function: Callable[..., Any]  # a generator function yields its shares done
    arguments: tuple[Any, ...]
    keywords: Mapping[str, Any] = {}
    watched: bool = False  # whether each report has a glimpse of the simulation


class WorkerReport(NamedTuple):
    share: float = 0.0
    glimpse: Any = None


class Answer(NamedTuple):
    result: Any
    error: SurefootError | None = None


class WorkerLost(Exception):
    """It could not be started, or it has died."""


def python_path() -> str:
    """This Python's own, with the folder that holds an extension before any other installed copy of Surefoot."""
    places = [os.path.abspath(each) for each in sys.path]
    if PACKAGE != WORKERS_PACKAGE:
        first = next((at for at, each in enumerate(places) if each.endswith("-packages")), len(places))
        places.insert(first, str(Path(__file__).parents[2]))
    return os.pathsep.join(places)


def _start(handle: int) -> subprocess.Popen[bytes]:
    options: dict[str, Any] = {"pass_fds": [handle]}
    if sys.platform == "win32":
        os.set_handle_inheritable(handle, True)
        inherited = subprocess.STARTUPINFO(lpAttributeList={"handle_list": [handle]})
        options = {"startupinfo": inherited, "creationflags": subprocess.CREATE_NO_WINDOW}
    plain = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    return subprocess.Popen(
        [sys.executable or "", "-P", "-m", f"{WORKERS_PACKAGE}.runtime.serving", str(handle)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env=plain | _ONE_THREAD | _KEEP_MEMORY | {"PYTHONPATH": python_path()},
        **options,
    )


class WorkerLink:
    """It is `busy` from its start until it is `ready`, and from each order until the answer."""

    def __init__(self) -> None:
        from multiprocessing import Pipe  # late, as it would slow the enabling of the add-on

        self.connection, theirs = Pipe()
        try:
            with theirs:
                self.process = _start(theirs.fileno())
        except OSError as error:
            self.connection.close()
            raise WorkerLost from error
        self.ready, self.busy, self.progress = False, True, WorkerReport()
        self._outgoing, self._incoming, self._foreign = deque[Any](), list[bytearray](), list[Any]()
        self._wanted = True

    def give(self, order: Order) -> None:
        assert not self.busy
        self._foreign = []
        self._outgoing, self.progress = deque(pack(order, self._foreign)), WorkerReport()
        self.busy = self._wanted = True

    def is_due(self, wait: float = 0.0) -> bool:
        """Whether `advance` has something to do."""
        try:
            return bool(self._outgoing) or self.connection.poll(wait)
        except OSError:
            return True

    def advance(self) -> Answer | None:
        """Send or receive one piece."""
        try:
            if self._outgoing:
                self.connection.send_bytes(self._outgoing.popleft())
                return None
            self._incoming.append(bytearray(self.connection.recv_bytes()))
        except (OSError, EOFError) as error:
            self.close()
            raise WorkerLost from error
        if not is_whole(self._incoming):
            return None
        pieces, self._incoming = self._incoming, []
        message = unpack(pieces, self._foreign)
        if isinstance(message, WorkerReport):
            self.progress = message
            return None
        answer = message if self.ready and self._wanted else None
        self.ready, self.busy, self._foreign = True, False, []
        return answer

    def abandon(self) -> None:
        """Nobody waits for the answer. The worker stops when it next looks, and stays busy until then."""
        if self.ready and self.busy and self._wanted:
            self._wanted = False
            self._outgoing.append(STOP)
            while self._outgoing:
                self.advance()

    def close(self) -> None:
        self._outgoing.clear()
        self.process.kill()
        self.process.wait()
        self.connection.close()
