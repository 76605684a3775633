"""`python -m surefoot`, or `python FOLDER` for an add-on that pip did not install."""

import importlib
import os
import subprocess
import sys
from pathlib import Path

if __package__:
    importlib.import_module(f"{__package__}.cli").run()

folder = Path(__file__).resolve().parent
places = os.pathsep.join(filter(None, [str(folder.parent), os.environ.get("PYTHONPATH")]))
command = [sys.executable, "-P", "-m", folder.name, *sys.argv[1:]]
sys.exit(subprocess.call(command, env=os.environ | {"PYTHONPATH": places}))
