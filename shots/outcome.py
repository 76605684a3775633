"""What a take's record holds: how it went in plain words, and its simulation on the scene's frames."""

from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np

from ..physics.body.body import Body
from ..physics.body.segments import COUNT, GRAVITY
from ..physics.maths.rotations import apply, from_quaternions
from ..physics.motion.take import Take, capsules_of
from ..retarget.bake.playback import frame_times
from ..takes.record import Outcome, Simulated

LEAST_SUPPORT = 0.2  # body weights, below which a force's direction says little about where it acts


def _counted(count: int, thing: str) -> str:
    return f"{count} {thing}{'s' * (count != 1)}"


def outcome_of(
    take: Take, report: dict[str, Any], fall: int | None, pushes: Sequence[int], warnings: list[str]
) -> Outcome:
    """`fall` and `pushes` are frames."""
    felt = [push for push in report.get("pushes", ()) if fall is None or push["fell"] or push["frame"] < fall]
    details = [f"The push on frame {push['frame']} {_effect(push)}." for push in felt]
    details += [f"It was pushed on frame {frame}." for frame in pushes if "pushes" not in report]
    details += dict.fromkeys(
        f"It rose {jump['height']:.2f} m and went {jump['distance']:.2f} m." for jump in report.get("jumps", ())
    )
    if passed := [gate["passed"] for gate in report.get("gates", ())]:
        details.append(f"It passed {sum(passed)} of {_counted(len(passed), 'gate')}.")
    if report.get("assist_impulse"):
        details.append(f"Assist gave {report['assist_impulse']:.0f} N·s of help.")
    markers = [(frame, "Push") for frame in pushes] + ([] if fall is None else [(fall, "Fall")])
    headline = _success(take, report) if fall is None else f"Fell at frame {fall}"
    return Outcome(headline, details, warnings, fall is not None, markers)


def _success(take: Take, report: dict[str, Any]) -> str:
    if pushes := report.get("pushes"):
        steps = max(push["steps_to_recover"] or 0 for push in pushes)
        return (
            f"Recovered in {'at most ' * (len(pushes) > 1)}{_counted(steps, 'step')}" if steps else "Kept its footing"
        )
    if "gates" in report:
        return f"Rode for {(len(take.root) - 1) * take.interval:.0f} s" + " and stopped" * bool(report.get("stopped"))
    if report.get("speed"):
        return f"Walked {_counted(report['steps'], 'step')} at {report['speed']:.2f} m/s"
    if landed := sum(bool(jump["landed"]) for jump in report.get("jumps", ())):
        return "Landed the jump" if landed == 1 else f"Landed {landed} jumps"
    return "Stayed on its feet"


def _effect(push: dict[str, Any]) -> str:
    if push["fell"]:
        return "knocked it down"
    steps = push["steps_to_recover"]
    recovery = f"it recovered in {_counted(steps, 'step')}" if steps else "it kept its footing"
    rehearsed = ", thanks to rehearsal" if push["rehearsed"] else ""
    return f"put it {push['detour'] * 100:.0f} cm off its line, and {recovery}{rehearsed}"


def on_frames(body: Body, take: Take, scale: float, fps: float) -> Simulated:
    """The nearest tick to each frame, and the mean force over the frame's time."""
    moments = frame_times(len(take.root), take.interval, fps) / take.interval
    ticks, reach = np.round(moments).astype(int), 0.5 / (fps * take.interval)
    rotations = from_quaternions(take.orientations[ticks].reshape(-1, 4)).reshape(-1, COUNT, 3, 3)
    centre = body.masses @ (body.joints(take.root[ticks], rotations) + apply(rotations, body.centres)) / body.mass

    impulse = np.vstack([np.zeros(3), np.cumsum(take.ground_force, axis=0)])
    first, last = (np.clip(ticks + side, 0, len(take.root)) for side in (-round(reach), round(reach) + 1))
    force = (impulse[last] - impulse[first]) / (last - first)[:, None] / (body.mass * GRAVITY)

    plane = take.floors[ticks].mean(axis=1)
    support = (force * plane[:, :3]).sum(axis=1, keepdims=True)
    line = np.where(support > LEAST_SUPPORT, force / np.maximum(support, LEAST_SUPPORT), plane[:, :3])
    pivot = centre - line * ((centre * plane[:, :3]).sum(axis=1) - plane[:, 3])[:, None]
    capsules = capsules_of(body, take.root[ticks], rotations) / scale
    first_frame = bpy.context.scene.frame_start
    return Simulated(first_frame, scale, body.radii / scale, capsules, centre / scale, force, pivot / scale)
