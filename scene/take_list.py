"""The selected row of the list of takes: `scene.surefoot_take`. It stores nothing, as it is whichever take plays.

It is not among the rig's settings, which a library override would compare, and set again as the file opens.
"""

import contextlib
from typing import Any

import bpy

from ..errors import SurefootError
from ..retarget.blender.provenance import current_bake
from ..takes.shelf import play_take
from .settings import active_rig

CLASSES = ()


def _playing(scene: Any) -> int:
    rig = active_rig(bpy.context)
    action = rig and current_bake(rig)
    return next((index for index, each in enumerate(bpy.data.actions) if each == action), -1)


def _play(scene: Any, index: int) -> None:
    if 0 <= index < len(bpy.data.actions) and index != _playing(scene):
        with contextlib.suppress(SurefootError):  # a list cannot report
            play_take(active_rig(bpy.context), take=bpy.data.actions[index])


def register() -> None:
    bpy.types.Scene.surefoot_take = bpy.props.IntProperty(
        name="Take", description="Click a take to play it", get=_playing, set=_play, options=set()
    )


def unregister() -> None:
    del bpy.types.Scene.surefoot_take
