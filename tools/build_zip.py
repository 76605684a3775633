"""Build one Blender extension zip for each platform, with the libraries that Surefoot needs inside it."""

import argparse
import json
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
MOST_MEGABYTES = 100


def source_files() -> list[Path]:
    """What a user installs, relative to the root: the top modules, and every folder that is a package."""
    packages = [marker.parent for marker in ROOT.glob("*/__init__.py")]
    files = [*ROOT.glob("*.py"), *(file for package in packages for file in package.rglob("*") if file.is_file())]
    return sorted(file.relative_to(ROOT) for file in files if "__pycache__" not in file.parts)


def stage(folder: Path, platform: str, bundled: list[Wheel], cache: Path) -> None:
    """Lay the extension out as it will be installed."""
    for file in [*source_files(), Path("LICENSE")]:
        _write(folder / file, (ROOT / file).read_bytes())
    for wheel in bundled:
        slim = wheels.slimmed(wheel, cache)
        _write(folder / "wheels" / wheel.bundled_name, slim.read_bytes())
        for name, text in wheels.licences(slim).items():
            _write(folder / "licenses" / wheel.release / name, text)
    keys = {"platforms": [platform], "wheels": [f"./wheels/{wheel.bundled_name}" for wheel in bundled]}
    added = "".join(f"{key} = {json.dumps(value, indent=2)}\n" for key, value in keys.items())
    manifest = (ROOT / MANIFEST).read_text(encoding="utf-8")
    _write(folder / MANIFEST, manifest.replace("\n[", f"{added}\n[", 1).encode())


def build(platform: str, bundled: list[Wheel], out: Path, cache: Path = CACHE) -> Path:
    builder = next(Path(sysconfig.get_path("platlib")).glob("bpy/*/scripts/addons_core/bl_pkg/cli/blender_ext.py"))
    with tempfile.TemporaryDirectory() as scratch:
        source, built = Path(scratch) / "surefoot", Path(scratch) / zip_name(platform)
        stage(source, platform, bundled, cache)
        command = [sys.executable, str(builder), "build", "--source-dir", str(source), "--output-filepath", str(built)]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode or not built.exists():
            raise BuildError(f"Blender refused the extension:\n{done.stdout}{done.stderr}")
        if built.stat().st_size > MOST_MEGABYTES * 1e6:
            raise BuildError(f"{built.name} would be over {MOST_MEGABYTES} MB. Bundle fewer or smaller wheels.")
        out.mkdir(parents=True, exist_ok=True)
        return Path(shutil.move(built, out / built.name))


def _write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--platforms", nargs="+", choices=PLATFORMS, default=list(PLATFORMS), help="default: all")
    parser.add_argument("--wheels", type=Path, help="a folder of your own wheels, to take the place of pinned ones")
    parser.add_argument("--out", type=Path, default=Path("dist"))
    given = parser.parse_args()
    try:
        own = wheels.own(given.wheels) if given.wheels else []
        for platform in given.platforms:
            path = build(platform, wheels.chosen(platform, own), given.out)
            print(f"Wrote {path} ({path.stat().st_size / 1e6:.0f} MB)")
    except BuildError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
