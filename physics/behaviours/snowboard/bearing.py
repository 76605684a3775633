"""The board on the snow, as the whole-body solver sees it: two ends that slide, and more mass at the feet."""

from dataclasses import dataclass, replace

import numpy as np

from ...control.dynamics import DOFS, DRIVEN, Snapshot
from ...control.tasks import Slide
from ...maths import Array
from .board import Linkage


@dataclass(frozen=True)
class End:
    """The snow's law at one end of the board. A force is ratio · load − damping · acceleration."""

    gap: float  # m over the snow
    rise: float  # m/s
    down: bool
    ratios: tuple[float, float]  # across and along
    dampings: tuple[float, float]  # kg


@dataclass(slots=True)
class Bearing:
    """The line along which the board is to bear on the snow."""

    rows: Array  # (2, 3, DOFS + 1) the acceleration of its nose and its tail: normal, across, along
    ends: tuple[End, End]

    def slides(self) -> list[Slide]:
        """One for each end that is down. They share the friction evenly, whichever of them has the load."""
        down = [(end, rows[:, :DOFS]) for end, rows in zip(self.ends, self.rows, strict=True) if end.down]
        friction = sum(np.dot(end.ratios, rows[1:]) / len(down) for end, rows in down)
        return [Slide(rows[0] + friction) for _, rows in down]

    def burdened(self, now: Snapshot, linkage: Linkage, boots: Array) -> Snapshot:
        """The body with the board's mass, the torques (14, 3) of its boots, and the snow's damping."""
        rows = self.rows[:, 1:].reshape(4, -1)
        dampings = [each * end.down for end in self.ends for each in end.dampings]
        added = (rows[:, :DOFS].T * dampings).dot(rows)
        bias = linkage.bias + added[:, DOFS]
        bias[6:] -= boots.take(DRIVEN)
        return replace(now, mass_matrix=linkage.mass_matrix + added[:, :DOFS], bias=bias)
