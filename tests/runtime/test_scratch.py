import locale
import os
import shutil
import subprocess
import tempfile

import pybullet
import pytest

from surefoot.runtime.scratch import scratch_file

BALL = """<robot name="ball"><link name="ball"><inertial>
<mass value="2.5"/><inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/>
</inertial></link></robot>"""


def mass_as_bullet_reads_it():
    client = pybullet.connect(pybullet.DIRECT)
    try:
        with scratch_file("ball.urdf") as path:
            path.write_text(BALL, encoding="ascii")
            ball = pybullet.loadURDF(str(path), physicsClientId=client)
        assert str(path).isascii() and not path.exists()
        return pybullet.getDynamicsInfo(ball, -1, physicsClientId=client)[0]
    finally:
        pybullet.disconnect(client)


@pytest.mark.parametrize("name", ["Jürgen 日本", "with space"])
def test_any_users_temporary_folder_will_do(name, tmp_path, monkeypatch):
    (tmp_path / name).mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / name))
    assert mass_as_bullet_reads_it() == 2.5


def test_a_locale_with_a_decimal_comma_changes_no_number(tmp_path, monkeypatch):
    if shutil.which("localedef"):
        subprocess.run(["localedef", "-i", "de_DE", "-f", "ISO-8859-1", tmp_path / "de_DE"], check=False)
    if not (tmp_path / "de_DE" / "LC_NUMERIC").exists():
        pytest.skip("needs localedef and its German source")
    monkeypatch.setenv("LOCPATH", os.fspath(tmp_path))
    before = locale.setlocale(locale.LC_NUMERIC)
    locale.setlocale(locale.LC_NUMERIC, "de_DE")
    try:
        assert mass_as_bullet_reads_it() == 2.5
        assert locale.localeconv()["decimal_point"] == ","
    finally:
        locale.setlocale(locale.LC_NUMERIC, before)
