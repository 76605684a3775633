"""The demo's jumps: onto a box and off it within a walk, a long jump, and one at a run."""

from typing import Any

import filming
import sets
from shot import Shot

from surefoot import api

BOX = (0.75, 0.45, 0.15)


def over_a_box(rig: Any) -> Any:
    box = sets.box((0, -2.4, 0.2), (1.0, 0.7, 0.4))
    filming.paint(box.data, [BOX], [0] * len(box.data.polygons))
    jumps = [api.Jump(at=(0, -1.6), target=box), api.Jump(at=box, distance=0.9)]
    return api.walk(rig, path=sets.curve([(0, 0), (0, -5)]), jumps=jumps)


def over_a_hurdle(rig: Any) -> Any:
    """From a walk to a run and back."""
    box = sets.box((0, -15, 0.15), (1.4, 0.3, 0.3))
    filming.paint(box.data, [BOX], [0] * len(box.data.polygons))
    speed = [(0, 1.3), (2, 1.3), (4, 4), (7.5, 4), (9, 1.3)]
    return api.walk(rig, seconds=13, speed=speed, jumps=[api.Jump(at=box)])


SHOTS = [
    Shot("run", over_a_hurdle, bearings=(-30, 10), distance=6.5),
    Shot("jump", lambda rig: api.jump(rig, distance=1.4), bearings=(-25, 0), distance=6),
    Shot("box", over_a_box, bearings=(-40, 10), distance=6.5),
]
