"""`python -m surefoot`, or `python FOLDER` for an add-on that pip did not install."""

import importlib
import sys
import types
from pathlib import Path

if not __package__:
    folder = Path(__file__).resolve().parent
    sys.path[:] = [each for each in sys.path if Path(each).resolve() != folder]
    sys.modules["surefoot"] = types.ModuleType("surefoot")
    sys.modules["surefoot"].__path__ = [str(folder)]

importlib.import_module(f"{__package__ or 'surefoot'}.cli").run()
