"""How a character carries its upper body, whatever its legs are doing. It only changes what the joints aim for."""

import cmath
import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation

from ..body.body import Body
from ..body.joints import local_rotations, natural_strength, world_rotations
from ..body.segments import ABDOMEN, CHEST, COUNT, HEAD, PELVIS
from ..control.dynamics import Snapshot
from ..control.gaze import Gaze, Sight, glance
from ..control.gestures import POSED, UPPER, Gesture, built_in_idle
from ..control.grip import grip_task, hand_span
from ..control.reflex import Reflex, shrug
from ..control.tasks import AIMED, TURNS, Posture, Task
from ..maths import Array
from ..maths.curves import clamp, ease
from ..maths.rotations import from_quaternions, from_vectors, logarithms, vee
from ..world.state import State

_CHEST_ROW = COUNT + AIMED.index(CHEST)
_STOIC, _THEATRICAL = 0.25, 1.75  # factors on the reflex
_IDLING, _LEAVING, _PAUSE = 0.9, 0.35, 0.2  # s in which an idle comes and goes, and of standing before it does
_STARTLED, _GLANCE = 0.35, (0.45, 1.6)  # the reflex's level that makes it look round; from and until so many s later
_CARRYING = 0.45  # s in which a clip for the upper body comes and goes
_JOLTED, _STARTLING = 0.25, 1.6  # s for which a blow is felt, and how much more than a push it startles
_SHYING, _SHRUGGING = 0.35, (0.07, 0.3)  # s after a brush that a shoulder is kept back; in which it goes and returns
_LONGEST = 0.05  # s between calls, beyond which another behaviour has had the body


@dataclass(frozen=True)
class Manners:
    """What an animator asks of it."""

    theatrics: float = 0.5  # from stoic at 0 to theatrical at 1
    look_at: Sight | None = None
    idle: Gesture | None = None  # None is the built-in one
    upper_body: Gesture | None = None
    grips: bool = False  # whether the gait's own hands hold one thing between them


class Demeanour:
    """Its fields are replaced, never changed, so a shallow copy keeps them."""

    def __init__(self, body: Body, manners: Manners) -> None:
        self._body, self.manners, self._built_in = body, manners, built_in_idle(body.size)
        self._idle = manners.idle or self._built_in
        self._show = _STOIC + manners.theatrics * (_THEATRICAL - _STOIC)
        # A body that needs more than a person's strength is never quite on its plan, and flailing would fell it.
        self._poise = natural_strength(body)
        self._reflex, self._gaze, self._time = Reflex(), Gaze(), 0.0
        self._startle: tuple[float, complex] = (-math.inf, 0j)
        self._rested = 0.0  # s for which it has stood
        self._ease = 0.0  # from 0 to 1, how far it has given way to its idle
        self._turns: Array | None = None
        self._jolt = 0j  # m/s lately gained
        self._carried, self._carrying = manners.upper_body, 1.0  # a clip and its share
        self._brushed, self._shrug = (-math.inf, 0.0), 0.0  # when and on which side someone last did; from -1 to 1
        self.locate: Callable[[Array], Array] | None = None  # for `Sight.aim`
        self.sway = 0j  # m by which the hips are to be off the middle of a stand

    @property
    def idling(self) -> float:
        """The idle's share of the upper body."""
        return self._ease and float(ease(np.array(self._ease)))

    @property
    def carrying(self) -> float:
        """And that of the upper body's own clip."""
        return float(ease(np.array(self._carrying))) if self._carried else 0.0

    def jolt(self, gained: complex, side: float) -> None:
        """Something has run into it, and given it this velocity. `side` is 1 for someone at its left shoulder."""
        self._jolt += gained
        if side:
            self._brushed = self._time, self._brushed[1] if self._shrug else side

    def _change_clips(self, seconds: float) -> None:
        """Each is put away before the next is taken up."""
        manners = self.manners
        if not self._carrying or self._carried is None:
            self._carried, self._carrying = manners.upper_body, 0.0
        self._carrying = clamp(
            self._carrying + seconds / (_CARRYING if _same(self._carried, manners.upper_body) else -_CARRYING), 0.0, 1.0
        )
        if not self._ease:
            self._idle = manners.idle or self._built_in

    def opening(self, state: State, resting: bool) -> State:
        """The first state, in the pose of whichever clip plays from the start."""
        self._ease, self._rested = (1.0, math.inf) if resting and self.manners.idle else (0.0, 0.0)
        if not (gesture := self.manners.upper_body or (self.manners.idle if resting else None)):
            return state
        local, turns = local_rotations(from_quaternions(state.orientations)), gesture.at(0.0)
        local[POSED], local[[ABDOMEN, CHEST]] = (
            from_vectors(turns[POSED]),
            local[[ABDOMEN, CHEST]] @ from_vectors(turns[CHEST] / 2),
        )
        spins = state.angular_velocities.copy()
        spins[POSED] = spins[CHEST]
        return replace(
            state, orientations=Rotation.from_matrix(world_rotations(local)).as_quat(), angular_velocities=spins
        )

    def turns(
        self,
        now: Snapshot,
        time: float,
        heading: float,
        error: complex,
        resting: bool,
        chest: Array,
        local: Array,
        arms: bool = True,
    ) -> Array | None:
        """(UPPER, 3) as a gesture's, for a reference with this `chest` in the world and these joints. None is none.

        `error` is the capture point's. The `arms` are left alone while they hold something.
        """
        seconds, manners, size = min(time - self._time, _LONGEST), self.manners, self._body.size
        if time - self._time > _LONGEST:
            self._reflex, self._gaze, self._ease, self._turns = Reflex(), Gaze(), 0.0, None
            self._jolt, self._shrug = 0j, 0.0
        self._time, self._rested = time, (self._rested + seconds / size**0.5) if resting else 0.0
        self._change_clips(seconds / size**0.5)
        self._jolt *= 1 - seconds / _JOLTED if abs(self._jolt) > 1e-3 else 0
        before, reflex = (
            self._reflex,
            self._reflex.after(error / self._poise, now.expected + _STARTLING * self._jolt, heading, seconds, size),
        )
        self._reflex = reflex
        if reflex.level > _STARTLED >= before.level and time > self._startle[0] + _GLANCE[1]:
            self._startle = time, -reflex.lurch
        wanted = self._rested > _PAUSE and not (reflex.level > _STARTLED and not manners.idle)
        wanted = wanted and _same(self._idle, manners.idle or self._built_in)
        self._ease = clamp(self._ease + seconds / size**0.5 / (_IDLING if wanted else -_LEAVING), 0.0, 1.0)
        shying = self._brushed[1] * (time < self._brushed[0] + _SHYING * size**0.5)
        self._shrug += (shying - self._shrug) * seconds / (_SHRUGGING[not shying] * size**0.5)
        self._shrug *= bool(shying) or abs(self._shrug) > 1e-2
        glancing = _GLANCE[0] < (time - self._startle[0]) / size**0.5 < _GLANCE[1]
        if not (
            self._ease
            or self._shrug
            or reflex.level
            or glancing
            or self._gaze.active
            or manners.look_at
            or self._carried
        ):
            self.sway = 0j
            return None
        turns, idle = self._gestures(time, local), self._idle
        self.sway = self.idling * idle.sway_at(time) * cmath.rect(1, heading) if self._ease else 0j
        if reflex.level:
            turns = turns + (1 - abs(self._shrug)) * reflex.turns(heading, self._show, arms and not self.grips)
        if self._shrug:
            turns = turns + shrug(self._shrug)
        aim = manners.look_at.aim(now, time, heading, size, self.locate) if manners.look_at else np.zeros(3)
        if glancing and not aim[0]:
            aim = glance(self._startle[1], heading, min(1.5 * manners.theatrics, 1.0))
        self._gaze = self._gaze.after(aim, seconds, size)
        return self._gaze.turned(turns, chest, local[HEAD], heading) if self._gaze.active else turns

    @property
    def grips(self) -> bool:
        shown = self._carried or (self._idle if self._ease == 1 and self._idle.posed else None)
        return shown.grips if shown else self.manners.grips and not (self._idle.posed and self._ease)

    def _gestures(self, time: float, local: Array) -> Array:
        turns, idle, clip = np.zeros((UPPER, 3)), self._idle, self._carried
        for gesture, share in ((idle, self.idling), (clip, self.carrying)):
            if gesture and share:
                own = gesture.at(time)
                if gesture.posed:
                    own[POSED] = logarithms(local[POSED].swapaxes(1, 2) @ from_vectors(own[POSED]))
                elif self.grips:
                    own[HEAD + 1 :] = 0
                rows = slice(CHEST if gesture is clip else PELVIS, UPPER)
                turns[rows] += share * (own[rows] - turns[rows])
        return turns

    def shown(
        self, posture: Posture, now: Snapshot, time: float, heading: float, error: complex, resting: bool
    ) -> tuple[Posture, list[Task]]:
        """A reference motion's posture as it is to be shown, and any task that goes with it."""
        rotations, velocities, accelerations = posture
        seconds, turns = (
            time - self._time,
            self.turns(now, time, heading, error, resting, rotations[_CHEST_ROW], rotations),
        )
        before, self._turns = self._turns, None
        if turns is not None:
            rows = np.zeros((TURNS, 3))
            rows[:UPPER], rows[_CHEST_ROW] = spread(turns), turns[CHEST]
            rotations, velocities, accelerations = (
                rotations @ from_vectors(rows),
                velocities.copy(),
                accelerations.copy(),
            )
            # What a clip sets outright has only its own motion, whatever the gait does meanwhile.
            posed = max(self.carrying, self.idling * self._idle.posed)
            self._turns = np.vstack([rows, rotations[POSED].reshape(-1, 3)])
            if before is not None and seconds > 0:
                velocities += (rows - before[:TURNS]) / seconds
                own = vee(before[TURNS:].reshape(-1, 3, 3).swapaxes(1, 2) @ rotations[POSED]) / seconds
                velocities[POSED] += posed * (own - velocities[POSED])
            accelerations[POSED] *= 1 - posed
        tasks: list[Task] = []
        if self.grips:
            tasks.append(grip_task(self._body, now, float(hand_span(self._body, world_rotations(rotations[:COUNT])))))
        return Posture(rotations, velocities, accelerations), tasks


def _same(first: Gesture | None, second: Gesture | None) -> bool:
    return (first and first.name) == (second and second.name)


def spread(turns: Array) -> Array:
    """A gesture's turns as those of the joints: the spine's two share what the chest does against the pelvis."""
    joints = turns.copy()
    joints[[ABDOMEN, CHEST]] = (turns[CHEST] - turns[PELVIS]) / 2
    return joints
