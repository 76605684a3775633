"""Bake without physics: a take that simply plays the character's own cycle while it travels and turns."""

import bpy
import numpy as np
from scipy.spatial.transform import Rotation

import surefoot
from surefoot.physics.body.segments import FOOT
from surefoot.physics.maths.transforms import Z, turn
from surefoot.physics.motion.take import Take
from surefoot.retarget.bake.bake import bake
from surefoot.retarget.blender.actions import curves_of
from surefoot.retarget.blender.provenance import Origin
from surefoot.retarget.measure.walks import resolve
from surefoot.runtime.background import complete
from surefoot.shots.characters import read_walking_steps


def empty_scene(fps=24):
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.context.scene.render.fps = fps


def read(rig, cycle=None, frames=None, source=None, source_fps=None, **options):
    return complete(read_walking_steps(rig, resolve(rig, Origin(cycle, frames, source, source_fps)), **options))


def puppet_take(character, seconds=1.5, turning=0.3, speed=1.0):
    body, cycle, start = character.body, character.cycle, character.placement
    samples = len(cycle.root)
    interval = cycle.period / samples
    steps = np.arange(int(seconds / interval) + 2)
    heading = turn(Z, start.heading + turning * steps * interval)
    lowest = (body.joints(cycle.root, cycle.rotations)[:, FOOT, 2] - [sole.depth for sole in body.soles]).min()
    root = (heading @ cycle.root[steps % samples, :, None])[..., 0] + start.position - Z * lowest
    root += (np.cumsum(heading[:, :, 0], axis=0) - heading[0, :, 0]) * speed * interval
    rotations = heading[:, None] @ cycle.rotations[steps % samples]
    orientations = Rotation.from_matrix(rotations.reshape(-1, 3, 3)).as_quat().reshape(len(steps), -1, 4)
    floors = np.tile([0, 0, 1, start.position[2]], (len(steps), 2, 1))
    headings = start.heading + turning * steps * interval
    return Take(interval, root, orientations, steps / samples, floors, np.zeros((len(steps), 3)), headings=headings)


def puppet(rig, root_motion="AUTO", seconds=1.5, turning=0.3, speed=1.0, **options):
    character = read(rig, **options)
    return bake(character, puppet_take(character, seconds, turning, speed), "Walk", root_motion)


def evaluated(rig, names, count):
    """(frames, bones, 4, 4) in the world, as the user's own scene plays them."""
    scene, poses = bpy.context.scene, []
    for frame in range(count):
        scene.frame_set(scene.frame_start + frame)
        poses.append([np.array(rig.matrix_world @ rig.pose.bones[name].matrix) for name in names])
    return np.array(poses)


def miss(rig, baked):
    """The furthest that any bone is from its simulated joint, in scene units."""
    joints = np.stack(list(baked.joints.values()), axis=1)
    return np.linalg.norm(evaluated(rig, baked.joints, len(joints))[..., :3, 3] - joints, axis=-1).max()


def keys_of(rig, action):
    return {
        (curve.data_path, curve.array_index): [tuple(key.co) for key in curve.keyframe_points]
        for curve in curves_of(rig, action)
    }


def scene_state():
    """All that a refusal, or a read, must leave alone."""
    scene = bpy.context.scene
    bpy.context.view_layer.update()
    state = [scene.frame_current, scene.frame_subframe, scene.render.fps, bpy.context.mode, bpy.context.object]
    state += [[each.name for each in blocks] for blocks in (bpy.data.scenes, bpy.data.objects, bpy.data.actions)]
    for each in scene.objects:
        state += [each.select_get(), each.hide_viewport, each.users, np.array(each.matrix_basis).tolist()]
        if data := each.animation_data:
            state += [data.action, getattr(data, "action_slot", None), data.use_nla, data.use_tweak_mode]
        if each.pose:
            state += [np.array(bone.matrix_basis).tolist() for bone in each.pose.bones]
    return state


def enabled_mannequin():
    """For a fixture: the mannequin, active in an empty file, with the add-on enabled."""
    empty_scene()
    surefoot.register()
    bpy.ops.surefoot.add_mannequin()
    yield bpy.context.active_object
    surefoot.unregister()


def overridden(linked):
    """A library override of it, in the scene. From 5.3, Blender overrides only an object that the file uses."""
    objects = bpy.context.scene.collection.objects
    objects.link(linked)
    own = linked.override_create()
    objects.unlink(linked)
    objects.link(own)
    return own
