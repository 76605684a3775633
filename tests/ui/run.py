"""Work the panel in a real window as a new user would, check what comes of it, and save screenshots."""

import argparse
import os
import re
import shutil
import sys
import tempfile
import time
from pathlib import Path

import application
from window import HEIGHT, ROW, opened

SEEN = "module('scene.previews').of(rig())"
PREVIEW = SEEN + ".preview"
FRESH = f"not busy() and {PREVIEW} and (p := module('scene.previews')).of(rig()).signature == p.signature(rig())"
GHOST = "module('runtime.aside').watched() and module('operators.job').Job.running.share > {}"
FILE = "[getattr(bpy.data, kind).keys() for kind in ('actions', 'objects', 'scenes', 'meshes')]"
PLAYING = "rig().animation_data.action.name"
MARKERS = "{marker.name: marker.frame for marker in bpy.context.scene.timeline_markers}"
ROWS = "(p.read_text().count(chr(10)) - 1 if (p := Path.home() / 'study' / 'trials.csv').exists() else 0)"
ERRAND = "module('operators.errand').Errand.running"
RIGS = Path(os.environ.get("SUREFOOT_RIGS", application.ROOT.parent / "shared" / "rigs"))
SCENARIOS = {
    name: ((0.45, 0.85)[number % 2], 20 * (number // 2))
    for number, name in enumerate(("WALK", "PUSH", "JUMP", "SNOWBOARD", "ANIMATION", "SHOT"))
}


def press(window, name, across=0.5):
    """Click, and wait for whatever that starts."""
    window.wait("not busy()")
    window.click(name, across)
    window.wait("not busy()")


def choose(window, scenario):
    window.click("scenario", *SCENARIOS[scenario])
    assert window.ask("rig().surefoot.scenario") == scenario
    window.wait(FRESH)


def bake(window):
    window.wait(FRESH)
    press(window, "surefoot.bake")
    return window.ask("outcome()")


def hips(window, frame):
    window.ask(f"bpy.context.scene.frame_set({frame})")
    return window.ask("(rig().matrix_world @ rig().pose.bones['pelvis'].head)[:]")


def unfold_takes(window):
    """Its header is no button, and is the first thing to click under Bake that is none."""
    x, y = window.find("show_forces", 0.7)
    for below in range(y + ROW, HEIGHT, ROW):
        window.point(x, below)
        if not window.ask("hovered()"):
            window.send("click", 1)
            if window.ask("bool(takes_drawn)"):
                return x
    raise AssertionError("No sub-panel opened")


def first_look(window):
    window.ask("watch()")
    window.point_at_scene()
    window.send("key", "a", "Delete", "n")
    left, bottom, width, height = window.wait("(r := sidebar()).width > 1 and [r.x, r.y, r.width, r.height]")
    for y in range(HEIGHT - bottom - height + 20, HEIGHT - bottom, 30):
        if not window.ask("sidebar().active_panel_category == 'Surefoot'"):
            window.point(left + width - 14, y)
            window.send("click", 1)
    edge = HEIGHT - window.ask("view().y") + 1
    window.point(600, edge)
    window.send("mousedown", 1)
    for y in (edge - 10, edge - 40):  # or the timeline has no room for markers
        window.point(600, y)
    window.send("mouseup", 1)
    window.ask("look_at((1.2, -2.4, 0.6), 9)")
    window.picture("01_empty")
    press(window, "surefoot.add_mannequin")
    window.wait(FRESH)
    assert window.ask(f"len({PREVIEW}.bones)") > 15 and 1.1 < window.ask(f"{PREVIEW}.speed") < 1.5
    window.picture("02_first_view")


def walk(window):
    press(window, "surefoot.add_path", 0.25)
    window.wait(FRESH)
    steps = window.ask(f"len({PREVIEW}.footsteps)")
    window.point_at_scene()
    window.type("s1.2")
    window.wait(FRESH)
    assert window.ask(f"len({PREVIEW}.footsteps)") > steps
    window.picture("03_footsteps")
    before = window.ask(FILE)
    window.click("surefoot.bake")
    window.wait(GHOST.format(0.2))
    window.picture("04_ghost")
    window.send("key", "Escape")
    window.wait("not busy()")
    assert window.ask(FILE) == before and window.ask(PLAYING) == "Mannequin Walk"
    assert bake(window)["headline"].startswith("Walked")
    window.point_at_scene()
    window.send("key", "ctrl+z")
    assert window.ask(FILE) == before and window.ask(PLAYING) == "Mannequin Walk"
    window.send("key", "ctrl+shift+z")
    assert hips(window, 400)[1] < -7 and hips(window, 80)[2] > 0.8
    window.picture("05_walk")


def push(window):
    choose(window, "PUSH")
    assert not window.ask("bpy.ops.surefoot.bake.poll()")
    window.picture("06_disabled")
    press(window, "surefoot.add_push")
    assert re.fullmatch(r"Recovered in \d steps?", bake(window)["headline"]) and window.ask(MARKERS) == {"Push": 80}
    hips(window, 94)
    window.picture("07_push")
    window.enter("impulse", "3")
    assert window.ask("out_of_date()")
    window.picture("07_stale")
    assert bake(window)["headline"].startswith(f"Fell at frame {window.ask(MARKERS)['Fall']}, and was up")
    assert hips(window, 150)[2] < 0.4 and hips(window, window.ask(MARKERS)["Up"])[2] > 0.7
    hips(window, 100)
    window.picture("08_fall")
    assert not window.ask("out_of_date()")
    press(window, "surefoot.remedy(kind='WEAKER_PUSH'", 0.75)
    assert window.ask("round(bpy.data.objects['Push'].surefoot_push.impulse, 1)") == 2.1
    assert window.ask(PLAYING) == "Mannequin Surefoot Walk 4"


def takes(window):
    x = unfold_takes(window)
    ghost = window.find("surefoot.compare_take", 0.93)
    window.send("click", 1)
    window.point(x, ghost[1] + 20)
    window.send("click", 1)
    assert window.ask("outcome()")["headline"].startswith("Recovered") and window.ask(MARKERS) == {"Push": 80}
    assert window.ask("rig().surefoot.compared.name") == "Mannequin Surefoot Walk"
    window.picture("09_takes")
    window.click("surefoot.rename_take", 0.85)
    window.send("key", "ctrl+a")
    window.type("Stumble")
    window.send("key", "Return")
    assert window.ask(PLAYING) == "Stumble"
    press(window, "surefoot.reduce_keys")
    assert window.ask(PLAYING) == "Stumble Reduced"
    window.click("surefoot.take_to_nla")
    window.picture("10_nla")
    window.send("key", "Return")
    assert window.ask("rig().animation_data.nla_tracks[-1].strips[0].blend_in") == 8
    press(window, "surefoot.delete_take", 0.96)
    assert window.ask(PLAYING) == "Mannequin Walk" and "Stumble Reduced" not in window.ask(FILE)[0]


def jump(window):
    window.ask("look_at((0.4, -0.5, 0.9), 5), setattr(rig().surefoot, 'compared', None)")
    choose(window, "JUMP")
    press(window, "surefoot.remove_push", 0.95)
    press(window, "surefoot.add_landing")
    assert bake(window)["headline"] == "Landed the jump"
    frames = window.ask("[round(end) for end in rig().animation_data.action.frame_range]")
    top = max(range(*frames, 2), key=lambda frame: hips(window, frame)[2])
    assert hips(window, 400)[1] < -0.6 and hips(window, 1)[2] + 0.1 < hips(window, top)[2]
    window.picture("11_jump")


def snowboard(window):
    choose(window, "SNOWBOARD")
    for _ in range(2):
        press(window, "surefoot.add_gate")
    outcome = bake(window)
    assert not outcome["fell"] and "It passed 2 of 2 gates." in outcome["details"]
    window.ask(f"look_at({hips(window, 110)}, 9)")
    window.picture("12_snowboard")


def animation(window):
    window.ask("bpy.ops.wm.read_homefile(use_empty=True, load_ui=False)")
    window.ask(
        "bpy.ops.surefoot.add_mannequin(), setattr(bpy.context.scene, 'frame_end', 96), look_at((0, -2, 0.6), 7)"
    )
    choose(window, "ANIMATION")
    press(window, "surefoot.add_push")
    assert "Followed the clip" in bake(window)["headline"]
    hips(window, 60)
    window.picture("12_animation")


def shot(window):
    window.ask("bpy.ops.wm.read_homefile(use_empty=True, load_ui=False)")
    window.ask("bpy.ops.surefoot.add_mannequin(), look_at((2, -2.5, 0.3), 12)")
    choose(window, "SHOT")
    assert not window.ask("bpy.ops.surefoot.bake.poll()")
    for kind in ("WALK", "WAIT", "TURN", "RUN"):
        window.ask(f"bpy.ops.surefoot.add_beat(kind='{kind}')")
    window.ask("setattr(bpy.context.object, 'location', (7, -3, 0))")
    window.wait(FRESH)
    assert window.ask(f"round(float({PREVIEW}.route[-1, 0]))") == 7
    assert bake(window)["headline"].startswith("Played 4 beats") and len(window.ask(MARKERS)) == 4
    hips(window, 70)
    window.picture("12_shot")


def contacts(window):
    window.ask("setattr(rig().surefoot, 'scenario', 'ANIMATION'), show_alone('SUREFOOT_PT_contacts')")
    press(window, "surefoot.find_contacts")
    assert window.ask("len(rig().surefoot_track.contacts)") > 4
    window.picture("16_contacts")


def several(window):
    window.ask("bpy.ops.wm.read_homefile(use_empty=True, load_ui=False)")
    for x in (0, 1.5):
        window.ask(f"setattr(bpy.context.scene.cursor, 'location', ({x}, 0, 0)), bpy.ops.surefoot.add_mannequin()")
    window.ask("look_at((0.4, -2.0, 0.6), 8), setattr(bpy.context.scene, 'frame_end', 100), bpy.ops.ed.undo_push()")
    window.point_at_scene()
    window.send("key", "a")
    press(window, "surefoot.walk_selected")
    assert window.ask("sum('Surefoot Walk' in name for name in bpy.data.actions.keys())") == 2
    hips(window, 50)
    window.picture("13_several")


def mishaps(window):
    """Each ends a bake of two characters, one of them in a worker."""
    window.ask("setattr(bpy.context.scene, 'frame_end', 5000), bpy.ops.ed.undo_push()")
    actions = window.ask(FILE)[0]
    window.wait(FRESH)
    window.click("surefoot.walk_selected")
    window.wait(GHOST.format(0))
    window.ask("[os.kill(int(each), 9) for each in children()]")
    window.wait("not module('operators.job').Job.foremost()")
    assert window.ask(FILE)[0] == actions and "worker process stopped" in window.ask(f"{SEEN}.refusal")
    window.picture("13_killed")
    window.point_at_scene()
    for keys in ("ctrl+z", "F2", "Delete", None):
        window.wait(FRESH)
        window.click("surefoot.walk_selected")
        window.wait(GHOST.format(0))
        window.point_at_scene()
        if keys:
            window.send("key", keys)
        else:
            window.ask("bpy.ops.wm.read_homefile(use_empty=True, load_ui=False)")
        if keys == "F2":
            window.type("Renamed")
        window.wait("not module('operators.job').Job.foremost()")
        assert set(window.ask(FILE)[0]) <= set(actions) and len(window.ask("children()")) <= 1
        if keys == "Delete":
            window.send("key", "ctrl+z")


def study(window):
    """A study holds no modal operator. Stopping it keeps its rows, and the next click finishes it."""
    window.ask("bpy.ops.surefoot.add_mannequin(), look_at((0, -2.0, 0.6), 7)")
    window.wait(FRESH)
    window.ask("setattr(s := rig().surefoot_study, 'out', str(Path.home() / 'study')), setattr(s, 'energy', False)")
    window.ask("setattr(bpy.context.preferences.addons[PACKAGE].preferences, 'show_research', True)")
    window.ask("show_alone('SUREFOOT_PT_study')")
    window.click("surefoot.push_study")
    window.wait(f"{ROWS} > 0")
    window.picture("14_study_running", settled=False)
    assert window.ask("[each.bl_idname for each in window().modal_operators]") == []
    window.click("surefoot.stop_errand", 0.97)
    window.wait(f"not {ERRAND} and len(children()) <= 1")
    assert 0 < (done := window.ask(ROWS)) < 1000
    window.ask(f"setattr(rig().surefoot_study, 'trials', {done + 2})")
    press(window, "surefoot.push_study")
    window.wait(f"not {ERRAND}")
    assert window.ask(ROWS) >= done + 2 and window.ask("bpy.ops.surefoot.open_report.poll()")
    press(window, "surefoot.bake_trial", 0.85)
    assert "Trial" in window.ask(PLAYING)
    window.picture("15_study")


def stumble_along_a_path(window, name):
    """With the click on the tab, that is five."""
    window.wait(FRESH)
    window.picture(f"{name}_first_view")
    press(window, "surefoot.add_path", 0.25)
    choose(window, "PUSH")
    press(window, "surefoot.add_push")
    assert bake(window)["headline"].startswith("Recovered")
    window.ask("bpy.context.scene.frame_set(bpy.data.objects['Push'].surefoot_push.frame + 12)")
    window.picture(f"{name}_stumble")


def strangers(window):
    """An imported character and a hand-made one, if the benchmarks' files are there."""
    home = Path(window.ask("str(Path.home())"))
    imported, made = RIGS / "quaternius_mannequin.glb", RIGS.parent / "handmade" / "solid_seas.blend"
    if not (imported.exists() and made.exists()):
        return print("Not run: the strangers' files. Set SUREFOOT_RIGS.")
    window.ask("bpy.ops.wm.read_homefile(use_empty=True, load_ui=False)")
    window.ask(f"bpy.ops.import_scene.gltf(filepath={shutil.copy(imported, home)!r}), look_at((1, -2.4, 0.6), 9)")
    stumble_along_a_path(window, "17_imported")
    x, y = window.find("scenario")
    window.point(x, y - 24)
    window.send("click", 1)
    window.picture("17_cycles")
    window.send("key", "Escape")
    window.ask(f"bpy.ops.wm.open_mainfile(filepath={shutil.copy(made, home)!r}, load_ui=False, use_scripts=False)")
    window.ask("bpy.ops.surefoot.pick_character(rig=next(o.name for o in bpy.data.objects if o.type == 'ARMATURE'))")
    stumble_along_a_path(window, "18_handmade")


PARTS = (walk, push, takes, jump, snowboard, several, mishaps, strangers, shot, animation, study, contacts)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--zip", type=Path, help="the extension to install; by default, the Linux one in dist/")
    parser.add_argument("--out", type=Path, default=application.ROOT / "out" / "ui", help="for the screenshots")
    parser.add_argument("--parts", nargs="+", help="only these; some build on the ones before them")
    options = parser.parse_args()
    archive = options.zip or max((application.ROOT / "dist").glob("*linux-x64.zip"), key=lambda z: z.stat().st_mtime)
    options.out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder, opened(archive, Path(folder), options.out) as window:
        print("Blender", window.ask("bpy.app.version_string"))
        for part in (first_look, *(each for each in PARTS if each.__name__ in (options.parts or [each.__name__]))):
            started = time.monotonic()
            try:
                part(window)
                assert not any("Traceback" in line for line in window.log)
            except BaseException:
                window.picture("failure", settled=False)
                print(*window.log[-40:], sep="\n", file=sys.stderr)
                raise
            print(f"ok {part.__name__}, {time.monotonic() - started:.0f} s", flush=True)
        assert window.ask("threading.active_count()") == 2, "Blender's own, and the one that this test listens in"
        print(f"The longest turn of a bake took {window.ask('max(turns)'):.2f} s. Screenshots are in {options.out}.")


if __name__ == "__main__":
    main()
