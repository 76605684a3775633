import os
import sys

import pytest


def pytest_sessionfinish(session, exitstatus):
    session.config.status = int(exitstatus)


@pytest.hookimpl(trylast=True)
def pytest_unconfigure(config):
    # bpy crashes or hangs at exit while a class is still registered.
    if "bpy" in sys.modules and hasattr(config, "status"):
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(config.status)
