"""What it costs to read a generated Rigify rig and its cycle, and how long it is until the simulation starts."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import bpy
import rigs
from command import run
from trial import peak_mb, resident_mb

CYCLE = (97, 145)  # frames of a baked walk, well after its start


def prepare(blend: str) -> int:
    """A Rigify rig whose controls hold a walk, as an ordinary action."""
    from surefoot import api

    rig = rigs.load("rigify_ik").rig
    action = api.walk(rig, source=api.BUILT_IN_WALK, seconds=10).action
    del action["surefoot"]
    bpy.ops.wm.save_as_mainfile(filepath=blend)
    return 0


def main() -> int:
    if sys.argv[1].endswith(".blend"):
        return prepare(sys.argv[1])
    with tempfile.TemporaryDirectory() as folder:
        # In another process, whose peak memory is not this one's.
        subprocess.run([sys.executable, __file__, f"{folder}/rig.blend"], check=True)
        bpy.ops.wm.open_mainfile(filepath=f"{folder}/rig.blend")
    rig: Any = next(each for each in bpy.data.objects if each.type == "ARMATURE")
    before = resident_mb()
    from surefoot import api
    from surefoot.retarget.bake.character import read_character_steps
    from surefoot.retarget.blender.provenance import Origin
    from surefoot.runtime.background import complete

    started = time.process_time()
    complete(read_character_steps(rig, Origin(rig.animation_data.action, CYCLE)))
    read = time.process_time()
    figures = {"bones": len(rig.data.bones), "cpu": read - started, "memory": peak_mb() - before}
    next(api.walk_steps(rig, frames=CYCLE))
    figures["ready"] = time.process_time() - read
    Path(sys.argv[1]).write_text(json.dumps(figures))
    return 0


if __name__ == "__main__":
    run(main)
