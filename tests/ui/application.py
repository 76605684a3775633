"""A Blender application to test in: the one that $SUREFOOT_BLENDER names, or else Debian's, set up under .cache/."""

import os
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SYSTEM = ROOT / ".cache" / "debian-blender"
TOOLS = {"Xvfb": "xvfb", "xdotool": "xdotool"}
PACKAGES = "blender,python3-numpy,python3-requests,libgl1-mesa-dri,libglx-mesa0,libegl1,libegl-mesa0"
# The mounts are private to the process, and go with it. Blender is the shell's successor, so it can be ended by its id.
ENTER = """
system=$1 shared=$2; shift 2
mkdir -p "$system$shared" && mount --bind "$shared" "$system$shared" &&
mount -t proc proc "$system/proc" && mount --rbind /dev "$system/dev" && exec chroot "$system" "$@"
"""


def require(tools):
    if missing := [package for tool, package in tools.items() if not shutil.which(tool)]:
        if os.geteuid() or not shutil.which("apt-get"):
            raise SystemExit(f"The window test needs these packages: {' '.join(missing)}. Install them.")
        subprocess.run(["apt-get", "update"], check=True)
        subprocess.run(["apt-get", "install", "-y", "--no-install-recommends", *missing], check=True)


def command(folder, display):
    """What starts Blender with a profile of its own in the folder, which it can read and write."""
    settings = {"HOME": folder, "BLENDER_USER_RESOURCES": folder / "profile", "DISPLAY": display, "PATH": os.defpath}
    (folder / "profile").mkdir(exist_ok=True)
    clean = ["env", "-i", "LIBGL_ALWAYS_SOFTWARE=1", *(f"{name}={value}" for name, value in settings.items())]
    if given := os.environ.get("SUREFOOT_BLENDER"):
        return [*clean, shutil.which(given) or given]
    if os.geteuid():
        raise SystemExit("Set SUREFOOT_BLENDER to a Blender 4.2 or later, or run as root to set up Debian's.")
    if not (SYSTEM / "usr/bin/blender").exists():
        require({"mmdebstrap": "mmdebstrap"})
        SYSTEM.parent.mkdir(exist_ok=True)
        subprocess.run(["mmdebstrap", "--variant=apt", f"--include={PACKAGES}", "trixie", SYSTEM], check=True)
    return ["unshare", "-m", "sh", "-c", ENTER, "sh", str(SYSTEM.resolve()), str(folder), *clean, "blender"]
