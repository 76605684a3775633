"""A single leg hops. Plots its ground forces, and bakes it onto a two-bone leg.

python examples/single_leg_hop.py FOLDER    (needs matplotlib)
"""

import os
import sys
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from matplotlib.figure import Figure

from surefoot import api

KNEE = np.radians(35)  # at rest
SPRING, DAMPING, BOOST = 220.0, 5.0, 70.0  # N·m/rad, N·m·s/rad in the air, and N·m while straightening on the ground
HIP_SPRING, HIP_DAMPING = 400.0, 25.0
SLACK_AFTER = 3.0  # s; then it folds, and the knee and the hip meet the ground too


def hop(time: float, positions: Any, rates: Any) -> tuple[float, float]:
    """The hip keeps the foot under it. The knee is a spring, with a push to make up for each impact."""
    if time > SLACK_AFTER:
        return -rates[1], 2 * (rates[1] - rates[2])
    height, thigh, shank = positions
    bending = rates[1] - rates[2]
    knee = SPRING * (thigh - shank - KNEE)
    knee += DAMPING * bending if height > 1e-3 else BOOST * (bending < 0 and thigh - shank > KNEE)
    return -HIP_SPRING * (thigh + shank) - HIP_DAMPING * (rates[1] + rates[2]), knee


def plot(motion: api.LegMotion, path: Path) -> None:
    figure = Figure(figsize=(9, 5), layout="tight")
    heights, forces = figure.subplots(2, sharex=True)
    heights.plot(motion.times, motion.heights.T, label=["foot", "knee", "hip"])
    heights.set_ylabel("Height, m")
    heights.legend()
    forces.plot(motion.times, motion.forces.T / (motion.leg.mass * 9.81))
    forces.set(xlabel="Time, s", ylabel="Ground force, weights", ylim=(0, 5))
    figure.savefig(path)


def two_bones(leg: api.SingleLeg) -> Any:
    rig = bpy.data.objects.new("Leg", bpy.data.armatures.new("Leg"))
    bpy.context.scene.collection.objects.link(rig)
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")
    thigh, shank = rig.data.edit_bones.new("Thigh"), rig.data.edit_bones.new("Shank")
    thigh.head, thigh.tail = (0, 0, leg.thigh + leg.shank), (0, 0, leg.shank)
    shank.parent, shank.use_connect, shank.tail = thigh, True, (0, 0, 0)
    bpy.ops.object.mode_set(mode="OBJECT")
    return rig


def main(folder: Path) -> api.LegMotion:
    folder.mkdir(parents=True, exist_ok=True)
    bpy.ops.wm.read_factory_settings(use_empty=True)
    leg = api.SingleLeg()
    motion = api.simulate_leg(leg, seconds=4, height=0.15, knee=35, drive=hop)
    plot(motion, folder / "hop.png")
    api.bake_leg(two_bones(leg), motion=motion, thigh="Thigh", shank="Shank")
    bpy.ops.wm.save_as_mainfile(filepath=str(folder.resolve() / "hop.blend"))
    return motion


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "hop"))
    os._exit(0)  # bpy may hang in a normal exit
