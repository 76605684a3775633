"""The equations of motion, M(q)·q̈ = f(q, q̇, τ) + J(q)ᵀ·λ, of a leg whose hip rides a vertical rail.

q is the foot's height, then the angles of thigh and shank from hanging straight down, positive forwards. The ground
is frictionless, and can push on the foot, the knee and the hip. Arrays end in an axis of legs, which move at once.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .....errors import SettingError
from ....body.body import Body
from ....body.segments import FOOT, GRAVITY, SHIN, THIGH
from ....maths import Array, stable

_LARGEST = 1e9  # m, kg or kg·m²


@dataclass(frozen=True)
class SingleLeg:
    """In metres and kilograms. The defaults are half of a person of 70 kg."""

    thigh: float = 0.42
    shank: float = 0.43
    hip_mass: float = 21.1  # all that the leg carries
    thigh_mass: float = 9.9
    shank_mass: float = 4.0
    thigh_centre: float = 0.17  # from the hip
    shank_centre: float = 0.25  # from the knee
    thigh_inertia: float = 0.19  # kg·m² about its centre of mass
    shank_inertia: float = 0.08

    def __post_init__(self) -> None:
        for name in self.__dataclass_fields__:
            if not (isinstance(value := getattr(self, name), int | float) and 0 < value <= _LARGEST):
                raise SettingError(f"A single leg's {name} must be a number above zero, and at most {_LARGEST:g}.")

    @classmethod
    def of(cls, body: Body) -> "SingleLeg":
        """The left leg of a body, with the foot as a weight on the shank, carrying half of the rest."""
        upper, lower, foot = THIGH[0], SHIN[0], FOOT[0]
        thigh, shank = np.linalg.norm(body.offsets[[lower, foot]], axis=1)
        masses, places = body.masses[[lower, foot]], np.array([-body.centres[lower, 2], shank])
        centre = masses @ places / masses.sum()
        inertia = body.inertias[lower, 1] + masses @ (places - centre) ** 2
        carried = body.mass / 2 - body.masses[upper] - masses.sum()
        values = (thigh, shank, carried, body.masses[upper], masses.sum(), -body.centres[upper, 2], centre)
        return cls(*(float(value) for value in (*values, body.inertias[upper, 1], inertia)))

    @property
    def mass(self) -> float:
        return self.hip_mass + self.thigh_mass + self.shank_mass

    @cached_property
    def _moments(self) -> tuple[Array, Array, Array]:
        """Each mass is at x = across·sin(angles), z = height + up·cos(angles). These are Σm·up, Σm·up², Σm·across²."""
        masses = np.array([self.hip_mass, self.thigh_mass, self.shank_mass])
        across = np.array([(0, 0), (self.thigh_centre, 0), (self.thigh, self.shank_centre)])
        up = (self.thigh, self.shank) - across
        return masses @ up, (up.T * masses) @ up, (across.T * masses) @ across

    def mass_matrix(self, sin: Array, cos: Array) -> Array:
        """(3, 3, legs), from the sines and cosines (2, legs) of the two angles."""
        first, up, across = self._moments
        matrix = np.empty((3, 3, sin.shape[1]))
        matrix[0, 0] = self.mass
        matrix[0, 1:] = matrix[1:, 0] = -first[:, None] * sin
        matrix[1:, 1:] = up[..., None] * sin * sin[:, None] + across[..., None] * cos * cos[:, None]
        matrix[1, 1] += self.thigh_inertia
        matrix[2, 2] += self.shank_inertia
        return matrix

    def forces(self, sin: Array, cos: Array, rates: Array, torques: Array) -> Array:
        """f (3, legs). `torques` (2, legs) flex the hip, and straighten a knee that points forwards."""
        first, up, across = self._moments
        squares = rates[1:] ** 2
        inward, sideways = cos * squares, sin * squares
        forces = np.empty_like(rates)
        forces[0] = first @ inward - self.mass * GRAVITY
        forces[1:] = sin * (GRAVITY * first[:, None] - up @ inward) + cos * (across @ sideways)
        forces[1] += torques[0] - torques[1]
        forces[2] += torques[1]
        return forces

    def heights(self, positions: Array) -> Array:
        """Of foot, knee and hip (3, ...), from q (3, ...)."""
        knee = positions[0] + self.shank * stable.cos(positions[2])
        return np.array([positions[0], knee, knee + self.thigh * stable.cos(positions[1])])

    def jacobian(self, sin: Array) -> Array:
        """J (3, 3, legs): the rates of `heights` for a unit of each rate of q."""
        matrix = np.zeros((3, 3, sin.shape[1]))
        matrix[:, 0], matrix[1:, 2], matrix[2, 1] = 1, -self.shank * sin[1], -self.thigh * sin[0]
        return matrix

    def centre_height(self, positions: Array) -> Array:
        """Of the centre of mass (...), from q (3, ...)."""
        height: Array = positions[0] + np.tensordot(self._moments[0], stable.cos(positions[1:]), 1) / self.mass
        return height

    def energy(self, positions: Array, rates: Array) -> Array:
        """Kinetic and potential (legs,), in joules."""
        matrix = self.mass_matrix(stable.sin(positions[1:]), stable.cos(positions[1:]))
        kinetic = np.einsum("in,ijn,jn->n", rates, matrix, rates) / 2
        energy: Array = kinetic + self.mass * GRAVITY * self.centre_height(positions)
        return energy

    def bent(self, knee: Array) -> Array:
        """q (3, legs) with the foot on the ground under the hip, and the knee bent by these angles."""
        thigh = stable.arctan2(self.shank * stable.sin(knee), self.thigh + self.shank * stable.cos(knee))
        return np.array([np.zeros_like(thigh), thigh, thigh - knee])
