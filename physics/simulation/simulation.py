"""The loop that every scenario shares: sense, decide, apply torques, step, record."""

import copy
import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Protocol, Self

import numpy as np

from ..behaviours.fall import brace, lost
from ..body.joints import natural_strength
from ..body.segments import CHEST, COUNT, GRAVITY, PELVIS
from ..control.bracing import braced
from ..control.dynamics import CENTRE, CENTRES, JOINTS, Dynamics, Snapshot
from ..control.gains import Gains
from ..control.whole_body import Tasks, WholeBody
from ..maths import Array
from ..maths.curves import Schedule, value_at
from ..motion.take import Take
from ..world.bullet import Contacts, World, WorldState
from ..world.props import Prop, Props
from .disturbances import PushForce
from .recorder import Recorder

_GROUND_REACH = 1.3  # statures around the pelvis within which the ground is simulated
_GROUND_EVERY = 12  # ticks
_CHECK_EVERY = 4  # ticks between looks at whether balance is lost, and between changes of a falling pose
_ASSIST_STIFFNESS = 60.0  # 1/s²

Touching = tuple[bool, bool]  # whether each foot is down


class Controller(Protocol):
    """Says what the body should do. The whole-body solver works out how."""

    def tasks(self, now: Snapshot, time: float, tick: float, alert: bool) -> Tasks:
        """While not `alert`, the character has yet to notice a push."""
        ...

    def advance(self, tick: float, touching: Touching) -> bool | None:
        """Move on by a tick. True if the next torques will serve for two."""
        ...

    def copy(self) -> Self:
        """One that goes on from here without changing this one."""
        ...

    @property
    def holds(self) -> Array:
        """The holds (2, 6) that the feet are on or nearest to."""
        ...

    @property
    def phase(self) -> float: ...

    @property
    def astray(self) -> Array:
        """How far (3,) the centre of mass is bound to be from where it should be."""
        ...

    def time_to(self, share: float) -> float:
        """Seconds until this share of the cycle after a left heel strike; 0 if the body is not walking."""
        ...


@dataclass(frozen=True)
class Conditions:
    """What holds for a whole take, whatever the character is doing."""

    friction: float = 0.9
    strength: Schedule | None = None  # None is 1, or more for a body that needs it
    pushes: tuple[PushForce, ...] = ()
    colliders: tuple[Prop, ...] = ()
    reaction: float = 0.0  # s from the start of a push until the character answers it
    assist: float = 0.0
    gains: Gains = field(default_factory=Gains)


@dataclass
class Events:
    """What has happened so far."""

    starts: dict[int, float] = field(default_factory=dict)  # s at which each push began
    lost: float | None = None  # s at which the character gave up its balance
    impact: float | None = None  # s at which something other than a foot first touched the ground
    assisted: float = 0.0  # N·s


@dataclass(frozen=True)
class SavedMoment:
    """Everything needed to go on from one tick."""

    world: WorldState
    controller: Any
    whole_body: WholeBody
    story: Events
    torques: Array
    two_ticks: Touching | None
    count: int
    ghosts: frozenset[int]
    released: frozenset[int]


class Simulation:
    def __init__(self, world: World, controller: Controller, conditions: Conditions) -> None:
        self.world, self.controller, self.conditions, self.story = world, controller, conditions, Events()
        self._model, body = world.model, world.model.body
        self._dynamics = Dynamics(body)
        self.is_lost = lost  # a scenario with postures of its own may judge otherwise
        self.whole_body = WholeBody(self._model, conditions.gains, conditions.friction)
        self._props = Props(world, conditions.colliders)
        self.recorder = Recorder(body, world.tick, self._props.names)
        self.torques = np.zeros((COUNT, 3))
        self.two_ticks: Touching | None = (
            None  # if the torques may serve again: for as long as just these feet are down
        )
        self.furthest = 0  # the most ticks reached, even if it has rewound since
        self.warnings = list(self._props.warnings)
        self._strength = natural_strength(body) if conditions.strength is None else conditions.strength
        if conditions.strength is None and self._strength != 1:
            self.warnings.append(
                f"This body is heavy for its legs, so its Strength is raised to {self._strength:.1f}. A person's is 1."
            )

    @property
    def time(self) -> float:
        return self.recorder.time

    @property
    def fall_time(self) -> float | None:
        return self.story.lost if self.story.impact is None else self.story.impact

    def tick(self) -> None:
        world, time, count = self.world, self.time, self.recorder.count
        state, contacts = world.state(), self._contacts()
        due = self.due()  # before the controller moves on, as a rehearsal saw them
        if count % _GROUND_EVERY == 0:
            world.load_ground(state.position, _GROUND_REACH * self._model.body.stature)
        calm = count > 0 and self.story.lost is None and self.controller.advance(world.tick, contacts.feet)
        two_ticks, self.two_ticks = self.two_ticks, None
        if two_ticks == contacts.feet and not (due or contacts.fallen or contacts.props or self._forced(time)):
            world.drive(self.torques)
            world.divide(calm=True)
        else:
            self.recorder.check(state)
            self.now = now = self._dynamics.snapshot(state, world.tick * self.conditions.gains.lead if calm else 0.0)
            self._judge(now, contacts, time, count)
            self._decide(now, contacts, time, count)
            self._push(now, time, due)
            self._surround(now)
            world.divide(calm=self.two_ticks is not None and not (contacts.props or self._forced(time)))
        self._props.guide(time, contacts)
        self.recorder.add(state, contacts, self.controller.holds, self.controller.phase, self._props.poses())
        world.step()
        self.furthest = max(self.furthest, count + 1)

    def _judge(self, now: Snapshot, contacts: Contacts, time: float, count: int) -> None:
        """Note a fall, or that balance is lost."""
        story = self.story
        if contacts.fallen and story.impact is None:
            story.impact = time
        if story.lost is None and (contacts.fallen or (count % _CHECK_EVERY == 0 and self._lost(now))):
            story.lost = time

    def _decide(self, now: Snapshot, contacts: Contacts, time: float, count: int) -> None:
        world, story, strength = self.world, self.story, value_at(self._strength, time)
        if story.lost is not None:
            if count % _CHECK_EVERY == 0:
                held = brace(self._model, now, 0.0 if story.impact is None else time - story.impact, strength)
                world.hold(held.pose, held.limits, held.rate)
            return
        if (alert := self._alert(time)) and self._forced(time):
            now = self._felt(now, time)
        tasks = self.controller.tasks(now, time, world.tick, alert)
        self.torques = self.whole_body.torques(now, tasks, strength)
        world.drive(self.torques)
        self.two_ticks = contacts.feet if tasks.two_ticks else None
        if self.conditions.assist:
            self._assist(now, tasks)

    def strengths(self, count: int) -> Array:
        """The strength at each of the first ticks."""
        if not isinstance(self._strength, np.ndarray):
            return np.full(count, self._strength)
        values: Array = np.interp(np.arange(count) * self.world.tick, *self._strength.T)
        return values

    # A scenario with surroundings of its own, such as snow, overrides these three.

    def _contacts(self) -> Contacts:
        return self.world.contacts()

    def _lost(self, now: Snapshot) -> bool:
        return self.is_lost(self._model, now)

    def _surround(self, now: Snapshot) -> None:
        """Apply the forces that the surroundings give for the next tick. Plain ground needs none."""

    def _forced(self, time: float) -> bool:
        """Whether a force from outside acts in the next tick."""
        pushes, starts = self.conditions.pushes, self.story.starts
        return bool(self.conditions.assist or (starts and any(time < starts[i] + pushes[i].duration for i in starts)))

    def _alert(self, time: float) -> bool:
        return not any(start <= time < start + self.conditions.reaction for start in self.story.starts.values())

    def _felt(self, now: Snapshot, time: float) -> Snapshot:
        """The character braces against the force on it, and supposes that it will last about as long as shoves do."""
        expected, gains = 0j, self.conditions.gains
        for index, start in self.story.starts.items():
            push = self.conditions.pushes[index]
            if time < start + push.duration:
                left = max(start + gains.expected_push - time, 0)
                expected += complex(*push.direction[:2]) * push.impulse / max(push.duration, left) * left
        for segment, force, point in self._forces(now, time):
            now = braced(now, segment, gains.bracing * force, point)
        return replace(now, expected=expected)

    def due(self) -> list[int]:
        """The pushes that begin within the next tick."""
        tick, time = self.world.tick, self.time
        return [
            index
            for index, push in enumerate(self.conditions.pushes)
            if index not in self.story.starts and push.time < time + tick and self._in_phase(push)
        ]

    def _in_phase(self, push: PushForce) -> bool:
        if push.phase is None or self.story.lost is not None:
            return True
        wait = self.controller.time_to(push.phase)
        return wait == 0 or abs(wait - push.duration / 2) < 2 * self.world.tick

    def _push(self, now: Snapshot, time: float, due: list[int]) -> None:
        for index in due:
            self.story.starts[index] = max(self.conditions.pushes[index].time, time)
        for segment, force, point in self._forces(now, time):
            self.world.push(segment, force, point)

    def _forces(self, now: Snapshot, time: float) -> Iterator[tuple[int, Array, Array]]:
        """For each push that acts in the next tick: its segment, and its force and point in the world."""
        tick = self.world.tick
        for index, start in self.story.starts.items():
            push = self.conditions.pushes[index]
            # The share of this tick that the push covers, so that its impulse is exact.
            if (covered := min(start + push.duration, time + tick) - max(start, time)) > 0:
                point = now.positions[CENTRES][push.segment]
                if push.point is not None:
                    point = now.positions[JOINTS][push.segment] + now.rotations[push.segment] @ push.point
                size = self._model.body.mass * push.impulse / push.duration * covered / tick
                yield push.segment, size * np.array(push.direction), point

    def _assist(self, now: Snapshot, tasks: Tasks) -> None:
        """The hand of God, only if asked for: it draws the body back to its plan and holds the trunk up."""
        body, assist = self._model.body, self.conditions.assist
        stiffness = assist * _ASSIST_STIFFNESS / body.size
        force = -body.mass * stiffness * self.controller.astray
        force *= min(1, 3 * assist * body.mass * GRAVITY / (float(np.linalg.norm(force)) + 1e-9))
        lever = body.stature / 4
        tilt = tasks.rotations[-3, :, 2] - now.rotations[CHEST, :, 2]
        righting = (
            body.mass
            / 4
            * lever
            * (stiffness * tilt - math.sqrt(stiffness) * np.cross(now.angular_velocities[CHEST], (0, 0, 1)))
        )
        centre = now.positions[CENTRE]
        self.world.push(PELVIS, force - righting, centre)
        self.world.push(CHEST, righting, centre + lever * now.rotations[CHEST, :, 2])
        self.story.assisted += float(np.linalg.norm(force - righting) + np.linalg.norm(righting)) * self.world.tick

    def save(self) -> SavedMoment:
        return self.moment(self.world.save())

    def moment(self, world: WorldState) -> SavedMoment:
        props, story = self._props, copy.deepcopy(self.story)
        parts = (self.controller.copy(), copy.copy(self.whole_body), story, self.torques, self.two_ticks)
        return SavedMoment(world, *parts, self.recorder.count, props.ghosts, props.released)

    def restore(self, moment: SavedMoment) -> None:
        """Rewind. What was recorded since is forgotten, so the take stays one continuous simulation."""
        self.world.restore(moment.world)
        if self.story.lost is not None:
            self.world.release()
        self.controller, self.whole_body = moment.controller.copy(), copy.copy(moment.whole_body)
        self.story, self.recorder.count = copy.deepcopy(moment.story), moment.count
        self.torques, self.two_ticks = moment.torques, moment.two_ticks
        self._props.pass_through(moment.ghosts)
        self._props.released = moment.released

    def take(self, warnings: list[str], report: dict[str, Any]) -> Take:
        strength = float(np.max(self._strength[:, 1])) if isinstance(self._strength, np.ndarray) else self._strength
        shared = {"strength": strength, "assist_impulse": self.story.assisted}
        return self.recorder.take(self.fall_time, (*self.warnings, *warnings), shared | report)
