"""Joint motors that play a table of poses. They need not know what the body is lying on."""

import numpy as np

from ...body.joints import local_rotations
from ...body.model import Model
from ...control.dynamics import Snapshot
from ...control.staging import through
from ...maths import Array
from ...maths.rotations import from_vectors, logarithms
from ...simulation.behaviour import Behaviour, Senses
from ...world.state import Servo

_RATE = 22.0  # 1/s, for the standard body


class Motors(Behaviour):
    def __init__(self, model: Model, local: Array, interval: float, last: int | None = None) -> None:
        """`local` (n, 14, 3, 3) are the joints' rotations. It is done at the `last` of them."""
        self._end = interval * (len(local) - 1 if last is None else last)
        self._model, self._local, self._interval, self._rate = model, local, interval, _RATE / model.body.size**0.5
        self._clock, self._shown = 0.0, -1

    @classmethod
    def through(cls, model: Model, now: Snapshot, poses: list[tuple[float, Array]], interval: float) -> "Motors":
        """From the body as it is, through rotation vectors that are each so many seconds after the last."""
        marks = np.cumsum([0, *(seconds for seconds, _ in poses)]) * model.body.size**0.5 / interval
        ranges = model.ranges
        vectors = [logarithms(local_rotations(now.rotations)), *(ranges.clipped(pose) for _, pose in poses)]
        return cls(model, from_vectors(through(marks, np.array(vectors), np.arange(int(marks[-1]) + 1))), interval)

    def command(self, now: Snapshot, senses: Senses) -> Servo | None:
        self._clock += senses.tick
        # A motor lags by its time constant.
        row = min(round((self._clock + 1 / self._rate) / self._interval), len(self._local) - 1)
        if row == self._shown:
            return None
        self._shown = row
        return Servo(self._local[row], self._model.torque_limits * senses.muscles, self._rate)

    def done(self, now: Snapshot, time: float) -> bool:
        return self._clock >= self._end
