"""The world of a run: a rider on a board, and the snow's forces on that."""

import numpy as np

from ...body.model import Model
from ...maths import Array
from ...world.board import BoardWorld
from ...world.ground import Ground
from ...world.options import SimulationOptions, tick_of
from ...world.state import State
from .board import Board

TICK = 1 / 60  # s between control decisions, for the standard body
_UNKNOWN = np.full((4, 3), np.nan)
_STUD = 0.25  # of the board's thickness: the radius of its corners


class SnowWorld(BoardWorld):
    def __init__(
        self, model: Model, start: State, ground: Ground, friction: float, board: Board, board_start: State
    ) -> None:
        fineness = tick_of(model.body) / (TICK * min(1.0, model.body.size**0.5))
        super().__init__(ground, friction, SimulationOptions.of(model.body, ground, fineness))
        self.rider, radius = self.add(model, start), _STUD * board.thickness
        studs = board.corners + (0, 0, radius)
        self.mount(self.rider, board.mass, board.inertia, studs, radius, board.scale, board_start)
        self.slides, self._rough_snow = _UNKNOWN, False  # see `Trace.slides`

    def resist(self, forces: Array, arms: Array) -> None:
        """The snow's forces (4, 3) for the next tick, at these offsets (4, 3) from the board's origin."""
        if self._rough_snow:
            self.polish()
        self.forces, self._rough_snow = forces, False
        for force, point in zip(forces.tolist(), (self.pose[:3] + arms).tolist(), strict=True):
            if any(force):
                self.push_board(force, point)

    def roughen(self, points: Array, frames: Array, across: Array, along: float) -> None:
        super().roughen(points, frames, across, along)
        self._rough_snow = True

    def step(self) -> None:
        super().step()
        if self._rough_snow:
            self.forces, slips = self.frictions()
        self.slides = slips * self.tick if self._rough_snow else _UNKNOWN
