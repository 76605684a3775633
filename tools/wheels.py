"""The wheels that a zip holds: their pins, fetching them, and cutting them down to what Surefoot loads."""

import hashlib
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from dataclasses import dataclass
from pathlib import Path

from wheel.wheelfile import WheelFile  # type: ignore[import-untyped, unused-ignore]

PINS = Path(__file__).parents[1] / "requirements" / "wheels.txt"
# Blender's name for each platform, and the wheel tags that it installs there.
PLATFORMS = {
    "linux-x64": r"(many)?linux.*_x86_64",
    "windows-x64": r"win_amd64",
    "macos-arm64": r"macosx_.*_(arm64|universal2)",
}
# Of PyBullet, only the module: its sample data is nine tenths of the wheel. Of SciPy, all but tests and build files.
DROPPED = {
    "pybullet": r"(?!pybullet\.[^/]*(so|pyd)$|pybullet\.libs/|[^/]*\.dist-info/).*",
    "scipy": r".*/tests/.*|.*\.(dll\.a|lib|whl)",
}
LICENCE = r"[^/]*\.dist-info/(.*/)?(LICEN[CS]E|COPYING|AUTHORS|NOTICE)[^/]*"


class BuildError(Exception):
    """Says what stopped the build, and what to do about it."""


@dataclass(frozen=True)
class Wheel:
    file: str
    sha256: str = ""  # of a pinned wheel
    folder: Path | None = None  # of a wheel of the user's own

    def __post_init__(self) -> None:
        if len(self.file.split("-")) not in (5, 6):
            raise BuildError(f"'{self.file}' is not a wheel's name. Keep the name that pip gave it.")

    @property
    def package(self) -> str:
        """What it is imported as."""
        name = self.file.split("-")[0].lower()
        return "pybullet" if name.startswith("pybullet") else name

    @property
    def python(self) -> str:
        return self.file.split("-")[-3]

    @property
    def platform_tag(self) -> str:
        return Path(self.file).stem.split("-")[-1]

    @property
    def release(self) -> str:
        return "-".join(self.file.split("-")[:2])

    @property
    def bundled_name(self) -> str:
        """A name under which the first releases of Blender 4.2 install the right wheel too.

        They ignore the Python tag and, of two wheels of one version, take the name that sorts last: so an older Python
        gets a higher build number. They also skip universal macOS wheels.
        """
        if not self.python.startswith("cp3"):
            return self.file
        platform = re.sub(r"macosx_.*_universal2", "macosx_11_0_arm64", self.platform_tag)
        build = 99 - int(self.python.removeprefix("cp3"))
        return f"{self.release}-{build}-{self.python}-{self.file.split('-')[-2]}-{platform}.whl"

    def suits(self, platform: str) -> bool:
        return re.fullmatch(f"any|{PLATFORMS[platform]}", self.platform_tag) is not None


def pinned() -> list[Wheel]:
    lines = [line.split() for line in PINS.read_text(encoding="utf-8").splitlines() if not line.startswith("#")]
    return [Wheel(file, sha256) for sha256, file in lines]


def own(folder: Path) -> list[Wheel]:
    wheels = [Wheel(file.name, folder=folder) for file in sorted(folder.glob("*.whl"))]
    if not wheels:
        raise BuildError(f"There are no .whl files in '{folder}'.")
    for wheel in wheels:
        if wheel.package == "numpy":
            raise BuildError(f"Take {wheel.file} out of '{folder}': it would replace Blender's own numpy.")
        if not any(map(wheel.suits, PLATFORMS)):
            raise BuildError(f"{wheel.file} is for none of {', '.join(PLATFORMS)}. Take it out of '{folder}'.")
    return wheels


def chosen(platform: str, own_wheels: list[Wheel]) -> list[Wheel]:
    """One wheel for each package and Python. The user's own takes the place of a pinned one."""
    suited = [wheel for wheel in (*pinned(), *own_wheels) if wheel.suits(platform)]
    return list({(wheel.package, wheel.python): wheel for wheel in suited}.values())


def fetch(wheel: Wheel, cache: Path) -> Path:
    """The wheel as its makers published it, from the package index that pip is set up to use."""
    path = cache / wheel.file
    if not path.exists():
        print(f"Downloading {wheel.file}", flush=True)
        command = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--only-binary", ":all:"]
        command += [
            "--dest",
            str(cache),
            wheel.release.replace("-", "=="),
            "--platform",
            wheel.platform_tag.split(".")[0],
        ]
        if wheel.python.startswith("cp"):
            command += ["--python-version", wheel.python.removeprefix("cp")]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if not path.exists():
            raise BuildError(f"pip did not fetch {wheel.file}. Download it into '{cache}'.\n{done.stderr}")
    with path.open("rb") as file:
        if hashlib.file_digest(file, "sha256").hexdigest() != wheel.sha256:
            raise BuildError(f"'{path}' does not have the hash in {PINS.name}. Delete it, and build again.")
    return path


def published(wheel: Wheel, cache: Path) -> Path:
    return wheel.folder / wheel.file if wheel.folder else fetch(wheel, cache)


def slimmed(wheel: Wheel, cache: Path) -> Path:
    source = published(wheel, cache)
    recipe = hashlib.sha256(source.read_bytes() + Path(__file__).read_bytes()).hexdigest()[:16]
    target = cache / "slim" / recipe / wheel.file
    if not target.exists():
        print(f"Slimming {wheel.file}", flush=True)
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            _slim(wheel, source, Path(scratch) / wheel.file)
            shutil.move(Path(scratch) / wheel.file, target)
    return target


def _slim(wheel: Wheel, source: Path, target: Path) -> None:
    if not zipfile.is_zipfile(source):
        raise BuildError(f"'{source}' is not a wheel. Build or download it again.")
    with zipfile.ZipFile(source) as whole, WheelFile(target, "w") as slim:
        for entry in whole.infolist():
            name = entry.filename
            if entry.is_dir() or name == slim.record_path or re.fullmatch(DROPPED.get(wheel.package, ""), name):
                continue
            content = whole.read(entry)
            if re.fullmatch(r"pybullet\.[^/]*linux[^/]*\.so", name):
                content = _stripped(content, target.with_suffix(".so"))
            slim.writestr(entry, content, zipfile.ZIP_DEFLATED)


def _stripped(library: bytes, scratch: Path) -> bytes:
    """Without its debugging symbols, which are 95% of it."""
    scratch.write_bytes(library)
    if not shutil.which("strip") or subprocess.run(["strip", "--strip-unneeded", scratch], check=False).returncode:
        raise BuildError("The Linux zip needs a `strip` for x86-64 Linux. On Debian: sudo apt-get install binutils")
    return scratch.read_bytes()


def licences(path: Path) -> dict[str, bytes]:
    with zipfile.ZipFile(path) as wheel:
        return {Path(name).name: wheel.read(name) for name in wheel.namelist() if re.fullmatch(LICENCE, name)}
