"""`make test-install`: the zips in dist/, the wheel and the git URL, each installed as a user would.

These need a package index and take minutes, so `make test` leaves them out.
"""

import hashlib
import importlib.metadata
import os
import re
import shutil
import struct
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import build_zip
import pytest
import wheels
from wheel.wheelfile import WheelFile

from surefoot.installation import PLATFORMS, zip_name

ROOT = Path(__file__).parents[2]
BLENDER = importlib.metadata.version("bpy").rpartition(".")[0]
LINUX = "linux-x64"
LONGEST_NAME = 120  # Windows allows 260 characters, and the folder that Blender unpacks wheels in takes up to 140
WALK = """
import os, bpy
from surefoot import api
from surefoot.scene.mannequin import add_mannequin
result = api.walk(add_mannequin(), seconds=3)
print(api.__file__, f"fell: {result.fell}, stepped: {result.report['steps'] >= 3}", flush=True)
os._exit(0)
"""

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="installs the Linux zip")


def run(*command, cwd, **variables):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"} | variables
    done = subprocess.run(
        command, cwd=cwd, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=600
    )
    assert done.returncode == 0, done.stdout
    return done.stdout


def bare_python(folder):
    run("sh", "tools/environment.sh", BLENDER, folder, "bare", cwd=ROOT)
    return folder / "bin" / "python"


def built(platform):
    return ROOT / "dist" / zip_name(platform)


@pytest.fixture(scope="module")
def blender(tmp_path_factory):
    """Runs a session of in_blender.py with a new profile, and returns what it printed."""
    folder = tmp_path_factory.mktemp("bare")
    python = os.environ.get("BARE_PYTHON") or bare_python(folder)

    def session(name, archive):
        profile = tmp_path_factory.mktemp("Jürgen's profile")
        script = Path(__file__).with_name("in_blender.py")
        said = run(python, "-I", script, name, archive, cwd=profile, BLENDER_USER_RESOURCES=str(profile))
        shutil.rmtree(profile)
        return said

    yield session
    shutil.rmtree(folder)


def test_the_linux_zip_from_install_to_uninstall(blender):
    said = blender("whole_life", built(LINUX))
    print(said)
    assert said.count("Traceback") == 0, said


def test_blender_refuses_another_platforms_zip_and_names_this_one(blender):
    assert f"This platform ({LINUX}) isn't one of (windows-x64)" in blender("install", built("windows-x64"))


@pytest.mark.parametrize("platform", [None, "windows-x64"], ids=["no wheels", "another platform's wheels"])
def test_a_zip_without_its_wheels_names_the_right_one(blender, platform, tmp_path):
    said = blender("first_click", build_zip.build(LINUX, wheels.chosen(platform, []) if platform else [], tmp_path))
    assert said.count("Traceback") == 0, said
    for caller in ("operator", "api"):
        assert re.search(rf"{caller}: .*cannot find SciPy.*{zip_name(LINUX)}", said), said


@pytest.mark.skipif(BLENDER != "5.3", reason="one Blender is enough")
def test_a_zip_of_unmodified_wheels_has_their_pinned_hashes_and_bakes(blender, tmp_path):
    archive = zipfile.ZipFile(build_zip.build(LINUX, wheels.chosen(LINUX, []), tmp_path, whole="cp313"))
    held = [name for name in archive.namelist() if name.endswith(".whl")]
    found = {wheels.Wheel(Path(name).name, hashlib.sha256(archive.read(name)).hexdigest()) for name in held}
    assert len(found) == 4 and found <= set(wheels.pinned())
    assert blender("one_walk", archive.filename).count("Traceback") == 0


def processors(binary):
    """The platforms that a compiled file is for, from its header."""
    if binary[:4] == b"\x7fELF":
        return {LINUX} if struct.unpack_from("<H", binary, 18) == (62,) else set()
    if binary[:2] == b"MZ":
        (header,) = struct.unpack_from("<I", binary, 60)
        return {"windows-x64"} if struct.unpack_from("<H", binary, header + 4) == (0x8664,) else set()
    if binary[:4] == b"\xca\xfe\xba\xbe":
        kinds = [struct.unpack_from(">I", binary, 8 + 20 * n)[0] for n in range(binary[7])]
    else:
        kinds = struct.unpack_from("<I", binary, 4)
    return {"macos-arm64" for kind in kinds if kind == 0x0100000C}


@pytest.mark.parametrize("platform", PLATFORMS)
def test_each_zip_holds_the_source_and_whole_wheels_for_its_platform(platform, tmp_path):
    archive = zipfile.ZipFile(built(platform))
    manifest = tomllib.load(archive.open("blender_manifest.toml"))
    assert built(platform).stat().st_size <= 100e6 and manifest["platforms"] == [platform]
    own = {name for name in archive.namelist() if not name.startswith(("wheels/", "licenses/"))}
    assert own == {"blender_manifest.toml", "LICENSE", *map(Path.as_posix, build_zip.source_files())}
    assert not any(name.startswith(("docs/", "tests/", "tools/", "benchmarks/")) for name in own)

    bundled = {name: wheels.Wheel(Path(name).name) for name in map(os.path.normpath, manifest["wheels"])}
    compiled = {(package, python) for package in ("pybullet", "scipy") for python in ("cp311", "cp313")}
    assert {(wheel.package, wheel.python) for wheel in bundled.values()} == {
        *compiled,
        ("cmaes", "py3"),
        ("threadpoolctl", "py3"),
    }
    for name, wheel in bundled.items():
        assert any(each.startswith(f"licenses/{wheel.release}/LICENSE") for each in archive.namelist())
        with WheelFile(archive.extract(name, tmp_path)) as contents:
            names = contents.namelist()
            assert len({each.lower() for each in names}) == len(names) and max(map(len, names)) <= LONGEST_NAME
            files = {each: contents.read(each) for each in names}  # which checks each against its recorded hash
        binaries = [content for each, content in files.items() if re.search(r"\.(so|pyd|dll|dylib)(\.\d+)*$", each)]
        assert bool(binaries) == (wheel.python != "py3")
        assert all(processors(binary) == {platform} for binary in binaries)
    shutil.rmtree(tmp_path)


@pytest.mark.skipif(sys.version_info[:2] != (3, 11), reason="pip would compile PyBullet for this Python")
def test_a_built_wheel_and_the_git_url_install_with_pip_and_walk(tmp_path):
    python, checkout = bare_python(tmp_path / "bare"), tmp_path / "checkout"
    shutil.copytree(ROOT, checkout, ignore=shutil.ignore_patterns(".*", "*.egg-info", "build", "dist", "out"))
    git = ("git", "-c", "user.name=Test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false")
    for step in (("init",), ("add", "."), ("commit", "-m", "All")):
        run(*git, *step, cwd=checkout)
    run(python, "-m", "pip", "wheel", "--no-deps", checkout, cwd=tmp_path)
    for source in (next(tmp_path.glob("surefoot-*.whl")), f"git+{checkout.as_uri()}"):
        run(python, "-m", "pip", "install", "--no-compile", source, cwd=tmp_path)
        said = run(python, "-I", "-c", WALK, cwd=tmp_path)
        assert "site-packages/surefoot/api.py fell: False, stepped: True" in said
        run(python, "-m", "pip", "uninstall", "--yes", "surefoot", cwd=tmp_path)
    shutil.rmtree(tmp_path)
