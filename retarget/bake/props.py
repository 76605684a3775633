"""Bake a simulated object, such as a thrown ball, to a new action. Its own action is kept, and is read again."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import bpy
import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.spatial.transform import Rotation, Slerp

from ...physics.maths import Array
from ...physics.maths.transforms import compose, invert, split
from ..blender import actions
from ..blender.installing import install, unbake
from ..blender.keys import Curves, write_action
from ..blender.objects import viewed
from ..blender.provenance import Origin, Provenance, active_action, recall, remember
from ..blender.values import get_values, set_values
from .playback import frame_times
from .root_motion import object_curves

ANIMATED = ("rigid_body.kinematic", 0)


@contextmanager
def unbaked(prop: Any) -> Iterator[None]:
    """The object as the user made it, for a while."""
    with ExitStack() as undo:
        if provenance := recall(baked := active_action(prop)):
            undo.callback(set_values, prop, get_values(prop, provenance.covered))
            undo.callback(actions.assign, prop, baked, prop.animation_data.action_slot if actions.SLOTTED else None)
            unbake(prop)
        yield


def bake_prop(prop: Any, poses: Array, interval: float, scale: float, fps: float) -> tuple[Any, list[str]]:
    """`poses` (n, 7) are a take's, and `scale` is its metres in a scene unit. Returns the action and any warnings."""
    unbake(prop)
    own, times, moments = active_action(prop), np.arange(len(poses)) * interval, frame_times(len(poses), interval, fps)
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
        covered = get_values(prop, switches)
        set_values(prop, switches)
    parents = _parent_frames(prop, len(moments))
    bases = invert(parents) @ compose(turns * size, places)
    curves: Curves = object_curves(prop, invert(np.array(prop.matrix_basis)) @ bases)
    covered |= get_values(prop, curves)
    curves |= {address: np.array([value]) for address, value in switches.items()}

    frames = bpy.context.scene.frame_start + np.arange(len(moments), dtype=float)
    kept = [each for each in actions.curves_of(prop, own) if not each.data_path.startswith("delta_")] if own else []
    action = write_action(f"{prop.name} Surefoot", prop, frames, curves, kept)
    warnings += install(prop, action)
    remember(action, Provenance(Origin(own), covered))
    return action, warnings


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
