"""What a snowboard run did not do as asked, in words. `end` is the sample of a fall, or the count of samples."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from ..behaviours.snowboard.air import NEAR
from ..behaviours.snowboard.run import SQUARE, Snowboarder
from ..behaviours.snowboard.steering import Move
from ..behaviours.snowboard.trace import PASSED, Trace
from ..maths import Array
from ..motion.take import Take
from ..navigation.course import Namer
from .snow_hazards import hazards

# For the standard body.
_BLAME = 2.5  # s before a fall in which the ground may be its cause
_UNDER_WAY, _STALLING = 2.0, 0.7  # m/s
_UPHILL = 0.05  # m that a run has climbed, as it ends short of its gates
_ECCENTRIC = 1.8  # times its usual force, that a muscle bears as it is stretched (Katz 1939)
_NOTICEABLE = 1.1
_FINE = 0.05  # m between the points of a path that distances are measured to


def missed_gates(take: Take, end: int, names: tuple[str, ...], faults: list[str]) -> Iterator[str]:
    for index, gate in enumerate(take.report["gates"]):
        if not gate["passed"]:
            name, cause = names[index] if names else f"Gate {index + 1}", faults[index] if faults else ""
            if not cause and gate["time"] >= (end - 1) * take.interval:
                cause = "the run was over before it" if take.fall_time is None else "the rider fell before it"
            yield f"{name} was missed by {gate['distance']:.1f} m{cause and ': '}{cause}."


def missed_spins(
    take: Take, trace: Trace, spins: tuple[tuple[tuple[float, float], float], ...], scale: float, name: Namer
) -> Iterator[str]:
    for place, angle in spins:
        title = f"The spin of {angle:g}° at {name(np.array(place))}"
        near = [
            each
            for each in take.report["flights"]
            if math.dist(trace.poses[round(each["time"] / take.interval), :2], place) < NEAR * scale
        ]
        if not near:
            yield f"{title} was not made, as the rider took no jump there. Put its marker on the lip of one."
        elif abs((made := max(near, key=lambda each: each["seconds"]))["spin"] - angle) > math.degrees(SQUARE):
            yield f"{title} came to {made['spin']:.0f}°. Give it more time in the air."


def with_path(take: Take, trace: Trace, path: Array, end: int, scale: float, name: Namer) -> Take:
    """With the board's greatest distance from the path, until it passed the end of that."""
    along = np.append(0, np.cumsum(np.linalg.norm(np.diff(path, axis=0), axis=1)))
    marks = np.append(np.arange(0, along[-1], _FINE * scale), along[-1])
    gaps, nearest = KDTree(np.column_stack([np.interp(marks, along, each) for each in path.T])).query(
        trace.poses[:end, :2]
    )
    worst, events = int(gaps[: max(nearest.argmax(), 1)].argmax()), take.events
    if gaps[worst] > PASSED * max(scale, 1):
        where = name(trace.poses[worst, :2])
        said = f"The rider is {gaps[worst]:.1f} m off the path, at {where}. Draw wider turns that keep going downhill."
        events += ((worst * take.interval, said),)
    return replace(take, events=events, report=take.report | {"path_error": float(gaps[worst])})


def with_exertion(take: Take, time: float, factor: float) -> Take:
    """With the strength that the hardest landing took."""
    strength = take.report["strength"] * factor
    said = f"For this landing, Strength is raised to {strength:.1f}."
    said += " That is more than a person's legs bear: make the landing steeper." * (factor > _ECCENTRIC)
    events = [(time, said)] * (factor > _NOTICEABLE)
    return replace(take, events=(*take.events, *events), report=take.report | {"strength": strength})


def with_hazards(take: Take, trace: Trace, run: Snowboarder, end: int, name: Namer) -> Take:
    """With an event for ground that is beyond the rider, and the one that a fall is put down to."""
    piste, places, moves = run.piste, trace.poses[:end, :3], trace.moves[:end]
    pace = math.sqrt(piste.board.scale)
    found = [
        (each.sample, each.name, f"The rider meets {each.name} at {name(each.place[:2])}. {each.fix}.")
        for each in hazards(piste.ground, places, moves == Move.AIR.value, piste.board.scale)
    ]
    speeds = np.linalg.norm(trace.centre_velocities[:end], axis=1) / pace
    riding = (moves != Move.BRAKE.value) & (moves != Move.REST.value)
    slowed = (np.maximum.accumulate(speeds) > _UNDER_WAY) & (speeds < _STALLING) & riding
    short = any(not gate["passed"] for gate in take.report["gates"][-1:])
    climbed = places[-1, 2] > places[:, 2].min() + _UPHILL
    if slowed.any() or run.stalled or (short and climbed and speeds[-round(pace / take.interval) :].min() < _UNDER_WAY):
        at = int(slowed.argmax()) if slowed.any() else end - 1
        said = f"The slope is too flat here to go on, at {name(places[at, :2])}. Steepen it, or raise the speed."
        found.append((at, "a flat that stalled the rider", said))
    if piste.off_ground:
        where = name(trace.poses[-1, :2])
        said = f"The rider left the ground's edge at {where}, so the take ends. Extend the ground."
        found.append((len(trace.poses) - 1, "the ground's edge", said))
    found.sort()
    report = take.report.copy()
    if take.fall_time is not None:
        late = [cause for at, cause, _ in found if (end - at) * take.interval < _BLAME * pace]
        flown = [each for each in report["flights"] if end * take.interval - each["time"] - each["seconds"] < pace]
        if causes := [*late[-1:], *(f"the landing from {each['seconds']:.1f} s in the air" for each in flown)]:
            report["hazard"] = causes[0]
    events = (*take.events, *((at * take.interval, said) for at, _, said in found))
    return replace(take, events=events, report=report)
