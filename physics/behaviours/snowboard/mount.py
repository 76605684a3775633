"""The snow's forces on the board, checked at each step."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ...body.model import Model
from ...maths import Array
from ...world.bullet import BoardWorld, State, tick_of
from ...world.ground import Ground
from .board import Board

TICK = 1 / 60  # s between control decisions, for the standard body
_STUD = 0.25  # of the board's thickness: the radius of its corners
_SHARES = (0.98, 0.93, 0.8, 0.5, 0.2, 0.0)  # of the snow's forces, with which a step is tried again


class SnowWorld(BoardWorld):
    """A character on a board, on which the snow never does positive work."""

    def __init__(
        self, model: Model, start: State, ground: Ground, friction: float, board: Board, board_start: State
    ) -> None:
        tick = TICK * min(1.0, model.body.size**0.5)
        super().__init__(model, start, ground, friction, fineness=tick_of(model.body) / tick)
        radius = _STUD * board.thickness
        self.mount(board.mass, board.inertia, board.corners + (0, 0, radius), radius, board.scale, board_start)
        self._inputs: list[Callable[[], None]] = []
        self._arms = self.forces = np.zeros((4, 3))  # N that the snow gave in the last step, or will in the next
        self._doubtful = False

    def drive(self, torques: Array) -> None:
        self._inputs.append(partial(super().drive, torques))

    def push(self, segment: int, force: Array, point: Array) -> None:
        self._inputs.append(partial(super().push, segment, force, point))

    def resist(self, forces: Array, arms: Array, doubtful: bool) -> None:
        """The snow's forces (4, 3) for the next tick, at these offsets (4, 3) from the board's origin.

        They are `doubtful` unless they clearly resist the board. Only then is the state saved, which is slow.
        """
        self.forces, self._arms, self._doubtful = forces, arms, doubtful

    def step(self) -> None:
        """The snow's forces come of a forecast of the slip. Where that was so far out that they drove the board rather
        than resisted it, the step is undone and taken with less of them."""
        forces, origin, own = self.forces, self.pose[:3], self._arms @ self.rotation
        points = origin + self._arms
        saved = self._mark() if self._doubtful else None
        for share in (1.0, *_SHARES * self._doubtful):
            if share < 1:
                self._return_to(saved)
            self.forces = share * forces
            for give in self._inputs:
                give()
            for force, point in zip(self.forces.tolist(), points.tolist(), strict=True):
                if any(force):
                    self._push_board(force, point)
            super().step()
            self._read()
            if not np.vdot(self.forces, self.pose[:3] + own @ self.rotation.T - points) > 0:
                break
        if saved is not None:
            self._unmark(saved)
        self._inputs = []
