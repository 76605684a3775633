"""One body in a world, and the behaviour that it is running."""

import bisect
import copy
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from ..body.joints import natural_strength
from ..body.segments import COUNT
from ..control.dynamics import Dynamics, Snapshot
from ..control.feet import holds_under
from ..control.gains import Gains
from ..maths import Array
from ..maths.curves import Schedule, value_at
from ..motion.clips import Clip
from ..motion.report import Report
from ..motion.take import Downfall, Span, Take
from ..world.articulation import Articulation
from ..world.ground import Ground
from ..world.platforms import Deck
from ..world.props import Prop
from ..world.state import Servo
from .behaviour import Behaviour, Command, Equipment, OnFeet, Playhead, Senses, Torques
from .demeanour import Demeanour, Manners
from .disturbances import Acting, PushForce, aid_forces, assist_forces, felt, push_forces
from .recorder import Recorder
from .riding import Passenger, PassengerState
from .sequence import Limp, Sequence, Stage

_ONE_BLOW = 0.25  # s


@dataclass(frozen=True)
class Limb:
    segments: tuple[int, ...]
    strength: Schedule  # a factor on that of their joints


@dataclass(frozen=True)
class Rising:
    """How to get up after a fall."""

    delay: float = 0.2  # s for which it lies still first
    clip: Clip | None = None  # on its own body, over a floor at zero


@dataclass(frozen=True)
class Conditions:
    """What holds for a whole take, whatever the character is doing."""

    friction: float = 0.9
    strength: Schedule | None = None  # None is 1, or more for a body that needs it
    pushes: tuple[PushForce, ...] = ()
    colliders: tuple[Prop, ...] = ()
    reaction: float = 0.0  # s from the start of a push until the character answers it
    assist: float = 0.0
    limbs: tuple[Limb, ...] = ()
    get_up: Rising | None = None
    manners: Manners = Manners()
    gains: Gains = field(default_factory=Gains)

    def poses_with(self, poses: Array) -> Array:
        """A gait's (n, 14, 3, 3), and those of the clips here. The body must be free to take them all."""
        gestures = [each.over(poses) for each in (self.manners.idle, self.manners.upper_body) if each]
        return np.concatenate([poses, *gestures])


@dataclass
class Events:
    """What has happened so far, in seconds. Its fields are replaced, never changed, so a shallow copy keeps them."""

    starts: dict[int, float] = field(default_factory=dict)  # of each push that has begun
    begun: int = 0  # how many of the pushes, in order of time, have all begun
    live: tuple[int, ...] = ()  # those that may still be acting, or unnoticed
    blows: tuple[tuple[float, int], ...] = ()  # times at which a prop or another character touched it, with the id
    switches: tuple[tuple[str, float], ...] = ()  # each behaviour, and when it took over
    stages: int = 0  # of the sequence, that have begun
    failed: float | None = None
    impact: float | None = None  # when something other than a foot first touched the ground after that
    falls: tuple[Downfall, ...] = ()  # those that it has got up from
    resigned: bool = False  # to lying where it fell
    warnings: tuple[tuple[float, str], ...] = ()
    assisted: float = 0.0  # N·s


class SavedCharacter(NamedTuple):
    behaviour: Behaviour
    copies: tuple[Behaviour, Equipment | None]
    events: Events
    now: Snapshot
    torques: Array
    held: tuple[bool, bool] | None
    ground: Ground
    demeanour: Demeanour
    seat: PassengerState | None


class Character:
    """It senses, asks its behaviour for a command, and takes the shot's pushes. It knows of none before it begins."""

    def __init__(
        self,
        articulation: Articulation,
        conditions: Conditions,
        sequence: Sequence,
        equipment: Equipment | None = None,
        demeanour: Demeanour | None = None,
        passenger: Passenger | None = None,
    ) -> None:
        self.articulation, self.equipment = articulation, equipment
        self.conditions, self.sequence = conditions, sequence
        self.model, self._tick, self.events = articulation.model, articulation.world.tick, Events()
        self._dynamics, self.recorder = Dynamics(self.model.body), Recorder(self.model.body, self._tick)
        self.behaviour: Behaviour = Limp()
        self.passenger = passenger
        self.ground: Ground = passenger or articulation.world.ground  # as it knows it
        self.demeanour = demeanour or Demeanour(self.model.body, conditions.manners)
        self.demeanour.locate = passenger.own if passenger else None
        self.state, self.contacts = articulation.state(), articulation.contacts()
        self.now, self.torques = self._dynamics.snapshot(self.state), np.zeros((COUNT, 3))  # at its latest decision
        self._held: tuple[bool, bool] | None = None  # if the torques may serve again: while just these feet are down
        self.foreseen: Collection[int] | None = None  # if set, the only pushes that may begin
        self.expect(conditions.pushes)
        self._strength = natural_strength(self.model.body) if conditions.strength is None else conditions.strength

    def expect(self, pushes: tuple[PushForce, ...]) -> None:
        """Change the pushes that are to come. Any that has begun must stay, in its place."""
        self.conditions = replace(self.conditions, pushes=pushes)
        self._order = sorted(range(len(pushes)), key=lambda index: pushes[index].time)
        self._times = [pushes[index].time for index in self._order]

    @property
    def failed(self) -> bool:
        return self.events.failed is not None

    @property
    def done(self) -> bool:
        return self._held is None and self.behaviour.done(self.now, self.recorder.time)

    @property
    def moving_on(self) -> bool:
        """Whether the next stage of its sequence is due."""
        if self.failed:
            return not self.stays_down and self.done
        return self.events.stages < len(self.sequence.stages) and self.done

    def next_stage(self) -> Stage:
        if self.failed and self.sequence.recovery:
            return self.sequence.recovery
        self.events.stages += 1
        return self.sequence.stages[self.events.stages - 1]

    @property
    def stays_down(self) -> bool:
        return self.failed and (self.sequence.recovery is None or self.events.resigned)

    @property
    def falls(self) -> tuple[Downfall, ...]:
        lost, impact = self.events.failed, self.events.impact
        return self.events.falls + (() if lost is None else (Downfall(lost, lost if impact is None else impact),))

    @property
    def fall_time(self) -> float | None:
        """Of the first."""
        return next((fall.time for fall in self.falls), None)

    def recover(self, up: float) -> None:
        """It has been standing since a time."""
        events = self.events
        events.falls, events.failed, events.impact = (
            (*events.falls, replace(self.falls[-1], up=min(up, self.recorder.time))),
            None,
            None,
        )

    def resign(self, why: str) -> None:
        self.events.resigned = True
        self.warn(self.recorder.time, why)

    def warn(self, time: float, text: str) -> None:
        self.events.warnings += ((time, text),)

    def _limbs(self, time: float) -> Array | float:
        if not self.conditions.limbs:
            return 1.0
        factors = np.ones(COUNT)
        for limb in self.conditions.limbs:
            factors[list(limb.segments)] = value_at(limb.strength, time)
        return factors

    @property
    def muscles(self) -> Array:
        """(14,) the strength of each joint."""
        return np.full(COUNT, value_at(self._strength, self.recorder.time)) * self._limbs(self.recorder.time)

    @property
    def curious(self) -> bool:
        """Whether it is time to take in what it is touching."""
        if not self.contacts.others or self.passenger:
            return False
        blows = self.events.blows
        return not blows or self.recorder.time >= blows[-1][0] + _ONE_BLOW

    def playhead(self) -> Playhead:
        return self.behaviour.playhead() or Playhead(holds_under(self.now), self.recorder.phase)

    def switch(self, behaviour: Behaviour) -> None:
        """The only way to change what it is doing."""
        behaviour.start(self.now, self.recorder.time, self.playhead())
        self.behaviour = behaviour
        self.articulation.sprawl(behaviour.sprawls)
        self.events.switches += ((type(behaviour).__name__, self.recorder.time),)

    def sense(self, rides: list[Deck]) -> None:
        self.state, self.contacts = self.articulation.state(), self.articulation.contacts()
        if self.passenger:
            level = float(self.playhead().holds[:, 2].mean())
            self.passenger.follow(rides, self.state, self.contacts, level, self.recorder.count, self._tick)
        if self.equipment:
            self.contacts = self.equipment.sense(self.contacts)

    def act(self) -> bool:
        """Set its torques, and the forces on it, for one tick. True if that tick is calm."""
        time, contacts, conditions, events = self.recorder.time, self.contacts, self.conditions, self.events
        due = self.due()  # before the behaviour moves on, as a rehearsal saw them
        calm = self.recorder.count > 0 and self.behaviour.advance(self._tick, contacts)
        pushes, (held, self._held) = self._acting(time) if events.live else (), (self._held, None)
        if contacts.others and not (events.blows and time < events.blows[-1][0] + _ONE_BLOW):
            events.blows += ((time, min(contacts.others)[1]),)
        disturbed = bool(due or pushes or conditions.assist or contacts.others or self.passenger)
        if held == contacts.feet and not (disturbed or contacts.beyond_feet):
            self.articulation.drive(self.torques)
            return True
        self.recorder.check(self.state)
        lead = self._tick * (conditions.gains.lead if calm else self.behaviour.lead())
        if self.passenger:
            self.now = now = self.passenger.snapshot(
                self._dynamics, self.state, lead, isinstance(self.behaviour, OnFeet)
            )
        else:
            self.now = now = self._dynamics.snapshot(self.state, lead)
        command = self._decide(now, pushes, time)
        self._apply(command)
        if due:
            events.starts = events.starts | {index: max(conditions.pushes[index].time, time) for index in due}
            events.live += tuple(due)
            while events.begun < len(self._order) and self._order[events.begun] in events.starts:
                events.begun += 1
            pushes = self._acting(time)
        for force in push_forces(pushes, self.model.body.mass, self._true(now) if pushes else now, time, self._tick):
            self.articulation.push(*force)
        if self.equipment:
            self.equipment.act(now, command)
        return self._held is not None and not disturbed

    def _true(self, now: Snapshot) -> Snapshot:
        """In the world's coordinates."""
        return self._dynamics.snapshot(self.state) if self.passenger else now

    def _acting(self, time: float) -> Acting:
        events, pushes, reaction = self.events, self.conditions.pushes, self.conditions.reaction
        events.live = tuple(
            each for each in events.live if time < events.starts[each] + pushes[each].duration + reaction
        )
        begun = [(pushes[index], events.starts[index]) for index in events.live]
        return [(push, start) for push, start in begun if time < start + push.duration]

    def _decide(self, now: Snapshot, pushes: Acting, time: float) -> Command:
        events, conditions = self.events, self.conditions
        alert = not any(0 <= time - events.starts[index] < conditions.reaction for index in events.live)
        strength, limbs = value_at(self._strength, time), self._limbs(time)
        senses = Senses(
            self.recorder.count, time, self._tick, self.contacts, strength, alert, limbs, self.ground, self.demeanour
        )
        if not self.failed and self.behaviour.failed(now, senses):
            events.failed = time
            self.switch(self.sequence.on_failure)
        if self.failed and events.impact is None and self.contacts.beyond_feet:
            events.impact = time
        if self.contacts.jolt:
            self.demeanour.jolt(
                self.contacts.jolt * self._tick / self.model.body.mass * self._unturn, self.contacts.brushed
            )
        if alert and pushes:
            pushes = [(push.turned(self._unturn), start) for push, start in pushes] if self.passenger else pushes
            now = felt(pushes, self.model.body.mass, now, time, self._tick, conditions.gains)
        return self.behaviour.command(now, senses)

    @property
    def _unturn(self) -> complex:
        """Takes a direction over the ground from the world's axes to its own."""
        return complex(*self.passenger.seat.frame[0, :2]) if self.passenger else 1

    def _apply(self, command: Command) -> None:
        if isinstance(command, Servo):
            self.articulation.hold(command)
        elif isinstance(command, Torques):
            if self.articulation.servo:
                self.articulation.hold(None)
            self.torques, self._held = command.values.copy(), self.contacts.feet if command.two_ticks else None
            self.articulation.drive(self.torques)
            forces = aid_forces(self.model.body, self.now, *command.aid) if command.aid else ()
            if self.conditions.assist and command.plan:
                astray, chest = command.plan
                forces = assist_forces(self.model.body, self.conditions.assist, self.now, np.array(astray), chest)
            for force in forces:
                self.articulation.push(*(self.passenger.outside(*force) if self.passenger else force))
                self.events.assisted += float(np.linalg.norm(force[1])) * self._tick

    def due(self) -> list[int]:
        """The pushes that begin within the next tick."""
        if self.events.begun >= len(self._order):
            return []
        ripe = self._order[self.events.begun : bisect.bisect_left(self._times, self.recorder.time + self._tick)]
        ripe = [
            each for each in ripe if each not in self.events.starts and self._in_phase(self.conditions.pushes[each])
        ]
        return sorted(ripe if self.foreseen is None else set(ripe).intersection(self.foreseen))

    def _in_phase(self, push: PushForce) -> bool:
        wait = 0.0 if push.phase is None else self.behaviour.time_to(push.phase)
        return wait == 0 or abs(wait - push.duration / 2) < 2 * self._tick

    def strengths(self, count: int) -> Array:
        """The strength at each of the first ticks."""
        rows = self._strength if isinstance(self._strength, np.ndarray) else np.array([[0, self._strength]])
        return np.asarray(np.interp(np.arange(count) * self._tick, *rows.T))

    def save(self) -> SavedCharacter:
        copies = self.behaviour.copy(), self.equipment and self.equipment.copy()
        return SavedCharacter(
            self.behaviour,
            copies,
            copy.copy(self.events),
            self.now,
            self.torques,
            self._held,
            self.ground,
            copy.copy(self.demeanour),
            self.passenger.seat if self.passenger else None,
        )

    def restore(self, saved: SavedCharacter) -> None:
        """The behaviour is put back in place, so whoever holds it sees it rewound."""
        self.behaviour, copies, events, self.now, self.torques, self._held, self.ground, demeanour, seat = saved
        if self.passenger and seat:
            self.passenger.seat = seat
        for live, kept in zip((self.behaviour, self.equipment), copies, strict=True):
            if kept:
                vars(live).update(vars(kept.copy()))
        self.events, self.demeanour = copy.copy(events), copy.copy(demeanour)

    def take(self, props: list[str]) -> Take:
        warnings = []
        strength = float(np.max(self._strength[:, 1])) if isinstance(self._strength, np.ndarray) else self._strength
        if self.conditions.strength is None and strength != 1:
            raised = f"This body needs more than usual, so its Strength is raised to {strength:.1f}. A person's is 1."
            warnings.append(raised)
        ends = [*(time for _, time in self.events.switches[1:]), self.recorder.time]
        spans = tuple(Span(name, time, end) for (name, time), end in zip(self.events.switches, ends, strict=False))
        report = Report(strength=strength, assist_impulse=self.events.assisted)
        return self.recorder.take(
            props, fall_time=self.fall_time, falls=self.falls, warnings=tuple(warnings), report=report, spans=spans
        )
