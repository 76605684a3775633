"""How long a walk lasts: until it arrives, or else to the end of the scene's range."""

import math
from dataclasses import dataclass

import numpy as np

from ..physics.behaviours.walk.gait import Gait
from ..physics.behaviours.walk.pace import Pace
from ..physics.body.body import Body
from ..physics.scenarios.gait_changes import Running
from ..physics.scenarios.walk import NEVER
from .places import Way

ENDS = 4.0  # s that setting off and stopping add
PATIENCE = 3.0  # times as long as a walk should take, for corners, stairs and stumbles
SPARE = 20.0  # s on top of that
LOOK = 0.25  # s between looks at a keyframed speed
SIDLING = 0.4  # of its speed, that a character makes who must face another way
NEARLY = 0.8  # of the progress bar, beyond which it slows, as the end is only a guess


@dataclass(frozen=True)
class Length:
    """In seconds."""

    expected: float
    most: float
    otherwise: float | None = None  # if it should end on arrival: where it ends if it never arrives
    warning: str = ""

    def progress(self, share: float) -> float:
        done = share * self.most / self.expected
        if self.otherwise is None or done < NEARLY:
            return done
        return 1 - (1 - NEARLY) * math.exp((NEARLY - done) / (1 - NEARLY))


def plan_length(
    way: Way, pace: Pace, body: Body, gait: Gait, running: Running | None, scene: float, longest: float
) -> Length:
    """For a walk that was given no length, in a scene whose range lasts `scene` seconds. No take is over `longest`."""
    if way.course is None:
        return Length(scene, scene)
    times = np.arange(0, longest, LOOK)
    strides, stretches = np.transpose([pace.stride_and_time(body, gait, time) for time in times.tolist()])
    speeds = strides / stretches * gait.speed
    if running and running.own and pace.speed is None:
        speeds[:] = running.gait.speed * body.tempo
    covered = np.cumsum(speeds) * LOOK * (SIDLING if running and running.facing else 1)
    if covered[-1] < way.length:
        return Length(scene, scene, warning=NEVER)
    expected = max(float(times[covered.searchsorted(way.length)]), way.settles) + ENDS
    return Length(expected, max(min(PATIENCE * expected + SPARE, longest), scene), scene)
