"""One go at a clip, with checkpoints to try again from."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...runtime.progress import Steps
from ..behaviours.get_up.rise import rising_pads
from ..behaviours.track.contacts import Correction
from ..behaviours.track.reference import HORIZON, LEAD
from ..behaviours.track.scoring import Sheet, pad_motion
from ..behaviours.track.tracker import EVERY, TICKS, Tactic, Tracker
from ..control.dynamics import JOINTS
from ..control.kinematics import SOLE_POINTS
from ..control.staging import StagedMotion
from ..maths.curves import blur
from ..simulation.character import Character, Conditions
from ..simulation.simulation import Branch, Simulation
from ..world.bullet import World
from ..world.ground import Floor, Ground
from ..world.options import SimulationOptions
from .live_tracking import playing_from
from .recovery import falling

_SPACING, _KEPT = 6 * EVERY * TICKS, 5  # ticks between checkpoints, and how many are kept
_ASTRAY = 0.27  # m from the clip's hips, for the standard body


@dataclass(frozen=True)
class TrackRequest(Conditions):
    time: float = 0.0  # s into the clip at which the physics starts
    seconds: float = 1.0
    after_fall: float = 0.0  # s to which a take goes on, if it falls
    ground: Ground = Floor()
    surfaces: Ground | None = None  # with whatever else may be stood or sat on; None is the ground
    corrections: tuple[Correction, ...] = ()
    hands_back: bool = False  # to the clip, as it ends
    returns: bool = False  # after a hit, to the clip's own place
    rehearse: bool = True
    helped: bool = False  # where nothing else gets it through


class Setback(NamedTuple):
    knot: int
    fell: bool  # or else it strayed


@dataclass(frozen=True)
class Resumption:
    """In seconds."""

    lost: float  # when the clip was broken off
    time: float  # when it went on
    zero: float  # from where in it

    def clip_time(self, time: float) -> float:
        return self.zero + max(time - self.time, 0)


class Performance:
    def __init__(self, sheet: Sheet, request: TrackRequest, tactic: Tactic) -> None:
        self.first, surfaces = sheet.knot_at(request.time), request.surfaces or request.ground
        home = sheet.knot_at(request.time + request.seconds) if request.hands_back else None
        self.tracker = Tracker(
            sheet.model, tactic, surfaces, request.friction, request.gains, (self.first, home), request.returns
        )
        start, tick = self.tracker.place(request.time > 0), tactic.score.interval / TICKS
        options = SimulationOptions(tick, raised_plates=isinstance(request.ground, Floor))
        self.world = World(request.ground, request.friction, options)
        self._sheet = sheet
        self.resumed: list[Resumption] = []
        sequence = falling(sheet.model, request, [self.tracker], self._resume)
        self.character = Character(self.world.add(sheet.model, start), request, sequence)
        self.simulation = Simulation(self.world, [self.character], request.colliders)
        self.ticks = int(np.ceil(request.seconds / tick - 1e-6)) + 1
        self.branches: list[Branch] = []  # none is from before a push or a blow that has come
        self._arrivals, self.errors = 0, list[float]()  # rad from the clip, at each knot of the latest play

    @property
    def knot(self) -> int:
        return self.first + self.simulation.count // TICKS

    @property
    def untouched(self) -> bool:
        return not self._arrivals

    def astray(self) -> bool:
        """A character that was hit may end up anywhere."""
        tracker, body = self.tracker, self.character.model.body
        if tracker.stagger.hit is not None or self.simulation.count % TICKS != 1:
            return False
        gap = self.character.now.positions[JOINTS.start] - tracker.tactic.score.root[self.knot]
        return bool(np.linalg.norm(gap) > _ASTRAY * body.size)

    def play(self, until: float = np.inf, lenient: float = 0, keep: bool = False) -> Steps[Setback | None]:
        """On to a knot. Straying is no trouble before the knot `lenient`. To `keep` is to hold checkpoints."""
        simulation, character, self.errors = self.simulation, self.character, []

        def over() -> bool:
            ended = simulation.count >= self.ticks or self.knot >= until
            return ended or character.failed or (self.knot >= lenient and self.astray())

        def mark() -> None:
            if not simulation.count % TICKS:
                self.errors.append(self.tracker.error(character.now, self.knot))
            events = character.events
            arrivals = len(events.starts) + (len(events.blows) if self.tracker.stagger.hit is not None else 0)
            if keep and arrivals > self._arrivals:
                self._arrivals = arrivals
                self._forget(0)
            elif simulation.count % _SPACING or not simulation.count:
                return
            # A trial makes the same checkpoints as its replay, since making one changes the last bit of what follows.
            branch = simulation.branch()
            if keep:
                self.branches.append(branch)
                self._forget(_KEPT)
            else:
                branch.close()

        yield from simulation.run(over, after=mark)
        if character.failed or (self.knot >= lenient and self.astray()):
            return Setback(self.knot, character.failed)
        return None

    def _resume(self, simulation: Simulation, character: Character) -> None:
        """After a fall the clip goes on where the body now is, from its next moment on both feet."""
        sheet, score, tick = self._sheet, self.tracker.tactic.score, simulation.world.tick
        lost, pads = character.falls[-1].lost, rising_pads(sheet.model.body)
        reached = self.resumed[-1].clip_time(lost) if self.resumed else sheet.time_at(self.first) + lost
        root, local = score.root[LEAD : score.last + 1].copy(), score.local[LEAD : score.last + 1]
        root[:, 2] -= blur(
            (sheet.footing.points[..., 2] - sheet.footing.heights)[:, :SOLE_POINTS].min(axis=1), HORIZON / 4
        )
        motion = StagedMotion(
            score.interval, root, local, pad_motion(sheet.model.body, pads, root, local, score.interval).down()
        )
        # Whatever felled it is left out.
        first = min(sheet.knot_at(reached) - LEAD + (HORIZON if self.resumed else 0), len(root) - 1)
        tracker, lead, first = playing_from(character, motion, first, 0.0, tick, True)
        self.resumed.append(Resumption(lost, simulation.time + lead * score.interval, sheet.time_at(LEAD + first)))
        character.switch(tracker)

    def carry_on(self, seconds: float) -> Steps[None]:
        """To the end of a take of this length or, if it gets up from a fall, to that of the clip."""
        simulation, character = self.simulation, self.character
        self._forget(0)

        def over() -> bool:
            if character.falls and not character.stays_down:
                return not character.failed and character.done
            return simulation.time > seconds + simulation.world.tick * (1 - 1e-6)

        return simulation.run(over)

    def _forget(self, kept: int) -> None:
        while len(self.branches) > kept:
            self.branches.pop(0).close()

    def commit(self, branch: Branch) -> None:
        """Forget the checkpoints after this one."""
        while self.branches[-1] is not branch:
            self.branches.pop().close()
