"""What a page's snippets suppose that the reader has in their scene. Each function returns the names it defines."""

import os

import bpy
import numpy as np
import sets


def bones(rig):
    rig.data.bones["foot.L"].name = "Foot.L"
    bpy.ops.wm.save_as_mainfile(filepath=os.path.abspath("shot.blend"))
    return {"other_rig": rig.copy()}


def jump(rig):
    sets.box((0, -0.8, 0.1), (1.0, 0.7, 0.2), "Crate")
    return {}


def paths(rig):
    sets.curve([(0, 0), (0, -2), (1, -4)], "BEZIER")
    sets.land(lambda x, y: 0.1 * np.sin(y) + 0 * x, np.arange(-3, 4.0), np.arange(-7, 3, 0.25)).name = "Hill"
    sets.link("Door", location=(0, -3.5, 0))
    sets.box((0, -1.75, 0.4), (0.5, 0.5, 0.8), "Table")
    return {}


def single_leg(rig):
    two_bones = sets.link("Leg", bpy.data.armatures.new("Leg"))
    bpy.context.view_layer.objects.active = two_bones
    bpy.ops.object.mode_set(mode="EDIT")
    thigh, shank = map(two_bones.data.edit_bones.new, ("Thigh", "Shank"))
    thigh.head, thigh.tail, shank.head, shank.tail = (0, 0, 0.9), (0, 0, 0.45), (0, 0, 0.45), (0, 0, 0)
    shank.parent = thigh
    bpy.ops.object.mode_set(mode="OBJECT")
    return {"two_bones": two_bones, "hop": lambda time, positions, rates: (0, 200 * (positions[1] - positions[2]))}


PROPS = {"bones.md": bones, "jump.md": jump, "paths.md": paths, "single-leg.md": single_leg}
