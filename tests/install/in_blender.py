"""What a user does with the zip, in a Blender that has nothing else. Usage: in_blender.py SESSION ZIP"""

import contextlib
import importlib
import importlib.util
import os
import subprocess
import sys
import time
import traceback
from pathlib import Path

import bpy

ADDON = "bl_ext.user_default.surefoot"
HEAVY = ("scipy", "pybullet", "cmaes", "threadpoolctl")
PROFILE = Path(os.environ["BLENDER_USER_RESOURCES"])
DONE = {"FINISHED"}


def install(archive):
    assert not any(map(importlib.util.find_spec, (*HEAVY, "surefoot", "matplotlib", "statsmodels")))
    bpy.ops.extensions.package_install_files(filepath=archive, repo="user_default", enable_on_install=True)


def new_mannequin():
    bpy.data.batch_remove(list(bpy.data.objects))
    assert bpy.ops.surefoot.add_mannequin() == DONE
    return bpy.context.object


def hips(rig):
    """Their place in the world on each frame of the rig's action, as (xs, ys, zs)."""
    first, last = map(int, rig.animation_data.action.frame_range)
    places = []
    for frame in range(first, last + 1):
        bpy.context.scene.frame_set(frame)
        places.append(tuple(rig.matrix_world @ rig.pose.bones["pelvis"].head))
    return zip(*places, strict=True)


def walk():
    rig = new_mannequin()
    assert bpy.ops.surefoot.walk(seconds=4) == DONE
    _, ys, zs = hips(rig)
    assert ys[-1] < -1 and min(zs) > 0.8


def push():
    rig = new_mannequin()
    assert bpy.ops.surefoot.add_push(frame=40, direction=(1, 0, 0), impulse=0.8) == DONE
    bpy.context.view_layer.objects.active = rig
    assert bpy.ops.surefoot.walk(seconds=4) == DONE
    xs, _, zs = hips(rig)
    assert max(xs) > 0.12 and min(zs) > 0.7


def jump():
    rig = new_mannequin()
    assert bpy.ops.surefoot.jump(height=0.2) == DONE
    *_, zs = hips(rig)
    assert max(zs) > zs[0] + 0.15 and zs[-1] > 0.8


def animation():
    rig = new_mannequin()
    assert bpy.ops.surefoot.track(frames=(1, 30)) == DONE and not rig.surefoot.fell


def shot():
    rig = new_mannequin()
    assert bpy.ops.surefoot.add_beat(kind="TURN") == DONE
    assert bpy.ops.surefoot.bake() == DONE and "Played 1 beat" in rig.surefoot.summary


def snowboard():
    rig = new_mannequin()
    assert bpy.ops.surefoot.snowboard(slope=20, seconds=3) == DONE
    _, ys, zs = hips(rig)
    assert ys[-1] < -5 and zs[-1] < zs[0] - 1.5


def workers():
    api = importlib.import_module(f"{ADDON}.api")
    rigs = [new_mannequin()]
    bpy.ops.surefoot.add_mannequin()
    rigs.append(bpy.context.object)
    rigs[1].location.x = 3
    # With `claim` gone, this process takes no job, so the results can only be a worker's.
    pool = importlib.import_module(f"{ADDON}.runtime.workers").Workers
    claim, pool.claim = pool.claim, lambda self: None
    results = api.walk_many(rigs, seconds=2, cores=2)
    pool.claim = claim
    assert [(result.fell, result.warnings) for result in results] == [(False, [])] * 2


def click():
    """As the window bakes, in a worker."""
    api, background = (importlib.import_module(f"{ADDON}.{name}") for name in ("api", "runtime.background"))
    rig = new_mannequin()
    api.clear_cache()
    work = background.Sliced(api.walk_steps(rig, seconds=2))
    with contextlib.suppress(StopIteration):
        while True:
            work.advance(0.05)
    assert "Surefoot" in rig.animation_data.action.name
    assert not importlib.import_module(f"{ADDON}.runtime.memory").SHARED.size


def study():
    api = importlib.import_module(f"{ADDON}.api")
    made = api.push_study(new_mannequin(), trials=2, energy=False, cores=2, out="study")
    assert len(made.trials) == 2 and len(Path("study/trials.csv").read_text(encoding="utf-8-sig").splitlines()) == 3
    assert made.report.path.exists()
    assert not any("No worker process" in warning for warning in made.warnings)
    folder = PROFILE / "extensions/user_default/surefoot"
    assert "report" in subprocess.run([sys.executable, folder, "--help"], capture_output=True, text=True).stdout


def tuning():
    api, search = (importlib.import_module(f"{ADDON}.{name}") for name in ("api", "study.tuning"))
    search.POPULATION, search._DIRECTIONS, search._TESTING = 4, 1, 2  # the smallest search there can be
    tuned = api.tune(new_mannequin(), generations=1, cores=2, out="gains.json")
    assert api.load_preset("gains.json").values == tuned.preset.values != {}
    assert not any("No worker process" in warning for warning in tuned.warnings)


def readme():
    names = {}
    text = (Path(__file__).parents[2] / "README.md").read_text(encoding="utf-8")
    exec(text.split("```python\n")[1].split("```")[0], names)
    assert not names["result"].fell and names["result"].report["pushes"]


def whole_life(archive):
    install(archive)
    assert not set(HEAVY) & set(sys.modules), "enabling must import none of the libraries"
    for scenario in (readme, walk, push, jump, animation, shot, snowboard, workers, click, study, tuning):
        began = time.monotonic()
        scenario()
        print(f"{scenario.__name__}: {time.monotonic() - began:.1f} s", flush=True)
    assert "surefoot" not in sys.modules
    assert all(PROFILE in Path(importlib.util.find_spec(module).origin).parents for module in HEAVY)
    assert not any(PROFILE in Path(sys.modules[own].__file__).parents for own in ("numpy", "charset_normalizer"))
    bpy.ops.preferences.addon_disable(module=ADDON)
    assert not dir(bpy.ops.surefoot) and not hasattr(bpy.types.Object, "surefoot")
    bpy.ops.preferences.addon_enable(module=ADDON)
    walk()
    index = list(bpy.context.preferences.extensions.repos.keys()).index("User Default")
    bpy.ops.extensions.package_uninstall(repo_index=index, pkg_id="surefoot")
    assert not dir(bpy.ops.surefoot) and not (PROFILE / "extensions/user_default/surefoot").exists()
    assert not [path for module in HEAVY for path in PROFILE.glob(f"extensions/.local/lib/*/*/{module}*")]


def one_walk(archive):
    install(archive)
    click()


def first_click(archive):
    """Print what the user is told by a zip whose wheels do not work."""
    install(archive)
    before = set(bpy.data.objects)
    try:
        bpy.ops.surefoot.add_mannequin()
    except RuntimeError as error:
        print("operator:", error)
    try:
        importlib.import_module(f"{ADDON}.api")
    except ImportError as error:
        print("api:", error)
    assert set(bpy.data.objects) == before
    bpy.ops.object.armature_add()
    rig = bpy.context.object
    for name in dir(bpy.ops.surefoot):
        bpy.context.view_layer.objects.active = rig
        try:
            getattr(bpy.ops.surefoot, name)()
        except RuntimeError as error:
            print(f"{name}:", error)


if __name__ == "__main__":
    status = 0
    try:
        globals()[sys.argv[1]](sys.argv[2])
    except BaseException:
        traceback.print_exc()
        status = 1
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)
