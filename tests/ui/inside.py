"""Runs in Blender: answers each line of Python on standard input with its value. It presses no button."""

import json
import os  # noqa: F401  (for the questions)
import queue
import sys
import threading
import time
import traceback
from pathlib import Path

import bpy

PACKAGE = "bl_ext.user_default.surefoot"
asked = queue.SimpleQueue()
takes_drawn = set()
turns = []  # s that each turn of a modal operator kept the window waiting


def module(name):
    return sys.modules[f"{PACKAGE}.{name}"]


def window():
    return bpy.context.window_manager.windows[0]


def view():
    return next(area for area in window().screen.areas if area.type == "VIEW_3D")


def sidebar():
    return next(region for region in view().regions if region.type == "UI")


def rig():
    return module("scene.settings").active_rig(bpy.context)


def busy():
    return module("operators.job").Job.running is not None


def outcome():
    take = module("retarget.blender.provenance").current_bake(rig())
    return take and module("takes.record").read(rig(), take).outcome._asdict()


def out_of_date():
    return module("scene.freshness").is_out_of_date(rig(), rig().animation_data.action)


def hovered():
    """The operator or the property of the sidebar's button that is under the pointer."""
    with bpy.context.temp_override(window=window(), area=view(), region=sidebar()):
        if bpy.ops.ui.copy_python_command_button.poll():
            bpy.ops.ui.copy_python_command_button()
            return bpy.context.window_manager.clipboard.removeprefix("bpy.ops.")
        return bpy.context.property and bpy.context.property[1]


def look_at(place, distance):
    region = view().spaces.active.region_3d
    region.view_location, region.view_distance = place, distance


def show_alone(name):
    """Blender has no call to open a panel, so it is registered again as one that starts open."""
    panel = next(
        each for own in ("panels.study", "panels.track") for each in module(own).CLASSES if each.__name__ == name
    )
    for each in [getattr(bpy.types, other) for other in dir(bpy.types) if other.startswith("SUREFOOT_PT_")]:
        if getattr(each, "bl_parent_id", "") == panel.bl_parent_id:
            bpy.utils.unregister_class(each)
    members = {"bl_idname": name + "_open", "bl_options": set()}
    bpy.utils.register_class(type(name + "_open", (panel,), members))


def children():
    return [pid for task in Path("/proc/self/task").iterdir() for pid in (task / "children").read_text().split()]


def watch():
    """Fill `turns` and `takes_drawn`."""
    bpy.types.SUREFOOT_PT_takes.append(lambda *_: takes_drawn.add(True))
    job = module("operators.job").Job
    advance = job.advance

    def timed(self, seconds):
        started = time.monotonic()
        try:
            advance(self, seconds)
        finally:
            turns.append(time.monotonic() - started)

    job.advance = timed


def answer():
    if not asked.empty():  # one at a time, so that Blender handles input and redraws between them
        try:
            with bpy.context.temp_override(window=window()):
                reply = {"value": eval(json.loads(asked.get()))}
        except Exception:
            reply = {"error": traceback.format_exc()}
        print("\nANSWER", json.dumps(reply, default=repr), flush=True)
    return 0.02


def listen():
    for line in sys.stdin:
        asked.put(line)


bpy.context.preferences.view.show_splash = False
bpy.context.preferences.view.show_tooltips = False
bpy.context.preferences.view.smooth_view = 0
bpy.context.preferences.system.viewport_aa = "OFF"
threading.Thread(target=listen, daemon=True).start()
bpy.app.timers.register(answer, persistent=True)
