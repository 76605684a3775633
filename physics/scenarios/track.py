"""Physics over any clip, or over part of one."""

from collections.abc import Generator
from contextlib import ExitStack
from dataclasses import dataclass, replace

import numpy as np

from ...runtime.progress import mapped
from ..behaviours.track.contacts import runs_of
from ..behaviours.track.faults import find_fault
from ..behaviours.track.reference import LEAD
from ..behaviours.track.scoring import Sheet
from ..body.body import Body
from ..body.segments import NAMES
from ..maths import Array
from ..motion.clips import Clip
from ..motion.take import Take
from .performance import Performance, Resumption, TrackRequest
from .recovery import able_to_rise
from .similarity import as_felt, on_earth, retimed
from .track_rehearsal import TrackRehearsal

Times = tuple[float, float]  # s into the clip


@dataclass(frozen=True)
class Tracked:
    take: Take  # from the request's time
    travel: Array  # (samples of the take, 3) that was added to a clip on the spot
    contacts: dict[str, list[Times]]  # by segment, as they were tracked
    faults: list[tuple[Times, str]]  # what could not be done unaided, and why
    hit: bool
    resumed: tuple[Resumption, ...]  # after each fall that it got up from


def simulate_track(body: Body, clip: Clip, request: TrackRequest) -> Generator[float, None, Tracked]:
    """Yields the share that is done."""
    if body.gravity != 1:
        found = yield from simulate_track(on_earth(body), retimed(clip, body.tempo), retimed(request, body.tempo))
        contacts = {name: [(a / body.tempo, b / body.tempo) for a, b in own] for name, own in found.contacts.items()}
        slowed = [((a / body.tempo, b / body.tempo), why) for (a, b), why in found.faults]
        return replace(
            found,
            take=as_felt(found.take, body),
            contacts=contacts,
            faults=slowed,
            resumed=retimed(found.resumed, 1 / body.tempo),
        )
    sheet = Sheet.of(body, clip, request.time, request.surfaces or request.ground, request.corrections)
    sheet = replace(sheet, model=able_to_rise(sheet.model, request))
    with ExitStack() as worlds:
        rehearsal, done = TrackRehearsal(sheet, request, worlds), 0.0

        def progress(_: float) -> float:
            nonlocal done
            done = max(done, min(rehearsal.performance.simulation.furthest / rehearsal.performance.ticks, 1.0))
            return done

        yield from mapped(rehearsal.run(), progress)
        performance = rehearsal.performance
        yield from mapped(
            performance.carry_on(max(request.seconds, request.after_fall * performance.character.failed)), progress
        )
    take, score = _reported(performance, rehearsal), performance.tracker.tactic.score
    rows, points = slice(LEAD, score.last + 1), sheet.footing.points[:, sheet.used]
    troubles = [each for each in rehearsal.troubles if each.knot < (performance.tracker.stagger.hit or np.inf)]
    faults = [find_fault(sheet.footing, score.down[rows], points, each.knot - LEAD) for each in troubles]
    times, knots = (
        request.time + take.interval * np.arange(len(take.root)),
        sheet.time_at(LEAD) + score.interval * np.arange(len(sheet.root)),
    )
    travel = np.column_stack([np.interp(times, knots, each) for each in (score.root[rows] - sheet.root).T])
    return Tracked(
        take,
        travel,
        contacts_of(sheet, score.down),
        list(
            dict.fromkeys(
                ((sheet.time_at(LEAD + first), sheet.time_at(LEAD + last)), why) for first, last, why in faults
            )
        ),
        performance.tracker.stagger.hit is not None,
        tuple(performance.resumed),
    )


def contacts_of(sheet: Sheet, down: Array) -> dict[str, list[Times]]:
    segments, down = sheet.footing.pads.segments[sheet.used], down[LEAD : LEAD + len(sheet.root)]
    found = {NAMES[segment]: runs_of(down[:, segments == segment].any(axis=1)) for segment in dict.fromkeys(segments)}
    return {
        name: [(sheet.time_at(LEAD + int(rows[0])), sheet.time_at(LEAD + int(rows[-1]))) for rows in runs]
        for name, runs in found.items()
        if runs
    }


def _reported(performance: Performance, rehearsal: TrackRehearsal) -> Take:
    character, tracker = performance.character, performance.tracker
    take, interval = performance.simulation.take(character), tracker.tactic.score.interval
    end, report = (len(take.root) - 1) * take.interval, take.report.copy()
    helped = runs_of(tracker.tactic.help[performance.first : performance.knot + 1] > 0)
    report["assisted"] = [(int(rows[0]) * interval, min(int(rows[-1]) * interval, end)) for rows in helped]
    report["stumbles"] = [
        time for knot in tracker.stagger.stumbles if (time := (knot - performance.first) * interval) < end
    ]
    report["rehearsed"] = rehearsal.rehearsed
    return replace(take, report=report)
