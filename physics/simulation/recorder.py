"""Collects a simulation, tick by tick, into a take."""

import math
from typing import Any

import numpy as np

from ...errors import SimulationError
from ...runtime.watching import announce
from ..body.body import Body
from ..body.foot import YAW, hold_frames
from ..body.segments import COUNT, PELVIS
from ..maths import Array, stable
from ..maths.rotations import apply, from_quaternions
from ..motion.take import Take, capsules_of
from ..world.state import Contacts, State
from .behaviour import Playhead

_CHUNK = 1024  # samples
_POSITION, _ORIENTATIONS, _HOLDS, _PALMS, _FORCE, _PHASE = np.cumsum([3, 4 * COUNT, 12, 8, 3, 1]).tolist()


class Recorder:
    def __init__(self, body: Body, interval: float) -> None:
        self._body, self._interval, self._rows = body, interval, np.empty((0, _PHASE))
        self.count = 0  # setting it back forgets the later samples
        announce(self)

    @property
    def time(self) -> float:
        """Of the next sample."""
        return self.count * self._interval

    @property
    def phase(self) -> float:
        """Of the latest sample."""
        return float(self._rows[self.count - 1, _PHASE - 1]) if self.count else 0.0

    @property
    def width(self) -> int:
        """Of a row, less its props."""
        return _PHASE

    @property
    def rows(self) -> Array:
        return self._rows[: self.count]

    def glimpse(self, every: float) -> tuple[Array, Array, Array] | None:
        """For the ghost: the latest capsules and their radii, and the pelvis's place at every so many seconds."""
        rows, body = self.rows, self._body
        if not len(rows):
            return None
        rotations = from_quaternions(rows[-1, _POSITION:_ORIENTATIONS].reshape(COUNT, 4).copy())
        root = rows[-1, :_POSITION] - rotations[PELVIS] @ body.centres[PELVIS]
        trail = rows[:: math.ceil(every / self._interval), :_POSITION].copy()
        return capsules_of(body, root, rotations), body.radii, trail

    def begin_with(self, rows: Array) -> None:
        """The rows of an earlier recording."""
        self._rows, self.count = np.concatenate([rows, np.empty((_CHUNK, rows.shape[1]))]), len(rows)

    def check(self, state: State) -> None:
        if not math.isfinite(sum(state.position.tolist() + state.angular_velocities.ravel().tolist())):
            raise SimulationError(
                f"The physics solver gave no usable numbers at {self.time:.2f} s, so nothing was baked. "
                "Check the rig's scale and bone map, and make any push or collision less extreme."
            )

    def add(self, state: State, contacts: Contacts, playhead: Playhead, props: list[float]) -> None:
        holds, phase, palms = playhead
        if self.count == len(self._rows):
            width = _PHASE + len(props)
            self._rows = np.concatenate(
                [self._rows.reshape(-1, width), np.empty((max(self.count // 2, _CHUNK), width))]
            )
        row = self._rows[self.count]
        np.concatenate(
            [
                state.position,
                state.orientations.ravel(),
                holds.ravel(),
                palms.ravel(),
                (*contacts.force, phase, *props),
            ],
            out=row,
        )
        self.count += 1

    def take(self, names: list[str], **rest: Any) -> Take:
        """`names` are the props'."""
        rows = self.rows
        orientations = rows[:, _POSITION:_ORIENTATIONS].reshape(-1, COUNT, 4).copy()
        root = rows[:, :_POSITION] - from_quaternions(orientations[:, PELVIS]) @ self._body.centres[PELVIS]
        holds = rows[:, _ORIENTATIONS:_HOLDS].reshape(-1, 2, 6)
        normals = hold_frames(holds)[..., 2]
        floors = np.concatenate([normals, apply(normals[:, :, None], holds[..., :3])], axis=2)
        headings = stable.angle(stable.turn(holds[..., YAW]).sum(axis=1))
        phase, force = rows[:, _PHASE - 1].copy(), rows[:, _PALMS:_FORCE].copy()
        props = {name: rows[:, _PHASE + 7 * i : _PHASE + 7 * (i + 1)].copy() for i, name in enumerate(names)}
        return Take(
            self._interval,
            root,
            orientations,
            phase,
            floors,
            force,
            props=props,
            headings=headings,
            palms=palms.reshape(-1, 2, 4).copy() if (palms := rows[:, _HOLDS:_PALMS]).any() else None,
            body=self._body,
            **rest,
        )
