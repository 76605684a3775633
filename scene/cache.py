"""Frees what bakes leave for each other, once it can be of no more use."""

from typing import Any

import bpy

from ..runtime.aside import clear_cache

CLASSES = ()


@bpy.app.handlers.persistent
def _on_load(*_: Any) -> None:
    clear_cache()


def register() -> None:
    bpy.app.handlers.load_pre.append(_on_load)


def unregister() -> None:
    bpy.app.handlers.load_pre.remove(_on_load)
    clear_cache()
