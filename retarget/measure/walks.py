"""Find a walk cycle: choose the action, cut the cycle from it, and fit it to another body."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ...errors import CycleError, SettingError
from ...host import bpy
from ...physics.body.body import Body
from ...physics.body.segments import ABDOMEN, CHEST, HEAD
from ...physics.maths import Array, stable
from ...physics.maths.transforms import Y, turn
from ...physics.motion.capture_rate import capture_rate
from ...physics.motion.clips import Cycle, Hints
from ...physics.motion.cycle import find_cycle
from ...runtime.aside import aside
from ...runtime.digest import remembered
from ...runtime.progress import Steps
from ..blender import actions
from ..blender.clock import action_fps
from ..blender.provenance import Origin, current_bake, recall
from ..blender.stage import staged
from .measure import Measured
from .parts import Loop, Reel, held_tips, measure_tips
from .reading import Reading, read, sample_times, uncover
from .spare_actions import playing, spare_walk
from .walk_names import named_as_walks

BUILT_INS = BUILT_IN_WALK, BUILT_IN_RUN = "BUILT_IN_WALK", "BUILT_IN_RUN"
REFLECTION = np.diag([1.0, -1.0, 1.0, 1.0])
MOST_LISTED = 8
MOST_LEAN = np.radians(35)  # that a fitted trunk is tilted to match its source's


@dataclass(frozen=True)
class SourceWalk:
    """A cycle on the body that it was read from."""

    measured: Measured
    loop: Loop
    frames: Array  # of the source action, for each sample of the clip
    warnings: tuple[str, ...] = ()
    mirrored: bool = False

    @property
    def tips(self) -> Array:
        """(samples, 6, 4, 4), of which only the rotations carry over to another body."""
        tips = held_tips(self.measured, measure_tips(self.measured))
        return REFLECTION @ tips[:, np.arange(tips.shape[1]) ^ 1] @ REFLECTION if self.mirrored else tips

    @property
    def period(self) -> float:
        """In frames of the source action."""
        return float(self.loop.cycle.period / self.loop.interval * (self.frames[1] - self.frames[0]))

    @property
    def first_frame(self) -> float:
        """Where phase 0 lies."""
        return float(self.frames[0] + self.period * self.loop.cycle.start / self.loop.cycle.period)

    def phases(self, contact: tuple[float, float] | None) -> tuple[float, float] | None:
        """A foot's strike and lift, from frames of the action. The lift may wrap round to an earlier frame."""
        if contact is None:
            return None
        strike, lift = contact
        if not 0 < (lift - strike) % self.period or lift - strike >= self.period:
            raise SettingError(
                f"A foot cannot be down from frame {strike:g} to {lift:g}: the whole cycle is {self.period:.3g} "
                "frames. Give the frame on which it lands, and the next on which it lifts."
            )
        start = (strike - self.first_frame) / self.period % 1
        return start, start + (lift - strike) / self.period % 1

    def share(self, frames: float | None) -> float | None:
        """A number of frames as a share of the cycle."""
        return None if frames is None else frames / self.period


@dataclass(frozen=True)
class Acting:
    """Any clip, on the body that it was read from. A bake plays it as it does a `SourceWalk`."""

    measured: Measured
    frames: Array  # of the source action, for each sample
    loop: Reel = field(default_factory=Reel)

    @property
    def tips(self) -> Array:
        return held_tips(self.measured, measure_tips(self.measured))


def resolve(rig: Any, asked: Origin) -> Origin:
    """Fill in what was not asked for from the rig's active action, looking through any bake to its own origin."""
    owner = rig if asked.source is None else asked.source
    if owner in BUILT_INS:
        return Origin(source=owner)
    action = asked.cycle or current_bake(owner) or playing(owner)
    provenance = recall(action)
    if provenance and not (asked.source and provenance.origin.source):
        old = provenance.origin
        asked = Origin(
            old.cycle, asked.frames or old.frames, asked.source or old.source, asked.source_fps or old.source_fps
        )
        action = old.cycle
        if old.source in BUILT_INS:
            return old
    action = action or playing(owner, active=False) or spare_walk(owner)
    if action is None:
        likely = _likely_walks(owner, None)
        raise CycleError(
            f"'{owner.name}' has no action to take a walk from. Pick one under Surefoot > Cycle, take one from "
            f"another armature under Surefoot > Source, or use the built-in walk.{likely}"
        )
    return replace(asked, cycle=action, source=None if asked.source == rig else asked.source)


@contextmanager
def suggesting_walks(rig: Any, origin: Origin) -> Iterator[None]:
    """Add the action's name, and those of likelier ones, to a refusal of the cycle."""
    try:
        yield
    except CycleError as error:
        if origin.cycle is None:
            raise
        likely = _likely_walks(origin.source or rig, origin.cycle)
        raise type(error)(f"Cannot walk with '{origin.cycle.name}'. {error}{likely}") from error


def _likely_walks(rig: Any, tried: Any) -> str:
    names = [
        action.name
        for action in bpy.data.actions
        if actions.UNDERLAY not in action
        if action != tried and not recall(action) and actions.count_bone_curves(rig, actions.curves_of(rig, action))
    ]
    walks = named_as_walks(names)
    listed = ", ".join(f"'{name}'" for name in (walks or names)[:MOST_LISTED])
    return f" {'Likely walks' if walks else 'Other actions'}: {listed}." if names else ""


def _cycle_of(measured: Measured, interval: float, hints: Hints) -> Cycle:
    return remembered(find_cycle, measured.body, measured.clip(interval), hints)


def cut_walk(reading: Reading, source_fps: float | None, warnings: list[str]) -> Steps[SourceWalk]:
    body, fps = reading.measured.body, source_fps or action_fps()
    interval = float(reading.frames[1] - reading.frames[0]) / fps
    cycle = yield from aside(_cycle_of, reading.measured, interval, reading.hints)
    if source_fps is None and reading.on_every_frame:
        frames, duration = cycle.period * fps, (len(reading.frames) - 1) * interval
        if rate := capture_rate(body, cycle, frames, duration):
            warning = (
                f"The cycle has a key on each of its {frames:.0f} frames, and moves like motion capture at {rate} fps. "
                f"It is retimed to that rate, from {cycle.period:.2f} to {frames / rate:.2f} s. If it is meant to be "
                f"so slow, set Frame Rate to {fps:g}."
            )
            return (yield from cut_walk(reading, rate, [*warnings, warning]))
    return SourceWalk(reading.measured, Loop(interval, cycle), reading.frames, (*warnings, *cycle.warnings))


def read_other_walk(origin: Origin, bones: Mapping[str, str]) -> Steps[SourceWalk]:
    """The walk of an origin whose source is an armature."""
    frames, warnings = sample_times(origin.source, origin.cycle, origin.frames)
    with staged(origin.source) as stage:
        uncover(stage)
        stage.play(origin.cycle)
        reading = yield from read(stage, frames, bones, None)
    # Its size is of no account: only its proportions carry over.
    warnings += [f"Source: {warning}" for warning in reading.warnings if warning not in reading.measured.warnings]
    return (yield from cut_walk(reading, origin.source_fps, warnings))


def leaned(source: Body, body: Body, rotations: Array) -> Array:
    """The source's rotations, for another body. Each trunk's zero is its own usual pose, so a stoop would be lost."""
    wanted, own = (each.offsets[CHEST : HEAD + 1].sum(axis=0) for each in (source, body))
    lean = np.clip(stable.arctan2(wanted[0], wanted[2]) - stable.arctan2(own[0], own[2]), -MOST_LEAN, MOST_LEAN)
    rotations = rotations.copy()
    rotations[:, [ABDOMEN, CHEST]] = rotations[:, [ABDOMEN, CHEST]] @ turn(Y, lean)
    return rotations


def fit_cycle(walk: SourceWalk, body: Body, travel_scale: float) -> Cycle:
    """The same directions of limbs and trunk on another body, with the same timing."""
    cycle = walk.loop.cycle
    travel, rotations = (
        None if cycle.travel is None else cycle.travel * travel_scale,
        leaned(walk.measured.body, body, cycle.rotations),
    )
    return replace(cycle, travel=travel, root=cycle.root * travel_scale, rotations=rotations)
