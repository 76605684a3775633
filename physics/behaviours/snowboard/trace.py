"""What the board and the snow did, tick by tick, and the figures that follow from it."""

import math
from dataclasses import dataclass

import numpy as np

from ...maths import Array, stable
from ...maths.rotations import apply, from_quaternions
from ...motion.report import FlightReport, Report
from ...world.ground import Ground
from .board import Board
from .steering import Move
from .surface import tangent_planes

PASSED = 1.0  # m from the board's middle to a gate, for the standard body
_HOP = 0.15  # s in the air, under which it is no flight
_WIND_UP = 0.4  # s before a flight, from which its spin is counted
_LANDING = 0.3  # m to either side, over which the tilt of a landing is measured
_ON_EDGE = np.radians(5)


@dataclass(frozen=True)
class Trace:
    """One row for each sample of the take, in the world's axes and the character's metres."""

    poses: Array  # (n, 7) the board's origin, and its orientation as x, y, z, w
    velocities: Array  # (n, 3) of that origin
    normals: Array  # (n, 3) of the snow
    arms: Array  # (n, 4, 3) from the origin to each corner
    forces: Array  # (n, 4, 3) N along the snow at each corner, until the next sample
    loads: Array  # (n, 4) N that held each corner up
    centres: Array  # (n, 3) the rider's centre of mass
    centre_velocities: Array  # (n, 3)
    ankles: Array  # (n, 2, 3) in the board's frame
    rolls: Array  # (n,) the edge angle, positive on the left edge
    gates: Array  # (n,) the index of the gate that is ridden to, or −1
    balanced: Array  # (n,)
    moves: Array  # (n,) the value of the Move
    # (n, 4, 3) Friction in the simulator's own contacts is known only for the end of a step. Then this is each corner's
    # velocity at that instant, times the step. Otherwise it is NaN.
    slides: Array

    @property
    def rotations(self) -> Array:
        return from_quaternions(self.poses[:, 3:])

    @property
    def work(self) -> Array:
        """(n − 1,) J that the snow did in each step, over the way that each corner really went."""
        rotations = self.rotations
        own = self.arms[:-1] @ rotations[:-1]
        moved = np.diff(self.poses[:, None, :3], axis=0) + own @ rotations[1:].swapaxes(1, 2) - self.arms[:-1]
        moved = np.where(np.isnan(self.slides[:-1]), moved, self.slides[:-1])
        return (self.forces[:-1] * moved).sum(axis=(1, 2))

    @property
    def slips(self) -> Array:
        """(n,) rad between the board's length and its travel, whichever end leads."""
        noses = self.rotations[:, :, 0]
        across = (np.cross(noses, self.velocities) * self.normals).sum(axis=1)
        return np.abs(stable.arctan2(across, np.abs((noses * self.velocities).sum(axis=1))))

    def nearest(self, gate: Array, end: int | None = None) -> tuple[int, float]:
        """The sample before `end` at which the board came nearest to a gate (2,), seen from above, and how near."""
        distances = np.linalg.norm(self.poses[:end, :2] - gate, axis=1)
        return int(distances.argmin()), float(distances.min())


def flights(trace: Trace, ground: Ground, interval: float, end: int) -> list[FlightReport]:
    """Each time that the snow bore nothing, up to the sample `end`."""
    clear = np.diff(np.concatenate([[0], ~trace.loads[:end].any(axis=1), [0]]))
    rotations, found = trace.rotations, list[FlightReport]()
    for first, last in zip(np.flatnonzero(clear > 0).tolist(), np.flatnonzero(clear < 0).tolist(), strict=True):
        if (last - first) * interval < _HOP or last == len(rotations):
            continue
        place, before = trace.poses[last, :3], slice(max(first - round(_WIND_UP / interval), 0), last)
        normal = np.nan_to_num(tangent_planes(ground, place[None, :2], place[2], _LANDING)[1][0])
        noses, travel = rotations[before, :, 0], trace.centre_velocities[before]
        yaws = np.unwrap(stable.angle((noses[:, :2] @ (1, 1j)) / (travel[:, :2] @ (1, 1j) + 1e-9)))
        left = np.cross(normal, travel[-1])
        slip = math.atan2(abs(noses[-1] @ left), abs(noses[-1] @ np.cross(left, normal)))
        found.append(
            {
                "time": first * interval,
                "seconds": (last - first) * interval,
                "spin": math.degrees(yaws[-1] - math.pi * round(yaws[0] / math.pi)),
                "landing_angle": math.degrees(math.acos(min(rotations[last - 1, :, 2] @ normal, 1))),
                "landing_slip": math.degrees(slip),
            }
        )
    return found


def figures(trace: Trace, board: Board, gates: Array, interval: float, size: float, end: int) -> Report:
    """For the report. Averages are from the first gate to the last; `end` is the sample of a fall, or the count."""
    passes = [trace.nearest(gate, end) for gate in gates]
    speeds, moves = np.linalg.norm(trace.velocities, axis=1), trace.moves[:end]
    braking = np.flatnonzero((moves == Move.BRAKE.value) | (moves == Move.REST.value))
    brake = int(braking[0]) if len(braking) else end
    first = min(passes[0][0] if passes else 0, max(brake - 1, 0))
    course = slice(first, max(brake, first + 1))
    edges = np.sign(trace.rolls[:end][np.abs(trace.rolls[:end]) > _ON_EDGE])
    stopped = end == len(speeds) and moves[-1] == Move.REST.value
    return {
        "speed": float(speeds[course].mean()),
        "top_speed": float(speeds[:end].max()),
        "gates": [
            {"time": at * interval, "distance": gap, "passed": gap <= PASSED * max(size, 1)} for at, gap in passes
        ],
        "slip_angle": float(np.degrees(np.median(trace.slips[course]))),
        "edge_angle": float(np.degrees(np.abs(trace.rolls[: max(end, 1)]).max())),
        "edge_changes": int(np.count_nonzero(np.diff(edges))),
        "air_time": float(np.count_nonzero(moves == Move.AIR.value) * interval),
        "stopped": bool(stopped),
        "braking_speed": float(speeds[brake]) if len(braking) else None,
        "braking_distance": float(speeds[brake:].sum() * interval) if stopped else None,
        "binding_slip": float(np.linalg.norm(trace.ankles - trace.ankles[0], axis=2).max()),
        "most_snow_work": float(trace.work.max(initial=0.0)),
        "board_length": board.length,
        "board_mass": board.mass,
    }


def planes(trace: Trace) -> Array:
    """(n, 4) the snow under the board: normal · point = the fourth number."""
    lowest = apply(trace.poses[:, None, :3] + trace.arms, trace.normals).min(axis=1)
    return np.column_stack([trace.normals, lowest])
