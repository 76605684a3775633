"""Steps the leg through flight, impacts and contact, choosing among the eight contact modes by complementarity.

Each step is Moreau's (1988) midpoint rule. It solves for impulses, so an impact and a steady contact are one problem:
no impulse pulls, no point enters the ground, and only a point that is on the ground has an impulse.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .....errors import SimulationError
from ....maths import Array, stable
from .leg import SingleLeg

# Torques (2, legs) at hip and knee, from the time, q and q̇ (3, legs).
Drive = Callable[[float, Array, Array], Array]

STEP = 0.001  # s
_MODES = 8
_ROUNDING = 1e-10  # m/s or N·s
_CREEP = 0.01  # m/s at which a point that has drifted into the ground is let out
_GIVE = 1e-9  # 1/kg: two points that coincide share their load
_NEXT, _LAST = [1, 2, 0], [2, 0, 1]
_IDENTITY = np.eye(3)[..., None]


@dataclass(frozen=True)
class LegMotion:
    """Arrays are (3, samples, legs), or (3, samples) for one leg."""

    leg: SingleLeg
    times: Array  # (samples,) s
    positions: Array  # the foot's height, and the angles of thigh and shank
    rates: Array
    forces: Array  # N at foot, knee and hip over the step after each sample: the Lagrange multipliers

    @property
    def heights(self) -> Array:
        """Of foot, knee and hip."""
        return self.leg.heights(self.positions)

    @property
    def modes(self) -> Array:
        """From 0 to 7: the sum of 1 if the ground bears on the foot, 2 for the knee and 4 for the hip."""
        modes: Array = np.tensordot([1, 2, 4], self.forces > 0, 1)
        return modes

    @property
    def energy(self) -> Array:
        flat = self.leg.energy(self.positions.reshape(3, -1), self.rates.reshape(3, -1))
        return flat.reshape(self.positions.shape[1:])


def _inverse(matrices: Array) -> Array:
    """Of symmetric matrices (3, 3, legs), by cofactors, which for a batch is many times faster than LAPACK."""
    below, above = matrices[_NEXT], matrices[_LAST]
    cofactors = below[:, _NEXT] * above[:, _LAST] - below[:, _LAST] * above[:, _NEXT]
    inverse: Array = cofactors / (matrices[0] * cofactors[0]).sum(axis=0)
    return inverse


def _times(matrices: Array, vectors: Array) -> Array:
    product: Array = np.einsum("ijn,jn->in", matrices, vectors)
    return product


def contact_impulses(mobility: Array, parting: Array, bearing: Array) -> Array:
    """λ ≥ 0 such that w = mobility·λ + parting ≥ 0 and λ·w = 0, starting from a guess at which λ are `bearing`.

    Switching the first contact that is at fault never visits a mode twice (Murty 1974).
    """
    bearing, mobility = bearing.copy(), mobility + _GIVE * _IDENTITY
    impulses, unsolved = np.zeros_like(parting), np.arange(parting.shape[1])
    for _ in range(_MODES):
        found = -_times(_inverse(np.where(bearing & bearing[:, None], mobility, _IDENTITY)), parting * bearing)
        impulses[:, unsolved] = found
        faults = np.where(bearing, found, _times(mobility, found) + parting) < -_ROUNDING
        wrong = faults.any(axis=0)
        if not wrong.any():
            break
        bearing ^= faults & (faults.cumsum(axis=0) == 1)
        unsolved, bearing, mobility, parting = (
            unsolved[wrong],
            bearing[:, wrong],
            mobility[..., wrong],
            parting[:, wrong],
        )
    return np.maximum(impulses, 0)


def simulate(
    leg: SingleLeg, positions: Array, rates: Array, seconds: float, drive: Drive | None = None, step: float = STEP
) -> LegMotion:
    """From q and q̇ (3, legs). With no `drive` the joints are slack."""
    times = step * np.arange(round(seconds / step) + 1)
    history = np.empty((3, 3, len(times), positions.shape[1]))
    impulses, gained = np.zeros_like(positions), np.zeros_like(positions)
    for index, time in enumerate(times):
        middle = positions + step / 2 * rates
        sin, cos = stable.sin(middle[1:]), stable.cos(middle[1:])
        torques = np.zeros_like(sin) if drive is None else drive(time + step / 2, middle, rates)
        inverse, jacobian = _inverse(leg.mass_matrix(sin, cos)), leg.jacobian(sin)
        response = np.einsum("ijn,kjn->ikn", inverse, jacobian)
        mobility = np.einsum("ijn,jkn->ikn", jacobian, response)
        room = np.maximum(leg.heights(middle) / step, -_CREEP)
        # The second pass has the rates of mid-step, which is what conserves energy.
        for _ in range(2):
            free = step * _times(inverse, leg.forces(sin, cos, rates + gained / 2, torques))
            impulses = contact_impulses(mobility, _times(jacobian, rates + free) + room, impulses > 0)
            gained = free + _times(response, impulses)
        history[:, :, index] = positions, rates, impulses / step
        rates = rates + gained
        positions = middle + step / 2 * rates
    if not np.isfinite(history[:, :, -1]).all():
        raise SimulationError("The single leg gave no usable numbers. Use smaller torques, or a shorter step.")
    return LegMotion(leg, times, *history)
