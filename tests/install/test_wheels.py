"""The zip builder, on small stand-in wheels."""

import hashlib
import tomllib
import zipfile

import build_zip
import pytest
import wheels
from wheel.wheelfile import WheelFile

from surefoot.installation import PLATFORMS, PYTHONS

OWN = "pybullet-3.2.7-cp313-cp313-win_amd64.whl"
KEPT = {"pybullet.cp313-win_amd64.pyd", "pybullet-3.2.7.dist-info/LICENSE.txt"}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "own").mkdir()
    with WheelFile(tmp_path / "own" / OWN, "w") as wheel:
        for name in (*KEPT, "pybullet_data/plane.urdf", "pybullet_envs/__init__.py"):
            wheel.writestr(name, name)
    return tmp_path / "own"


@pytest.mark.parametrize("platform", PLATFORMS)
def test_every_platform_has_pins_for_every_python(platform):
    chosen = wheels.chosen(platform, [])
    pythons = [f"cp{major}{minor}" for major, minor in PYTHONS]
    for package in ("pybullet", "scipy"):
        found = [wheel for wheel in chosen if wheel.package == package]
        assert sorted(wheel.python for wheel in found) == pythons
        rivals = [wheel for wheel in found if wheel.file.split("-")[0] == found[0].file.split("-")[0]]
        # What Blender 4.2.0 picks, with no regard to the Python.
        assert len({wheel.release for wheel in rivals}) == 1
        assert max(rivals, key=lambda wheel: wheel.bundled_name).python == "cp311"


def test_the_users_own_wheel_takes_the_place_of_one_pin_and_is_slimmed(folder, tmp_path):
    own = wheels.own(folder)
    pinned, mixed = set(wheels.chosen("windows-x64", [])), set(wheels.chosen("windows-x64", own))
    assert mixed - pinned == set(own)
    assert [(wheel.package, wheel.python) for wheel in pinned - mixed] == [("pybullet", "cp313")]
    assert wheels.chosen("linux-x64", own) == wheels.chosen("linux-x64", [])

    archive = zipfile.ZipFile(build_zip.build("windows-x64", own, tmp_path / "dist", tmp_path))
    (listed,) = tomllib.load(archive.open("blender_manifest.toml"))["wheels"]
    assert set(zipfile.ZipFile(archive.open(listed[2:])).namelist()) == KEPT | {"pybullet-3.2.7.dist-info/RECORD"}
    assert "licenses/pybullet-3.2.7/LICENSE.txt" in archive.namelist()


def test_a_wheel_that_differs_from_its_pin_is_refused(folder):
    true = hashlib.sha256((folder / OWN).read_bytes()).hexdigest()
    assert wheels.fetch(wheels.Wheel(OWN, true), folder) == folder / OWN
    with pytest.raises(wheels.BuildError, match="does not have the hash"):
        wheels.fetch(wheels.Wheel(OWN, true[::-1]), folder)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("numpy-2.3.4-cp313-cp313-win_amd64.whl", "Blender's own numpy"),
        ("pybullet-3.2.7-cp313-cp313-linux_aarch64.whl", "is for none of"),
        ("bullet.whl", "not a wheel's name"),
        ("notes.txt", "no .whl files"),
    ],
)
def test_a_folder_that_cannot_be_used_is_refused(name, words, tmp_path):
    (tmp_path / name).touch()
    with pytest.raises(wheels.BuildError, match=words):
        wheels.own(tmp_path)
