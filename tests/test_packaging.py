"""The checkout installs both ways: as a Blender extension, and as a wheel."""

import ast
import os
import re
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import bpy
import build_zip
import manual
import pytest
import system_libraries
import wheels

from surefoot.installation import VERSION

ROOT = Path(__file__).parents[1]
BLENDERS_MODULES = {"bpy", "bpy_extras", "blf", "bmesh", "gpu", "gpu_extras", "mathutils"}
BLENDERS_LIBRARIES = {"numpy", "charset_normalizer"}
AS_EXTENSION = """
import os, sys, bpy
try:
    bpy.ops.extensions.package_install_files(filepath=sys.argv[1], repo="user_default", enable_on_install=True)
    print("heavy:", sorted({"scipy", "pybullet"} & set(sys.modules)))
    print("added:", bpy.ops.surefoot.add_mannequin())
    print("walked:", bpy.ops.surefoot.walk(seconds=1))
    from bl_ext.user_default.surefoot import api
    studied = api.push_study(bpy.context.object, trials=1, energy=False, cores=1, out=sys.argv[1] + ".study")
    print("trials:", len(studied.trials), "No worker" in str(studied.warnings))
    print("top level:", "surefoot" in sys.modules)
    bpy.ops.preferences.addon_disable(module="bl_ext.user_default.surefoot")
    print("left:", dir(bpy.ops.surefoot), hasattr(bpy.types.Object, "surefoot"))
except Exception as error:
    print(repr(error))
sys.stdout.flush()
os._exit(0)
"""


def python(*arguments, **options):
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def source_files():
    return {file.as_posix() for file in build_zip.source_files()}


@pytest.fixture
def checkout(tmp_path):
    """A copy, as a build leaves files beside its source."""
    skipped = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "dist", "out")
    return shutil.copytree(ROOT, tmp_path / "checkout", ignore=skipped)


def test_a_wheel_holds_every_source_file_and_nothing_else(checkout, tmp_path):
    python("-c", "from setuptools import build_meta; build_meta.build_wheel('..')", cwd=checkout)
    names = zipfile.ZipFile(next(tmp_path.glob("*.whl"))).namelist()
    assert {name for name in names if ".dist-info" not in name} == {"surefoot/" + file for file in source_files()}


def test_it_installs_and_walks_as_an_extension(checkout, tmp_path):
    tool = Path(bpy.utils.system_resource("SCRIPTS")) / "addons_core/bl_pkg/cli/blender_ext.py"
    archive = tmp_path / "surefoot.zip"
    python(tool, "build", "--source-dir", checkout, "--output-filepath", archive)
    assert {name for name in zipfile.ZipFile(archive).namelist() if not name.endswith("/")} == source_files() | {
        "blender_manifest.toml",
        "LICENSE",
        "README.md",
    }
    (tmp_path / "profile").mkdir()
    profile = os.environ | {"BLENDER_USER_RESOURCES": str(tmp_path / "profile")}
    said = python("-c", AS_EXTENSION, archive, cwd=tmp_path, env=profile)
    for line in ("heavy: []", "added: {'FINISHED'}", "walked: {'FINISHED'}", "top level: False", "left: [] False"):
        assert line in said
    assert "trials: 1 False" in said


def test_manifest_project_and_messages_agree_on_the_version():
    manifest, project = (
        tomllib.loads((ROOT / name).read_text()) for name in ("blender_manifest.toml", "pyproject.toml")
    )
    assert manifest["version"] == project["project"]["version"] == VERSION
    for page in manual.PAGES:
        assert set(re.findall(r"surefoot-(\d+\.\d+\.\d+)", manual.text(page))) <= {VERSION}


def test_every_library_that_the_source_imports_is_declared_and_pinned_and_in_the_zip_or_in_blender():
    def names(text):
        return {name.replace("-", "_") for name in re.findall(r"^[\w-]+(?=[=>]=)", text, re.M)}

    imported = set()
    for file in (file for file in source_files() if file.endswith(".py")):
        for node in ast.walk(ast.parse(manual.text(ROOT / file))):
            modules = [each.name for each in node.names] if isinstance(node, ast.Import) else []
            modules += [node.module] if isinstance(node, ast.ImportFrom) and not node.level else []
            imported |= {module.partition(".")[0] for module in modules}
    project = tomllib.loads(manual.text(ROOT / "pyproject.toml"))["project"]
    needed, extras = names("\n".join(project["dependencies"])), sum(project["optional-dependencies"].values(), [])
    needed.remove("pybullet_arm64")  # it is imported as pybullet
    assert imported - set(sys.stdlib_module_names) - BLENDERS_MODULES - names("\n".join(extras)) == needed
    assert needed <= names("\n".join(manual.text(ROOT / "requirements" / f) for f in ("common.txt", "blender-4.5.txt")))
    assert needed - {wheel.package for wheel in wheels.chosen("linux-x64", [])} == BLENDERS_LIBRARIES


def test_a_missing_system_library_is_named_with_its_package():
    lacking = system_libraries.missing("libabsent-for-this-test.so.1 libabsent1 libabsent-data")
    assert "apt-get install libabsent1 libabsent-data" in system_libraries.advice(lacking)
