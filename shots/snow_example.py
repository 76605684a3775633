"""`api.three_turns`: a run keyed as a few poses on any rig, to ride as it is or to edit."""

from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from .. import arguments as check
from ..physics.behaviours.snowboard.board import Board
from ..physics.behaviours.snowboard.stance import Carriage, RidingStance
from ..physics.maths.rotations import about
from ..physics.motion.take import Take
from ..retarget.bake.bake import fit
from ..retarget.blender import actions
from ..retarget.blender.clock import key_frames, scene_fps, stretch
from ..retarget.blender.provenance import KEY
from ..runtime.background import complete
from .characters import read_standing
from .snowboard import STANCES

# Seconds for the standard body, then in degrees: the lean to the left, the knees, and where the head looks.
POSES = (
    (0.0, 0, 40, 0),
    (2.6, 0, 60, 0),
    (3.4, 22, 58, 25),
    (4.0, 24, 58, 10),
    (4.7, 0, 76, -25),
    (5.4, -32, 56, -35),
    (6.4, -32, 56, -10),
    (7.2, 0, 76, 25),
    (7.9, 32, 56, 35),
    (8.8, 32, 56, 10),
)


def three_turns(rig: Any, *, stance: str = "REGULAR", stature: float | None = None) -> Any:
    """A new action for `snowboard(poses=)`, made for a slope of 15°. The rig keeps the action that it has."""
    check.require_editable(rig)
    goofy = check.choice("stance", stance, STANCES) == "GOOFY"
    character, fps = read_standing(rig, stature, None), scene_fps()
    board = Board.under(character.body, goofy)
    standing, (times, *angles) = RidingStance(character.body, board), np.array(POSES).T
    roots, poses = [], []
    for lean, knees, look in np.radians(angles).T:
        root, pose = standing.solve(Carriage(knees, lean=lean * board.toes, look=look))
        frame = about(2, character.placement.heading - board.toes * np.pi / 2) @ about(0, -lean)
        roots.append(character.placement.position + frame @ root)
        poses.append(Rotation.from_matrix(frame @ pose).as_quat())
    count = len(times)
    floors = np.tile([0, 0, 1, character.placement.position[2] - character.body.leg], (count, 2, 1))
    take = Take(1 / fps, np.array(roots), np.array(poses), np.zeros(count), floors, np.zeros((count, 3)))

    # One pose is baked to each frame, and the keys are then spread out in time.
    action = complete(fit(character, take, "Three Turns", "HIPS")).action
    frames = key_frames(1) + np.round(times * character.body.size**0.5 * fps) * stretch()
    for curve in actions.curves_of(rig, action):
        if not curve.data_path.startswith(actions.SETTINGS):
            for key, frame in zip(curve.keyframe_points, frames, strict=False):
                key.co.x, key.interpolation = frame, "BEZIER"
                key.handle_left_type = key.handle_right_type = "AUTO_CLAMPED"
            curve.update()
    action.use_frame_range, action.use_fake_user = False, True
    del action[KEY]
    return action
