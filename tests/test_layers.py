"""The folders show the design: each imports only from those above it here. docs/contributing.md has the same list."""

import ast
import importlib
import re
import subprocess
import sys
from collections import Counter

import build_zip
import manual

LAYERS = """
    errors installation host runtime
    physics.maths physics.body physics.motion physics.world physics.navigation physics.control physics.simulation
    physics.behaviours physics.scenarios study
    arguments retarget.blender retarget.recognise retarget.measure retarget.bake mannequin
    takes scene shots api viewport operators panels cli __main__
""".split()
TREES = {
    file.with_suffix("").parts: ast.parse(manual.text(manual.ROOT / file))
    for file in build_zip.source_files()
    if file.suffix == ".py"
}


def imports(parts):
    """The dotted name of all that a module imports, wherever in it. The project's own start with a dot."""
    for node in ast.walk(TREES[parts]):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = ["", *parts[: -node.level]] if node.level else []
            yield from (".".join([*base, *filter(None, [node.module]), alias.name]) for alias in node.names)


def layer(name):
    return next((rank for rank, each in enumerate(LAYERS) if f"{name}.".startswith(f".{each}.")), None)


def importers(*libraries):
    return {parts for parts in TREES if any(name.split(".")[0] in libraries for name in imports(parts))}


def test_every_module_has_a_layer_and_imports_from_none_below_it():
    faults = []
    for parts in TREES:
        own = layer("." + ".".join(parts))
        assert own is not None or parts[-1] == "__init__", parts
        faults += [(parts, name) for name in imports(parts) if (layer(name) or 0) > (own or 0)]
    assert faults == []


def test_no_behaviour_imports_another():
    for parts in (parts for parts in TREES if parts[:2] == ("physics", "behaviours")):
        others = {name.split(".")[3] for name in imports(parts) if name.startswith(".physics.behaviours.")}
        assert others <= {parts[2]}, parts


def test_physics_knows_nothing_of_blender_threads_processes_or_tables():
    foreign = importers("bpy", "mathutils", "threading", "subprocess", "concurrent", "ctypes", "csv", "html")
    assert {parts for parts in foreign if parts[0] == "physics"} == set()
    assert {parts for parts in importers("bpy", "mathutils") if parts[0] in ("runtime", "study")} == set()
    assert importers("pybullet") == {("physics", "world", name) for name in ("bullet", "articulation", "board")}


def test_no_class_name_stands_twice():
    names = Counter(node.name for tree in TREES.values() for node in ast.walk(tree) if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []


def test_nothing_starts_a_thread_or_writes_to_pythons_import_state():
    banned = r"Thread\(|ThreadPool|threading\.Timer|setswitchinterval|sys\.path\b(?!\])|sys\.modules(\[|\.)"
    assert [parts for parts, tree in TREES.items() if re.search(banned, ast.unparse(tree))] == []


def test_the_api_imports_none_of_scipys_slowest_parts():
    script = "import bpy, os, sys, surefoot.api; os._exit(len({'scipy.stats', 'scipy.signal'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_a_worker_can_import_all_that_runs_aside_without_blender():
    modules = set()
    for parts, tree in TREES.items():
        for call in (node for node in ast.walk(tree) if isinstance(node, ast.Call) and parts[0] != "runtime"):
            if ast.unparse(call.func) in ("aside", "steps_aside"):
                own = vars(importlib.import_module(".".join(["surefoot", *parts])))
                named = (own.get(ast.unparse(each).partition(".")[0]) for each in call.args[:2])
                modules |= {each.__module__ for each in named if callable(each)}
    script = f"import sys, {', '.join(modules)}; sys.exit('bpy' in sys.modules)"
    assert len(modules) > 20 and subprocess.run([sys.executable, "-c", script]).returncode == 0
