"""The demo's whole shots: a guard who is shoved and runs away, and two walkers who bump."""

import math
from typing import Any

from demo_track import talk
from shot import Shot

from surefoot import api


def guard(rig: Any) -> Any:
    cycle, away = rig.animation_data.action, (1, 10)
    beats = [api.Walk(to=(0, -3)), api.Play(talk(rig, 73)), api.Turn(away), api.Run(to=away, speed=3.5)]
    return api.shot(rig, beats=beats, cycle=cycle, pushes=[api.Push(6.3, (0, 1, 0), 0.8)])


def bump(rig: Any) -> Any:
    other = api.add_mannequin(location=(0.36, -5, 0), name="Passer-by")
    other.rotation_euler.z = math.pi
    return api.walk_many([rig, other], seconds=6, mid_stride=True, collide=True)[0]


SHOTS = [Shot("guard", guard, bearings=(-40, 20), distance=6), Shot("bump", bump, bearings=(-70, -30), distance=6)]
