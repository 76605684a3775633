"""A worker's life: it answers each order with reports of progress, and then with a result or an error."""

import os
import sys
import traceback
from collections.abc import Generator
from contextlib import suppress
from multiprocessing import connection
from pathlib import Path
from typing import Any

from ..errors import SimulationError, SurefootError
from . import watching
from .link import STOP, Answer, Order, WorkerReport
from .packing import is_whole, pack, unpack
from .progress import followed

_REPORT_EVERY = 0.04  # s


class _Abandoned(Exception):
    """Ends work whose result nobody waits for."""


class _Server:
    def __init__(self, pipe: Any) -> None:
        self._pipe, self._recorder = pipe, None
        watching.listeners.append(self._begins)

    def serve(self) -> None:
        reply = pack(Answer(None), [])
        while True:
            self._send(reply)
            pieces = self._receive()
            try:
                reply = pack(Answer(self._run(unpack(pieces))), [])
            except _Abandoned:
                reply = pack(Answer(None), [])
            except SurefootError as error:
                reply = pack(Answer(None, error), [])
            except Exception:
                said = f"A worker failed. Please report this:\n{traceback.format_exc()}"
                reply = pack(Answer(None, SimulationError(said)), [])
            self._recorder = None

    def _run(self, order: Order) -> Any:
        def report(share: float) -> None:
            self._heed()
            glimpse = watching.glimpse_of(self._recorder) if order.watched else None
            self._send(pack(WorkerReport(float(share), glimpse), []))

        result = order.function(*order.arguments, **order.keywords)
        return followed(result, report, _REPORT_EVERY) if isinstance(result, Generator) else result

    def _begins(self, recorder: Any) -> None:
        self._heed()
        self._recorder = recorder

    def _heed(self) -> None:
        """During a job, anything in the pipe means stop. So does its closing, when Blender has gone."""
        if self._pipe.poll():
            raise _Abandoned

    def _send(self, pieces: list[Any]) -> None:
        while pieces:
            self._pipe.send_bytes(pieces.pop(0))

    def _receive(self) -> list[bytearray]:
        pieces: list[bytearray] = []
        while not is_whole(pieces):
            if (piece := self._pipe.recv_bytes()) != STOP:
                pieces.append(bytearray(piece))
        return pieces


def main(handle: int) -> None:
    if sys.platform == "win32":
        # PyBullet needs a library from Blender's own folder of them.
        if (runtime := Path(os.path.abspath(Path(sys.executable, *[".."] * 4, "blender.crt")))).is_dir():
            os.add_dll_directory(str(runtime))
        pipe = connection.PipeConnection(handle)
    else:
        pipe = connection.Connection(handle)
    with suppress(OSError, EOFError):
        _Server(pipe).serve()


if __name__ == "__main__":
    main(int(sys.argv[1]))
