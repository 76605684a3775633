"""What the user is told when a library is missing. tests/install/ does the same with real zips."""

import sys

import pytest

from surefoot import installation
from surefoot.errors import SurefootError


@pytest.fixture
def extension(monkeypatch):
    """Makes it an extension on the given system."""

    def on(system, machine):
        monkeypatch.setattr(installation, "__name__", "bl_ext.user_default.surefoot.installation")
        monkeypatch.setattr(installation.platform, "system", lambda: system)
        monkeypatch.setattr(installation.platform, "machine", lambda: machine)

    return on


@pytest.fixture
def lone_folder(monkeypatch, tmp_path):
    """The only place in which PyBullet is looked for."""
    installation.require()
    monkeypatch.delitem(sys.modules, "pybullet")
    monkeypatch.setattr(sys, "path", [str(tmp_path)])
    return tmp_path


def test_all_is_well_here():
    assert installation.problem() is None


@pytest.mark.parametrize(
    ("system", "machine", "words"),
    [
        ("Linux", "x86_64", "-linux-x64.zip"),
        ("Windows", "AMD64", "-windows-x64.zip"),
        ("Darwin", "arm64", "-macos-arm64.zip"),
        ("Darwin", "x86_64", "No zip suits macos-x64"),
        ("Windows", "ARM64", "No zip suits windows-arm64"),
    ],
)
def test_a_missing_library_names_the_zip_for_this_system(extension, lone_folder, system, machine, words):
    extension(system, machine)
    with pytest.raises(SurefootError, match=f"cannot find PyBullet.*{words}") as refusal:
        installation.require()
    assert installation.problem() == str(refusal.value)


def test_a_library_that_does_not_load_gives_the_reason_and_the_zip(extension, lone_folder):
    extension("Linux", "x86_64")
    (lone_folder / ("pybullet.pyd" if sys.platform == "win32" else "pybullet.so")).write_bytes(b"MZ" + bytes(4096))
    with pytest.raises(installation.InstallError, match=r"cannot load PyBullet \(.+\)\. Install surefoot-.*linux-x64"):
        installation.require()


def test_outside_blender_the_fix_is_pip(lone_folder):
    assert "pip" in installation.problem() and ".zip" not in installation.problem()
