"""From the user's cycle to one that the runner can keep up, proved by a short trial."""

from dataclasses import replace

from ...runtime.background import complete
from ..behaviours.run.gait import RunGait
from ..behaviours.run.take_apart import take_apart
from ..behaviours.walk.gait import Gait
from ..body.body import Body
from ..body.joints import natural_strength
from ..motion.clips import Cycle
from ..motion.contacts import Plant
from ..motion.stances import find_stances
from ..simulation.disturbances import PushForce
from .gait_changes import Running
from .gait_fitting import mirrored, stiffened
from .similarity import on_earth
from .walk import WalkRequest, simulate_walk

# Shares of the stride, and strengths.
_TAMING = ((1.0, 1.0), (0.9, 1.0), (0.8, 1.0), (0.7, 1.0), (0.6, 1.0), (0.5, 1.0), (0.8, 2.0), (0.6, 3.0))
_FEW, _FALL = 2, 100  # stumbles that pass, and that a fall counts as
_STEADY = (4.5, 6.8)  # s of a first and of a later trial after it has reached its speed, and to stop in
_NUDGE, _NUDGED = 0.12, (0.15, 0.5)  # N·s/kg of the pushes in a later trial, and their times as shares of it
_SPEEDING = 2.0  # m/s²


def build_run(
    body: Body,
    walk: Gait,
    cycle: Cycle,
    contacts: tuple[Plant | None, Plant | None] = (None, None),
    speed_gain: float = 1.0,
    mirror: bool = False,
    tries: int | None = None,
) -> tuple[RunGait, bool]:
    """For a body that sets off and stops with `walk`, and whether it held up in its trial.

    The gait is for Earth's gravity, by dynamic similarity.
    """
    if mirror:
        cycle, contacts = mirrored(cycle), contacts[::-1]
    cycle, borne = stiffened(body, cycle), on_earth(walk.borne_by(body))
    stances, tried = find_stances(borne, cycle, contacts), list[tuple[float, int, RunGait]]()
    for tame, strength in _TAMING[:tries]:
        if 1 < strength <= natural_strength(borne) and tame > 0.7:
            continue
        gait = replace(take_apart(borne, cycle, stances, speed_gain, tame, body.tempo), strength=strength)
        trouble = plain = _trouble(body, walk, gait, 0)
        for nudge in (1, -1) * bool(tried):  # near the edge, one trial may be luck
            trouble = _trouble(body, walk, gait, nudge) if trouble <= _FEW else trouble
        if trouble <= _FEW:
            return gait, True
        tried.append((max(plain, _FEW), -len(tried), gait))
    return min(tried)[2], False


def _trouble(body: Body, walk: Gait, gait: RunGait, nudge: int) -> float:
    """The number of stumbles from a stand to a stand. A fall counts for more, and the more the sooner."""
    seconds = (2 * gait.speed / _SPEEDING + _STEADY[abs(nudge)] * body.size**0.5) / body.tempo
    impulse = _NUDGE * body.size**0.5 * body.tempo
    pushes = tuple(PushForce(share * seconds, (0, nudge, 0), impulse) for share in _NUDGED if nudge)
    request = WalkRequest(seconds=seconds, after_fall=0, lying=0, pushes=pushes, running=Running(gait, True))
    take = complete(simulate_walk(body, walk, request))
    return len(take.report["stumbles"]) if take.fall_time is None else _FALL - take.fall_time
