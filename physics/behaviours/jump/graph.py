"""A jump as a pose control graph, after Xiao: states, poses and transitions."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import Enum

import numpy as np
from scipy.spatial.transform import Rotation

from ....errors import SettingError
from ...body.joints import heading_of, local_rotations, world_rotations
from ...body.segments import ABDOMEN, CHEST, COUNT, FOOT, FOREARM, HEAD, OUTWARD, PELVIS, SHIN, THIGH, UPPER_ARM
from ...maths import Array
from ...maths.rotations import about, from_vectors

STAND, DIP, THRUST, FLIGHT, LAND, RECOVER = range(6)
_UNEVEN = 0.09  # by which the left arm swings further, and the right less far: nobody's are mirror images


class Until(Enum):
    """What ends a state."""

    TIME = "its time is up"
    LIFT_OFF = "the feet leave the ground"
    TOUCHDOWN = "a foot touches the ground"


@dataclass(frozen=True)
class GraphState:
    name: str
    pose: Array  # (14, 3) rotation vectors, each segment against its parent; the pelvis against the heading
    seconds: float  # for the standard body. With balance, gravity and the request decide all but the stand's
    until: Until
    then: int  # the state that follows
    own: bool = False  # whether the pose is the user's, and so is not scaled to the size of the jump


Graph = tuple[GraphState, ...]


def _pose(trunk: float, knee: float, heel: float, shin: float, arm: float, elbow: float, spread: float) -> Array:
    """From degrees: the forward lean of trunk and shin, the bend of knee and elbow, and the arm's swing forward."""
    pose, pelvis = np.zeros((COUNT, 3)), 0.7 * trunk
    pose[[PELVIS, ABDOMEN, CHEST, HEAD], 1] = pelvis, 0.25 * trunk, 0.15 * trunk, -0.55 * trunk
    for side, outward in enumerate(OUTWARD):
        pose[[THIGH[side], SHIN[side], FOOT[side]], 1] = shin - knee - pelvis, knee, heel - shin
        pose[FOREARM[side], 1] = -elbow * (1 - 2 * _UNEVEN * outward)
        swing = -arm * (1 + _UNEVEN * outward), outward * spread * (1 - _UNEVEN * outward)
        pose[UPPER_ARM[side]] = Rotation.from_euler("YX", swing, degrees=True).as_rotvec(True)
    return np.radians(pose)


# Each pose is the one that its state leads to; the flight's is at the top.
STANDING_JUMP: Graph = (
    GraphState("stand", _pose(2, 11, 0, 8, 2, 14, 9), 0.45, Until.TIME, DIP),
    GraphState("dip", _pose(44, 95, 0, 36, -42, 14, 20), 0.45, Until.TIME, THRUST),
    GraphState("thrust", _pose(6, 12, 40, 8, 105, 48, 20), 0.28, Until.LIFT_OFF, FLIGHT),
    GraphState("flight", _pose(6, 16, 38, 10, 92, 45, 22), 0.4, Until.TOUCHDOWN, LAND),
    GraphState("land", _pose(34, 85, 0, 33, 52, 42, 18), 0.28, Until.TIME, RECOVER),
    GraphState("recover", _pose(2, 11, 0, 8, 2, 14, 9), 0.8, Until.TIME, STAND),
)
STATES = tuple(state.name for state in STANDING_JUMP)


def with_poses(graph: Graph, poses: Mapping[str, Array]) -> Graph:
    """The graph with the user's poses (14, 3, 3, segment to world, facing any way) in the states that are named."""
    if unknown := sorted(set(poses) - set(STATES)):
        raise SettingError(f"A jump has no state called '{unknown[0]}'. Its states are {', '.join(STATES)}.")
    poses = {"recover": poses["stand"], **poses} if "stand" in poses else poses
    return tuple(
        replace(state, pose=pose_of(poses[state.name]), own=True) if state.name in poses else state for state in graph
    )


def pose_of(rotations: Array, heading: float | None = None) -> Array:
    """A state's pose, from world rotations (14, 3, 3)."""
    facing = about(2, -(heading_of(rotations) if heading is None else heading))
    pose: Array = Rotation.from_matrix(local_rotations(facing @ rotations)).as_rotvec()
    return pose


def rotations_of(graph: Graph) -> Array:
    """World rotations (states, 14, 3, 3), facing +X."""
    return world_rotations(from_vectors(np.array([state.pose for state in graph])))


def poses_along(graph: Graph) -> Array:
    """World rotations (n, 14, 3, 3) on the way from each pose to the next, with the arms both on time and ahead."""
    poses, shares = np.array([state.pose for state in graph]), np.linspace(0, 1, 6)[:, None, None, None]
    between = poses + shares * (poses[[state.then for state in graph]] - poses)
    swinging, arms = np.tile(poses[DIP], (len(shares), 1, 1)), list(UPPER_ARM + FOREARM)
    swinging[:, arms] = between[:, DIP][:, arms]
    return world_rotations(from_vectors(np.concatenate([between.reshape(-1, COUNT, 3), swinging])))
