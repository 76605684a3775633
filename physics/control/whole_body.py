"""Joint torques from tasks and supports."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.linalg.lapack import dposv, dpotrs

from ..body.model import Model
from ..body.segments import COUNT, FOOT, FOREARM, PARENTS, PELVIS, SHIN, THIGH, UPPER_ARM
from ..maths import Array
from ..maths.products import matrix_product
from ..maths.rotations import vee
from ..world.options import tick_of
from .contact_forces import solve_forces
from .dynamics import DOFS, DRIVEN, FREE, KNEES, MOTIONS, OWNERS, SOLES, Snapshot
from .gains import Gains
from .springs import Spring
from .tasks import AttitudeTask, JacobianTask, PointTask, Posture, Slide, Support, Task

_IDENTITY, _ZEROS, _ONES = np.eye(2 * DOFS), np.zeros(DOFS), np.ones(3)
_NO_EDGES = np.empty((DOFS, 0)), np.empty(0)
_AXES = {int(axis): index for index, axis in enumerate(FREE)}
_PASSES = 3
_SLACK = 1e-9  # keeps the constraints' matrix definite when they conflict


class _Layout:
    """Tables and buffers for one list of tasks. Rows are those of the points, then the attitudes, then the joints."""

    def __init__(
        self, points: tuple[tuple[int, ...], ...], aimed: tuple[int, ...], springs: Array, weights: Array
    ) -> None:
        count, turns = len(points) + len(aimed), COUNT + len(aimed)
        self.children, self.bases = np.array([*range(COUNT), *aimed]), np.full(turns, COUNT)  # COUNT is the world
        self.bases[1:COUNT] = PARENTS[1:]
        self.relative = np.eye(COUNT + 1)[self.children, :COUNT] - np.eye(COUNT + 1)[self.bases, :COUNT]
        stiff = [0] * COUNT + [int(segment in FOOT) for segment in aimed]
        self.springs = [tuple(each) for each in springs[stiff].transpose(1, 2, 0)[..., None].repeat(3, axis=3)]
        self.targets = np.empty((turns, 3, 3)), np.empty((turns, 3)), np.empty((turns, 3))
        self.turned = np.array([*range(3 * COUNT, 3 * turns), *FREE])
        self.chosen = np.zeros((count, MOTIONS))  # one product with it picks every task's motion
        self.chosen[range(len(points), count), aimed] = 1
        self.shares = np.array([row * MOTIONS + COUNT + each for row, own in enumerate(points) for each in own], int)
        self.rows = np.zeros((3 * count + len(FREE), DOFS + 1))  # times (q̈, −1), each should be zero
        self.rows[3 * count :, 3:DOFS] = np.eye(len(FREE))
        self.weights = np.concatenate([np.zeros(3 * count), weights])


class WholeBody:
    """Task-space inverse dynamics, as one weighted least squares (de Lasa 2010, Feng 2015).

        minimise    Σ w²·|J·q̈ + J̇·q̇ − a|² + Σ λ²/ease    over q̈ and λ ≥ 0
        subject to  the pelvis's six rows of M·q̈ + h = τ + Eλ, in which τ is zero

    λ are the forces along the edges E of each support's friction pyramids, and a slide has one such edge. The other
    rows then give the torques τ. A joint at its torque limit, or a knee about to lock, adds a constraint of the same
    form, and it is solved again.
    """

    def __init__(self, model: Model, gains: Gains, friction: float, emphasis: Array | None = None) -> None:
        """`emphasis` (14, 3) are factors on the posture's weight about each joint's own axes."""
        body = model.body
        self._gains, self._limits, self._size, self._mass = gains, model.torque_limits, body.size, body.mass
        joint, foot, self._stops = (
            Spring.critical(stiffness / body.size).by_hold(tick_of(body))
            for stiffness in (gains.posture_stiffness, gains.foot_stiffness, gains.stop_stiffness)
        )
        posture = np.full(COUNT, gains.upper_body_weight)
        posture[list(THIGH + FOOT)], posture[list(SHIN)] = gains.leg_weight, gains.knee_weight
        posture[PELVIS], posture[list(UPPER_ARM + FOREARM)] = gains.pelvis_weight, gains.arm_weight
        self._rigid = list(body.rigid)
        posture[self._rigid] = gains.rigid_weight
        # Angular accelerations grow as a body shrinks, and linear ones do not.
        self._springs, self._posture = np.array([joint, foot]), posture[OWNERS] * body.size
        if emphasis is not None:
            self._posture *= emphasis.take(FREE)
        grip, wide = friction * gains.grip, (1 + gains.sole_width) / 2
        self._pyramid = body.mass * np.array([(x, y, 1) for x in (grip, -grip) for y in (grip, -grip)])
        self._twisting = gains.torsion_weight * self._pyramid / body.mass / body.size / body.footprint[0]
        self._corners = {foot: sole.corners for foot, sole in zip(FOOT, body.soles, strict=True)}
        self._inset = np.kron(np.eye(2), [[wide, 1 - wide], [1 - wide, wide]])  # a sole is pressed a little way in
        self._layouts: dict[object, _Layout] = {}
        self._footprints: dict[object, tuple[Array, Array]] = {}
        self._directions: tuple[object, Sequence[Support], Array] = None, (), _ZEROS  # the supports keep the ids alive
        self._frames, self._active = np.tile(np.eye(3), (COUNT + 1, 1, 1)), np.ones(0, dtype=bool)

    def torques(
        self,
        now: Snapshot,
        posture: Posture,
        tasks: Sequence[Task],
        supports: Sequence[Support],
        strength: Array | float,
        two_ticks: bool = False,
        slides: Sequence[Slide] = (),
    ) -> Array:
        """Torques (14, 3), each in its segment's frame and within its limit. For `two_ticks`, springs are softer."""
        kinds: dict[type, list[Any]] = {PointTask: [], AttitudeTask: [], JacobianTask: []}
        for task in tasks:
            kinds[type(task)].append(task)
        points, aims, others = kinds.values()
        key = tuple([task.points for task in points]), tuple([task.segment for task in aims])
        if (layout := self._layouts.get(key)) is None:
            layout = self._layouts[key] = _Layout(*key, self._springs, self._posture)
        rotations, velocities, accelerations = layout.targets
        rotations[:COUNT], velocities[:COUNT], accelerations[:COUNT] = [each[:COUNT] for each in posture]
        if rigid := self._rigid:
            rotations[rigid], velocities[rigid], accelerations[rigid] = np.eye(3), 0, 0
        for row, aim in enumerate(aims, COUNT):
            _, rotations[row], velocities[row], accelerations[row], _ = aim
        self._frames[:COUNT] = now.rotations
        own = self._frames.take(layout.children, 0).transpose(0, 2, 1)
        inverse = own @ self._frames.take(layout.bases, 0)
        rates = (own @ layout.relative.dot(now.angular_velocities)[:, :, None])[:, :, 0]
        stiffness, damping = layout.springs[two_ticks]
        turns = accelerations + stiffness * vee(inverse @ rotations) + damping * (velocities - rates)

        weighted = self._weighted_rows(now, layout, points, aims, turns)
        if others:
            rows = [np.reshape(weight, (-1, 1)) * np.column_stack([matrix, aim]) for matrix, aim, weight in others]
            weighted = np.vstack([weighted, *rows])
        normal = matrix_product(weighted.T, weighted)
        factor, free, _ = dposv(normal[:DOFS, :DOFS], normal[DOFS, :DOFS])
        floors = [self._knee_floor(inverse[shin], rates.item(shin, 1), self._stops[two_ticks]) for shin in SHIN]
        edges, ease = self._edges(now, supports) if supports else _NO_EDGES
        if slides:
            forces = np.zeros((len(edges), len(slides)))
            forces[:DOFS] = self._mass * np.transpose(slides)[:, 0]
            edges, ease = np.hstack((edges, forces)), np.append(ease, [self._gains.force_weight**-2] * len(slides))
        if len(self._active) != len(ease):
            self._active = np.ones(len(ease), dtype=bool)
        return self._constrain(now, factor, free, edges, ease, floors, self._limits * strength)

    def _weighted_rows(
        self, now: Snapshot, layout: _Layout, points: list[PointTask], aims: list[AttitudeTask], turns: Array
    ) -> Array:
        """Each is a Jacobian, and then the acceleration that is wanted of it."""
        rows, count, size = layout.rows, 3 * len(layout.chosen), self._size
        layout.chosen.put(layout.shares, [share for task in points for share in task.shares])
        matrix_product(layout.chosen, now.motions.reshape(MOTIONS, -1), rows[:count].reshape(-1, 3 * DOFS + 3))
        rows[count:, DOFS], wanted = 0.0, rows[:, DOFS]
        moves = [each for task in points for each in task.acceleration]
        np.subtract(np.concatenate((moves, turns.take(layout.turned))), wanted, out=wanted)
        weights = [each for task in points for each in task.weights]
        layout.weights[:count] = weights + [size * each for task in aims for each in task.weights]
        return rows * layout.weights[:, None]

    def _edges(self, now: Snapshot, supports: Sequence[Support]) -> tuple[Array, Array]:
        """The generalised force (DOFS, edges) along each edge of each point's friction pyramid, and how cheap it is.

        One more row for each support is its twist on the surface, which should be small.
        """
        down = tuple([(each.segment, each.active, each.points is None) for each in supports])
        if down not in self._footprints:
            self._footprints[down] = self._footprint(supports)
        twists, usable = self._footprints[down]
        surfaces = [(id(each.surface), len(each.active), each.points is None) for each in supports]
        if surfaces != self._directions[0]:
            self._directions = surfaces, supports, self._pyramids(supports)
        motions = [
            now.motions[SOLES[each.segment]] if each.points is None else now.motions_at(each.segment, each.points)
            for each in supports
        ]
        edges = matrix_product(np.concatenate(motions).reshape(-1, DOFS + 1).T, self._directions[2])
        return np.concatenate((edges[:DOFS], twists)), np.dot([each.load for each in supports], usable)

    def _pyramids(self, supports: Sequence[Support]) -> Array:
        """The forces (3 × points, edges) on the points, for each edge."""
        ends = [0, *itertools.accumulate(len(each.active) for each in supports)]
        forces = np.zeros((ends[-1], 3, ends[-1], 4))
        for each, first, last in zip(supports, ends, ends[1:], strict=False):
            spread = self._inset if each.points is None else np.eye(last - first)
            forces[first:last, :, first:last] = spread[:, None, :, None] * each.surface.dot(self._pyramid.T)[:, None]
        return forces.reshape(3 * ends[-1], 4 * ends[-1])

    def _footprint(self, supports: Sequence[Support]) -> tuple[Array, Array]:
        """For each support and edge: a sole's moment about its normal, and the ease for each share of the weight."""
        own = np.eye(len(supports)).repeat([4 * len(each.active) for each in supports], axis=1)
        twists = [np.empty(0)]
        for each in supports:
            corners = self._corners[each.segment] if each.points is None else np.zeros((len(each.active), 3))
            arms = corners - (corners[list(each.active)].mean(axis=0) if any(each.active) else 0)
            twists.append(np.cross(arms[:, None], self._twisting)[..., 2].ravel())
        active = np.repeat([down for each in supports for down in each.active], 4)
        return own * np.concatenate(twists), own * active / self._gains.force_weight**2

    def _knee_floor(self, inverse: Array, rate: float, stop: Spring) -> float:
        """The least acceleration that still lets a knee stop short of straight."""
        angle = math.atan2(inverse.item(2, 0), inverse.item(0, 0)) - self._gains.straightest_knee
        return -stop.stiffness * angle - stop.damping * rate

    def _constrain(
        self, now: Snapshot, factor: Array, free: Array, edges: Array, ease: Array, floors: list[float], limits: Array
    ) -> Array:
        mass, bias, soft = now.mass_matrix, now.bias, len(edges) - DOFS
        # Each constraint is rows · q̈ + offsets = pushes · forces. The soft ones come first, and have only pushes.
        rows, offsets, pushes = mass[:6], bias[:6], np.concatenate((edges[DOFS:], edges[:6]))
        held: set[int] = set()
        torques = np.zeros((COUNT, 3))
        for _ in range(_PASSES):
            response = dpotrs(factor, rows.T)[0]
            compliance = _IDENTITY[: len(pushes), : len(pushes)].copy()
            compliance[soft:, soft:] = rows.dot(response)
            if held:
                compliance += _SLACK * np.diag(compliance.diagonal())
            wanted = np.concatenate((_ZEROS[:soft], rows.dot(free) + offsets))
            forces, multipliers, self._active = solve_forces(compliance, pushes, ease, wanted, self._active)
            accelerations = free - response.dot(multipliers[soft:])
            torques.put(DRIVEN, (mass.dot(accelerations) + bias - edges[:DOFS].dot(forces))[6:])
            sizes = np.sqrt(np.square(torques).dot(_ONES))
            axes = []
            for segment in (sizes > limits).nonzero()[0].tolist():
                # Only the hardest-working axis is given up, so that a spent ankle still holds its foot's heading.
                hardest = _AXES[3 * segment + int(np.abs(torques[segment]).argmax())]
                torques[segment] *= limits[segment] / sizes[segment]
                if hardest not in held:
                    axes.append(hardest)
            held.update(axes)
            locking = [s for s in (0, 1) if KNEES[s] - 3 not in held and accelerations.item(KNEES[s]) < floors[s]]
            if not axes and not locking:
                break
            held.update(KNEES[side] - 3 for side in locking)
            speeds = [3 + axis for axis in axes]
            rows = np.concatenate([rows, mass[speeds], _IDENTITY[[KNEES[side] for side in locking], :DOFS]])
            spent = bias[speeds] - torques.take(FREE[axes])
            offsets = np.concatenate([offsets, spent, [-floors[side] for side in locking]])
            pushes = np.concatenate([pushes, edges[speeds], np.zeros((len(locking), len(ease)))])
        return torques
