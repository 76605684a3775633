"""Bake a simulated object, such as a thrown ball, to a new action. Its own action is kept, and is read again."""

from contextlib import ExitStack
from typing import Any

import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.spatial.transform import Rotation, Slerp

from ...host import bpy
from ...physics.maths import Array
from ...physics.maths.transforms import compose, invert, split
from ..blender import actions
from ..blender.actions import Curves
from ..blender.clock import first_frame, key_frames, scene_fps, starting_at
from ..blender.keys import write_action
from ..blender.lending import give_back, lend
from ..blender.objects import viewed
from ..blender.provenance import Origin, Provenance, active_action, remember
from .playback import frame_times
from .root_motion import object_curves

ANIMATED = ("rigid_body.kinematic", 0)
CUT, STILL = 5, 0.005  # times the travel of the ticks on either side; m in a tick that count as none


def bake_prop(prop: Any, rig: Any, poses: Array, interval: float, scale: float, lead: int = 0) -> tuple[Any, list[str]]:
    """`poses` (n, 7) are a take's, and `scale` is its metres in a scene unit. Returns the action and any warnings.

    On the `lead` frames before the take, it keeps its own motion.
    """
    give_back(prop)
    fps = scene_fps()
    own, times, moments = active_action(prop), np.arange(len(poses)) * interval, frame_times(len(poses), interval, fps)
    moments = _clear_of_cuts(moments, times, poses[:, :3])
    turns = Slerp(times, Rotation.from_quat(poses[:, 3:]))(np.minimum(moments, times[-1])).as_matrix()
    places = make_interp_spline(times, poses[:, :3], k=1)(moments) / scale

    # Constraints, or Blender's own simulation, would override the keys.
    switches = {(each.path_from_id("enabled"), 0): 0.0 for each in prop.constraints}
    warnings = []
    if prop.rigid_body and prop.rigid_body.type == "ACTIVE":
        switches[ANIMATED] = 1.0
        warnings.append(f"The bake of '{prop.name}' ticks Animated on its rigid body, so that its keys play.")
    if prop.constraints:
        warnings.append(f"The bake of '{prop.name}' switches its constraints off, so that its keys play.")
    with viewed(prop) as view:
        size = split(np.array(view.at(0).matrix_world))[1]
        before = np.array([np.array(view.at(frame).matrix_world) for frame in range(-lead, 0)]).reshape(-1, 4, 4)
    with starting_at(first_frame() - lead):
        parents, frames = _parent_frames(prop, lead + len(moments)), key_frames(lead + len(moments))
    bases = invert(parents) @ np.concatenate([before, compose(turns * size, places)])
    curves: Curves = object_curves(prop, invert(np.array(prop.matrix_basis)) @ bases)
    curves |= {address: np.array([value]) for address, value in switches.items()}

    kept = [each for each in actions.curves_of(prop, own) if not each.data_path.startswith("delta_")] if own else []
    action = write_action(f"{prop.name} Surefoot", prop, frames, curves, kept)
    remember(action, Provenance(Origin(own), rig=rig))
    return action, warnings + lend(prop, action)


def _clear_of_cuts(moments: Array, times: Array, places: Array) -> Array:
    """A moment within the tick in which the object cuts to a new place shows it there, and not on the way."""
    steps = np.pad(np.linalg.norm(np.diff(places, axis=0), axis=1), 1)
    cuts = np.append(False, steps[1:-1] > CUT * (np.maximum(steps[:-2], steps[2:]) + STILL))
    after = times.searchsorted(moments - 1e-9).clip(max=len(times) - 1)
    return np.where(cuts[after], times[after], moments)


def _parent_frames(prop: Any, count: int) -> Array:
    """(count, 4, 4) or one row: the space in which the object's own location and rotation count."""
    if prop.parent is None:
        return np.eye(4)[None]
    with ExitStack() as undo:
        # A bare child of the same parent has none of the object's own keys and constraints.
        probe = bpy.data.objects.new("Surefoot", None)
        undo.callback(bpy.data.objects.remove, probe)
        for name in ("parent", "parent_type", "parent_bone", "parent_vertices", "matrix_parent_inverse"):
            setattr(probe, name, getattr(prop, name))
        track = undo.enter_context(viewed(probe)).track(count)
    return track[np.minimum(np.arange(count), len(track) - 1)]
