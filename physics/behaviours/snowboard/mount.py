"""The snow's forces on the board, checked at each step."""

import numpy as np

from ...body.model import Model
from ...maths import Array
from ...world.bullet import BoardWorld, State
from ...world.ground import Ground
from ...world.options import SimulationOptions, tick_of
from .board import Board

TICK = 1 / 60  # s between control decisions, for the standard body
_STUD = 0.25  # of the board's thickness: the radius of its corners
_SHARES = (0.98, 0.93, 0.8, 0.5, 0.2, 0.0)  # of the snow's forces, with which a step is tried again


class SnowWorld(BoardWorld):
    """A character on a board, on which the snow never does positive work."""

    def __init__(
        self, model: Model, start: State, ground: Ground, friction: float, board: Board, board_start: State
    ) -> None:
        fineness = tick_of(model.body) / (TICK * min(1.0, model.body.size**0.5))
        super().__init__(ground, friction, SimulationOptions.of(model.body, ground, fineness))
        self.rider, radius = self.add(model, start), _STUD * board.thickness
        studs = board.corners + (0, 0, radius)
        self.mount(self.rider, board.mass, board.inertia, studs, radius, board.scale, board_start)
        self._arms = self.forces = np.zeros((4, 3))  # N that the snow gave in the last step, or will in the next
        self._doubtful = False

    def resist(self, forces: Array, arms: Array, doubtful: bool) -> None:
        """The snow's forces (4, 3) for the next tick, at these offsets (4, 3) from the board's origin.

        They are `doubtful` unless they clearly resist the board. Only then is the state saved, which is slow.
        """
        self.forces, self._arms, self._doubtful = forces, arms, doubtful

    def step(self) -> None:
        """The snow's forces come of a forecast of the slip. Where that was so far out that they drove the board rather
        than resisted it, the step is undone and taken with less of them."""
        forces, inputs, own, points = self.forces, self.inputs, self._arms @ self.rotation, self.pose[:3] + self._arms
        saved = self.save() if self._doubtful else None
        for share in (1.0, *_SHARES * self._doubtful):
            if saved and share < 1:
                self.restore(saved)
            self.forces, self.inputs = share * forces, inputs.copy()
            for force, point in zip(self.forces.tolist(), points.tolist(), strict=True):
                if any(force):
                    self.push_board(force, point)
            super().step()
            if not np.vdot(self.forces, self.pose[:3] + own @ self.rotation.T - points) > 0:
                break
        if saved:
            self.forget(saved)
