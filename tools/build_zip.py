"""Build one Blender extension zip for each platform, with the libraries that Surefoot needs inside it."""

import argparse
import itertools
import json
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import wheels
from wheels import PLATFORMS, BuildError, Wheel

from surefoot.installation import zip_name

ROOT = Path(__file__).resolve().parents[1]
CACHE = ROOT / ".cache" / "wheels"
MANIFEST = "blender_manifest.toml"
MOST_MEGABYTES, MOST_UNMODIFIED = 100, 200
# Unmodified wheels for both Pythons would not fit one zip. The maximum is the first version that is not supported.
BLENDERS = {
    "cp311": 'blender_version_min = "4.2.0"\nblender_version_max = "5.1.0"',
    "cp313": 'blender_version_min = "5.1.0"',
}


def source_files() -> list[Path]:
    """What a user installs, relative to the root: the top modules, and every folder that is a package."""
    packages = [marker.parent for marker in ROOT.glob("*/__init__.py")]
    files = [*ROOT.glob("*.py"), *(file for package in packages for file in package.rglob("*") if file.is_file())]
    return sorted(file.relative_to(ROOT) for file in files if "__pycache__" not in file.parts)


def stage(folder: Path, platform: str, bundled: list[Wheel], cache: Path, whole: str = "") -> None:
    """Lay the extension out as it will be installed. `whole` is the Python whose wheels it holds unmodified."""
    for file in [*source_files(), Path("LICENSE")]:
        _write(folder / file, (ROOT / file).read_bytes())
    names = {wheel: wheel.file if whole else wheel.bundled_name for wheel in bundled}
    for wheel in bundled:
        source = wheels.published(wheel, cache) if whole else wheels.slimmed(wheel, cache)
        _write(folder / "wheels" / names[wheel], source.read_bytes())
        for name, text in wheels.licences(source).items():
            _write(folder / "licenses" / wheel.release / name, text)
    keys = {"platforms": [platform], "wheels": [f"./wheels/{name}" for name in names.values()]}
    added = "".join(f"{key} = {json.dumps(value, indent=2)}\n" for key, value in keys.items())
    manifest = (ROOT / MANIFEST).read_text(encoding="utf-8")
    if whole:
        manifest = re.sub(r"blender_version_min = .*", BLENDERS[whole], manifest)
    _write(folder / MANIFEST, manifest.replace("\n[", f"{added}\n[", 1).encode())


def build(platform: str, bundled: list[Wheel], out: Path, cache: Path = CACHE, whole: str = "") -> Path:
    name, most = zip_name(f"{platform}-{whole}" if whole else platform), MOST_UNMODIFIED if whole else MOST_MEGABYTES
    bundled = [wheel for wheel in bundled if not whole or wheel.python in (whole, "py3")]
    builder = next(Path(sysconfig.get_path("platlib")).glob("bpy/*/scripts/addons_core/bl_pkg/cli/blender_ext.py"))
    with tempfile.TemporaryDirectory() as scratch:
        source, built = Path(scratch) / "surefoot", Path(scratch) / name
        stage(source, platform, bundled, cache, whole)
        command = [sys.executable, str(builder), "build", "--source-dir", str(source), "--output-filepath", str(built)]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode or not built.exists():
            raise BuildError(f"Blender refused the extension:\n{done.stdout}{done.stderr}")
        if built.stat().st_size > most * 1e6:
            raise BuildError(f"{built.name} would be over {most} MB. Bundle fewer or smaller wheels.")
        out.mkdir(parents=True, exist_ok=True)
        return Path(shutil.move(built, out / built.name))


def _write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--platforms", nargs="+", choices=PLATFORMS, default=list(PLATFORMS), help="default: all")
    parser.add_argument("--wheels", type=Path, help="a folder of your own wheels, to take the place of pinned ones")
    parser.add_argument("--unmodified", action="store_true", help="wheels as published, in a zip for each Python")
    parser.add_argument("--out", type=Path, default=Path("dist"))
    given = parser.parse_args()
    try:
        own = wheels.own(given.wheels) if given.wheels else []
        for platform, whole in itertools.product(given.platforms, BLENDERS if given.unmodified else [""]):
            path = build(platform, wheels.chosen(platform, own), given.out, whole=whole)
            print(f"Wrote {path} ({path.stat().st_size / 1e6:.0f} MB)")
    except BuildError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
