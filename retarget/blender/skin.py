"""The vertices that follow a rig, as plain arrays."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_matrix

from ...physics.maths import Array


@dataclass(frozen=True)
class Skin:
    points: Array  # (vertices, 3) in the world, with the rig in its rest pose
    weights: csr_matrix  # (vertices, bones); each row sums to one
    rigid: Array  # (vertices,) bool: of a mesh that rides on a bone, which may be a body part or a prop
    unweighted: int = 0  # more vertices, which follow no bone although others of their mesh do

    @classmethod
    def empty(cls, bones: int) -> "Skin":
        return cls(np.empty((0, 3)), csr_matrix((0, bones)), np.empty(0, bool))

    def strongest(self) -> Array:
        """(vertices,) the first of the bones that each vertex follows most. scipy's argmax loops in Python."""
        weights, starts = self.weights, self.weights.indptr[:-1]
        most = np.repeat(np.maximum.reduceat(weights.data, starts), np.diff(weights.indptr))
        bones: Array = np.minimum.reduceat(np.where(weights.data == most, weights.indices, weights.shape[1]), starts)
        return bones

    def share(self, bones: Array) -> Array:
        """(vertices,) how much each vertex follows the bones of a mask."""
        return self.weights @ bones.astype(float)
