"""The whole body's motion through the next few footsteps: in the gait's style, and balanced.

It is rebuilt at every landing, from the holds that the feet really have. Starting, stopping, turning, slopes and
recovery steps are therefore all the same case.
"""

from dataclasses import dataclass

import numpy as np

from ...body.body import Body
from ...body.foot import CAMBER, YAW, furthest_rocks, hold_frames, rocker
from ...body.joints import local_rotations, natural_strength, torque_limits, world_rotations
from ...body.leg_ik import STRAIGHTEST, LegIK
from ...body.segments import ABDOMEN, CHEST, COUNT, FOOT, GRAVITY, HEAD, OUTWARD, PELVIS, SHIN, THIGH
from ...control.gains import Gains
from ...control.tasks import AIMED
from ...maths import Array, stable
from ...maths.curves import blur, differentiate, ease, look_up, rates_from_steps, soft_positive
from ...maths.rotations import about, apply, cross, from_vectors, vee
from ...world.ground import Ground
from ...world.options import tick_of
from . import gait as columns
from .clearance import swerves
from .crossing import go_around
from .gait import Gait
from .pendulum import balanced_path, smooth_height
from .steps import Stance, Step
from .timeline import Timeline, lay_out
from .track import Track

_INTERVAL = 1 / 60  # s between samples
_SMOOTHING = 0.03  # of the cycle, over which the hips' height is smoothed
_MOMENT_BLUR = 1.5  # samples; the trunk takes up what is sharper
_ON_EDGE = np.radians(2)  # of pitch, by which all of a foot's load is on one edge
_MOST_HEEL_LIFT = np.radians(28)  # beyond the cycle's own
_ANKLE_FLEX, _FLEX_EASE = np.radians([33, 8])  # of the shin over the foot, beyond which the heel must rise
_FLAT_FLEX = np.radians(14)  # more, before the push-off: a body on tiptoe has no sole left to balance on
_KNEE_SLACK, _BENT = 0.13, 0.45  # rad that a knee may be straighter than the gait's, and from which it may be more so
_ANKLE_EFFORT = 0.78  # of its strength; the rest is kept for balance
_RISE = (0.12, 0.55)  # g: the least and the most upward acceleration that is ever planned for
_DEEPEST_DROP = 0.5 * GRAVITY  # m/s²; any faster and the feet would be too light to grip
_SOLE_USED = 0.85  # of a flat sole's length; the rest is kept for balance
_MARCH_RISE = 0.045  # m that a foot is lifted in a step that goes nowhere
_FULL_CROUCH = np.radians(20)  # from which it sets the knee even of a cycle that is more bent; none leaves it alone
_CROUCH_SHIFT = 0.12  # legs that the centre of mass moves ahead of the hips for each rad of crouch
_CROUCH_LEAN = 0.35  # rad of forward lean for each rad of crouch
_UPPER = slice(0, THIGH[0])
_THIGHS, _SHINS, _FEET = (slice(pair[0], None, pair[1] - pair[0]) for pair in (THIGH, SHIN, FOOT))
_LEAN_SHARES = np.array([0.6, 0.4, -0.7])  # of a crouch's lean, for the pelvis, the abdomen and the head
_INTO_TURN = (0.08, 0.25)  # rad that the chest and the head turn ahead of the hips, at most
_LEAVING, _ARRIVING, _ALL_BUT_DOWN = (
    0.45,
    0.3,
    0.9,
)  # of a swing: until the foot is free; its approach; when reach tells
_LIGHT = 0.3  # of the weight, under which a knee moves freely
_SPARE_BEND = 0.7  # of a knee's bend beyond `_BENT`, that it may give up for reach
_CALM_POWER = 1.3  # with which a calmer gait drops more gently
_LIFT_EASE = 0.05  # rad over which the heel begins to rise for reach


@dataclass(frozen=True)
class _Feet:
    """Both feet over the timeline, before the heels rise for reach."""

    holds: Array  # (n, 2, 6) in the air, the hold that the foot would have if it were flat
    frames: Array
    pitch: Array
    push_off: Array
    knees: Array
    axes: Array
    pressure: Array  # from 0 at the heel to 1 at the ball
    hardest: Array  # (n,) the upward acceleration that the ankles can bear


@dataclass(frozen=True)
class _Reach:
    """What the legs (n, 2) are asked for, wherever the hips go."""

    ankles: Array  # as the gait has them
    lengths: Array  # from hip to ankle, with the gait's knees
    tiptoe: Array  # the ankles with the heels as high as they may go
    longest: Array  # with the knees as straight as they may be
    free: Array  # from 0 to 1: in the air, where a knee bends at least as the gait's does, which only lifts the foot
    unloaded: Array


@dataclass(frozen=True)
class _Trunk:
    """All above the legs, over the timeline."""

    rotations: Array  # (n, 14, 3, 3) in the world, with the legs' still to be filled in
    hips: Array  # (n, 2, 3) from the pelvis's origin


@dataclass(frozen=True)
class _Pose:
    root: Array
    rotations: Array
    ankles: Array
    pitch: Array
    shortfall: Array


class ReferenceGenerator:
    def __init__(self, body: Body, gait: Gait, ground: Ground, gains: Gains) -> None:
        self._gains = gains
        self._body, self._gait, self._ground, self._legs = body, gait, ground, LegIK(body)
        self._time_scale = body.size**0.5
        self._flex = max(_ANKLE_FLEX, _FLEX_EASE - gait.posture[:, _FEET, 1].min())
        ankle = _ANKLE_EFFORT * torque_limits(body)[FOOT[0]] * natural_strength(body)
        self._longest_lever = ankle / (body.mass * GRAVITY)  # m from the ankle at which it can bear the body's weight
        self._heel_lift = min(_MOST_HEEL_LIFT, furthest_rocks(body.soles[0], body.leg)[1] / 2)
        self._sole_used = _SOLE_USED / body.footprint[0] ** 0.5 / gait.calm
        self._smoothing = _SMOOTHING * gait.period * gait.calm
        self._shares = body.masses / body.mass
        self._middles = np.array([sole.middle for sole in body.soles])
        self._insteps = -gait.instep * np.array([sole.half_width for sole in body.soles]) * OUTWARD
        self._movement = gait.posture[:, _UPPER] - gait.standing[_UPPER]
        centres = body.joints(np.zeros(3), gait.poses) + apply(gait.poses, body.centres)
        self._offset = (self._shares @ centres).mean(axis=0)  # of the centre of mass from the hips

    def track(self, stance: Stance, steps: list[Step]) -> Track:
        """The motion through the first step. The others show where the body must be heading by then."""
        line = lay_out(self._gait, stance, steps, _INTERVAL * self._time_scale)
        return self._sample(line, *self._balance(line, stance, steps))

    def rehearse(self, stance: Stance, steps: list[Step], interval: float) -> tuple[Array, Array, Array]:
        """The motion through all the steps: phases, segment rotations, and the metres that each leg falls short."""
        line = lay_out(self._gait, stance, steps, interval)
        pose = self._balance(line, stance, steps)[0]
        return line.phase, pose.rotations, pose.shortfall

    def _balance(self, line: Timeline, stance: Stance, steps: list[Step]) -> tuple[_Pose, Array, Array, float]:
        """The poses, the centres of mass and of pressure, and the body's frequency as a pendulum."""
        feet, trunk = self._feet(line), self._upper_body(line, steps)
        reach = self._reach(line, feet)
        pressure = self._pressure(line, feet, feet.pitch)
        capture = pressure[-1, :2] if steps[-1].side is None else steps[-1].holds[steps[-1].side, :2]

        # First as a plain pendulum, and then again with the height and the angular momentum that this gives.
        offsets = apply(
            about(2, line.heading), self._offset + np.outer(line.crouch, (_CROUCH_SHIFT * self._body.leg, 0, 0))
        )
        lags = np.full(len(pressure), (self._body.leg + self._offset[2]) / GRAVITY)
        path = balanced_path(pressure[:, :2], lags, line.interval, stance.centre, capture)
        pose = self._pose(line, feet, reach, trunk, path - offsets[:, :2], stance)

        centre, moment = self._momentum(pose, line.interval)
        pressure = self._pressure(line, feet, pose.pitch)
        support = np.maximum(GRAVITY + differentiate(centre[:, 2], line.interval)[1], GRAVITY / 4)
        lags = (centre[:, 2] - pressure[:, 2]) / support
        moment = blur(moment, _MOMENT_BLUR)
        pivot = pressure[:, :2] + moment[:, 1::-1] * (1, -1) / support[:, None]
        path = balanced_path(pivot, lags, line.interval, stance.centre, capture)
        pose = self._pose(line, feet, reach, trunk, path - (centre - pose.root)[:, :2], stance)
        frequency = float(np.sqrt(GRAVITY / (centre[:, 2] - pressure[:, 2]).mean()))
        return pose, path, pressure, frequency

    def _feet(self, line: Timeline) -> _Feet:
        gait, swings = self._gait, line.swings
        vigour = line.vigour[:, None]
        style = np.minimum(vigour, 1)
        legs = look_up(gait.legs, line.phase % 1)
        swing = np.stack([look_up(gait.swings[:, side], swings[:, side]) for side in (0, 1)], axis=1)
        plain = ease(swings)
        progress = plain + style * (swing[..., columns.PROGRESS] - plain)
        holds = line.origins + progress[..., None] * (line.targets - line.origins)
        sway = style * swing[..., columns.SWAY]
        holds[..., 0] -= sway * stable.sin(holds[..., YAW])
        holds[..., 1] += sway * stable.cos(holds[..., YAW])
        knees_out = go_around(self._body, self._gains, line, holds)
        march = _MARCH_RISE * self._body.size * stable.sin(np.pi * swings)
        holds[..., 2] += march + style * (swing[..., columns.RISE] - march)
        pitch = legs[..., columns.PITCH] * vigour
        holds[..., :3] += swerves(self._ground, self._body, line, holds, pitch, progress)
        turned = about(2, (holds[..., YAW] - gait.toe_out + line.heading[:, None]) / 2 + knees_out)
        holds[..., YAW] += style * swing[..., columns.TURN]
        holds[..., CAMBER] += style * swing[..., columns.ROLL]

        knees = gait.standing_knee + style * (legs[..., columns.KNEE] - gait.standing_knee)
        if line.crouch.any():
            # A leg shortens with the square of its knee angle, so this lowers the whole cycle by one distance.
            middle = gait.standing_knee + style * (np.array(gait.middle_knees) - gait.standing_knee)
            crouch = line.crouch[:, None]
            lowered = (crouch**2 - middle**2) * np.where(crouch > middle, 1, ease(crouch / _FULL_CROUCH))
            knees = np.sqrt(np.maximum(knees**2 + lowered, np.minimum(knees, crouch) ** 2))
        axes = legs[..., columns.KNEE_AXIS] * style[..., None]
        axes[..., 0] -= (1 - style) * stable.sin(gait.toe_out)
        axes[..., 1] += 1 - style
        pressure = 0.5 + self._sole_used * style * (legs[..., columns.PRESSURE] - 0.5)
        heel, ball, _ = self._legs.soles
        lever = (np.abs(heel + pressure * (ball - heel)) * line.loads).max(axis=1)
        return _Feet(
            holds=holds,
            frames=hold_frames(holds),
            pitch=pitch,
            push_off=legs[..., columns.PUSH_OFF] * ease(3 * vigour) * (1 - ease(swings / _LEAVING)),
            knees=np.maximum(knees, STRAIGHTEST),
            axes=apply(turned, axes),
            pressure=pressure,
            hardest=GRAVITY * np.clip(self._longest_lever / (lever + 1e-6) - 1, *_RISE),
        )

    def _upper_body(self, line: Timeline, steps: list[Step]) -> _Trunk:
        posture = self._gait.standing[_UPPER] + line.vigour[:, None, None] * look_up(self._movement, line.phase % 1)
        posture[:, (PELVIS, ABDOMEN, HEAD), 1] += np.outer(_CROUCH_LEAN * line.crouch, _LEAN_SHARES)
        # The trunk banks with the turn, and the head looks into it.
        speed = line.vigour * self._gait.stride / 2 / steps[0].duration
        posture[:, PELVIS, 0] -= stable.arctan(speed * line.turning / GRAVITY)
        posture[:, (CHEST, HEAD), 2] += stable.tanh(line.turning * self._time_scale)[:, None] * _INTO_TURN
        local, rotations = from_vectors(posture), np.empty((len(posture), COUNT, 3, 3))
        local[:, PELVIS] = about(2, line.heading) @ local[:, PELVIS]
        rotations[:, _UPPER] = world_rotations(local)
        return _Trunk(rotations, (local[:, PELVIS] @ self._body.offsets[_THIGHS].T).transpose(0, 2, 1))

    def _pressure(self, line: Timeline, feet: _Feet, pitch: Array) -> Array:
        """The centre of pressure (n, 3). A foot that rocks on an edge can only press there."""
        heel, ball, _ = self._legs.soles
        along = feet.pressure + np.minimum(np.abs(pitch) / _ON_EDGE, 1) * ((pitch > 0) - feet.pressure)
        points = feet.holds[..., :3] + feet.frames[..., 0] * (heel + along * (ball - heel))[..., None]
        points += feet.frames[..., 1] * (self._middles + np.minimum(line.vigour, 1)[:, None] * self._insteps)[..., None]
        return (points * line.loads[..., None]).sum(axis=1)

    def _ankles(self, line: Timeline, feet: _Feet, pitch: Array) -> Array:
        return feet.holds[..., :3] + apply(feet.frames, rocker(self._legs.soles, pitch, line.swings))

    def _reach(self, line: Timeline, feet: _Feet) -> _Reach:
        # A bent leg has length to spare, so the hips need not dip for it.
        straightest = (
            feet.knees - _KNEE_SLACK - np.maximum(line.crouch[:, None] / 2, _SPARE_BEND * (feet.knees - _BENT))
        )
        aloft = ease((1 - line.swings) / _ARRIVING)
        return _Reach(
            ankles=self._ankles(line, feet, feet.pitch),
            lengths=self._legs.length(feet.knees),
            tiptoe=self._ankles(line, feet, feet.pitch + self._heel_lift * feet.push_off),
            longest=self._legs.length(np.maximum(straightest, STRAIGHTEST)),
            free=ease(line.swings / _LEAVING) * aloft,
            unloaded=ease(1 - line.loads / _LIGHT) * aloft * np.where(line.swings > 0, 1, feet.push_off),
        )

    def _height(self, line: Timeline, feet: _Feet, reach: _Reach, hips: Array, stance: Stance) -> Array:
        """How far (n,) to raise the hips (n, 2, 3), for the gait's own knees."""

        def above(ankles: Array, lengths: Array) -> Array:
            x, y, z = (ankles - hips).transpose(2, 0, 1)
            return z + np.sqrt(np.maximum(lengths**2 - x * x - y * y, lengths**2 / 3))

        wanted = ((above(reach.ankles, reach.lengths) - feet.holds[..., 2]) * line.loads).sum(axis=1) + line.level
        ceilings = np.where(
            (line.swings > 0) & (line.swings < _ALL_BUT_DOWN), np.inf, above(reach.tiptoe, reach.longest)
        )
        bounds = (_DEEPEST_DROP / self._gait.calm**_CALM_POWER, feet.hardest)
        return smooth_height(wanted, np.minimum(*ceilings.T), bounds, line.interval, self._smoothing, stance.height)

    def _pose(self, line: Timeline, feet: _Feet, reach: _Reach, trunk: _Trunk, places: Array, stance: Stance) -> _Pose:
        """Put the hips over `places`, and solve the legs."""
        hips = trunk.hips.copy()
        hips[..., :2] += places[:, None]
        height = self._height(line, feet, reach, hips, stance)
        hips[..., 2] += height[:, None]

        # A trailing leg that would be straighter than the gait's gains its reach by lifting the heel.
        seen = np.einsum("nsij,nsi->nsj", feet.frames, hips - feet.holds[..., :3])
        short = soft_positive(self._legs.heel_lift(seen, reach.lengths) - feet.pitch - _LIFT_EASE, _LIFT_EASE)
        pitch = feet.pitch + self._heel_lift * stable.tanh(short / self._heel_lift) * feet.push_off
        wanted = self._ankles(line, feet, pitch)
        thighs, knees, ankles = self._legs.solve(hips, wanted, feet.axes, feet.knees, reach.free, reach.unloaded)
        shins = thighs @ about(1, knees)
        # Going downhill, it is the ankle that runs out first.
        along = np.einsum("nsij,nsi->nsj", feet.frames, shins[..., 2])
        flex = self._flex + _FLAT_FLEX * (1 - feet.push_off)
        excess = soft_positive(stable.arctan2(along[..., 0], along[..., 2]) - pitch - flex, _FLEX_EASE)
        if excess.any():
            pitch = pitch + excess
            wanted = self._ankles(line, feet, pitch)
            thighs, knees, ankles = self._legs.solve(hips, wanted, feet.axes, feet.knees, reach.free, reach.unloaded)
            shins = thighs @ about(1, knees)
        rotations = trunk.rotations.copy()
        rotations[:, _THIGHS], rotations[:, _SHINS], rotations[:, _FEET] = thighs, shins, feet.frames @ about(1, pitch)
        shortfall = (ankles - wanted)[..., 2] * (line.swings == 0)
        return _Pose(np.column_stack([places, height]), rotations, ankles, pitch, shortfall)

    def _momentum(self, pose: _Pose, interval: float) -> tuple[Array, Array]:
        """The centre of mass (n, 3), and the rate of the angular momentum about it for each kilogram (n, 3)."""
        body, rotations = self._body, pose.rotations
        centres = body.joints(pose.root, rotations) + apply(rotations, body.centres)
        centre = self._shares @ centres
        arms = centres - centre[:, None]
        orbit = self._shares @ cross(arms, differentiate(arms, interval)[1])
        turns = rates_from_steps(vee(rotations[1:] @ rotations[:-1].swapaxes(2, 3)) / interval, interval)[1]
        return centre, orbit + body.inertias[:, 1] / body.mass @ turns

    def _sample(self, line: Timeline, pose: _Pose, path: Array, pressure: Array, frequency: float) -> Track:
        keep = slice(0, line.landing + 3)
        rotations = np.concatenate([local_rotations(pose.rotations[keep]), pose.rotations[keep, AIMED]], axis=1)
        turns = vee(rotations[:-1].swapaxes(2, 3) @ rotations[1:]) / line.interval
        points = np.concatenate([pose.root[keep, None], pose.root[keep, None], pose.ankles[keep]], axis=1)
        points[:, 0, :2] = path[keep]
        return Track.of(
            line.interval,
            tick_of(self._body),
            frequency,
            (rotations, *rates_from_steps(turns, line.interval)),
            (points, *differentiate(points, line.interval)),
            np.column_stack([pose.pitch, line.phase, line.heading, line.turning])[keep],
            np.column_stack([pressure[keep, :2], line.loads[keep, 0]]),
        )
