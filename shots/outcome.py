"""What a take's record holds: how it went in plain words, and its simulation on the scene's frames."""

from collections import Counter
from typing import Any

import numpy as np

from ..physics.body.body import Body
from ..physics.body.segments import COUNT, GRAVITY
from ..physics.maths.rotations import apply, from_quaternions
from ..physics.motion.take import Take, capsules_of
from ..physics.simulation.character import Conditions
from ..retarget.bake.playback import frame_times
from ..retarget.blender.clock import first_frame, frame_at
from ..takes.record import Outcome, Simulated
from .causes import disturbance, likely_cause

STRAY = 0.45  # legs from the route that are worth a word
LEAST_SUPPORT = 0.2  # body weights, below which a force's direction says little about where it acts


def _counted(count: int, thing: str) -> str:
    return f"{count} {thing}{'s' * (count != 1)}"


def outcome_of(take: Take, conditions: Conditions, report: dict[str, Any], warnings: list[str]) -> Outcome:
    fall = None if take.fall_time is None else frame_at(take.fall_time)
    times = [push["time"] for push in report.get("pushes", ())] or [push.time for push in conditions.pushes]
    pushes = [frame_at(time) for time in times if time < len(take.root) * take.interval]
    felt = [push for push in report.get("pushes", ()) if push["fell"] or not _down(report, push["frame"])]
    details = [] if fall is None else [f"The likely cause of the fall is {report['cause']}."]
    details += [f"The push on frame {push['frame']} {_effect(push)}." for push in felt]
    details += [f"It was pushed on frame {frame}." for frame in pushes if "pushes" not in report]
    details += dict.fromkeys(
        f"It rose {jump['height']:.2f} m and went {jump['distance']:.2f} m." for jump in report.get("jumps", ())
    )
    if passed := [gate["passed"] for gate in report.get("gates", ())]:
        details.append(f"It passed {sum(passed)} of {_counted(len(passed), 'gate')}.")
    if take.body and report.get("stray", 0) > STRAY * take.body.leg:
        time = report["stray_time"]
        cause = "the fall" if take.falls and take.falls[0].lost < time else likely_cause(take, conditions, time)
        details.append(f"It was {report['stray']:.2f} m off its way on frame {frame_at(time)}, likely from {cause}.")
    if (
        fall is None
        and report.get("arrived") is False
        and (cause := disturbance(take, conditions, take.spans[-1].end) or "")
    ):
        details.append(f"It did not arrive, likely because of {cause}.")
    if furthest := report.get("furthest"):
        side = {"_l": "left ", "_r": "right "}.get(furthest["part"][-2:], "")
        part = side + furthest["part"][: -2 if side else None].replace("_", " ")
        details.append(
            f"It is furthest from the clip on frame {furthest['frame']}: {furthest['degrees']:.0f}° at the {part}."
        )
    if report.get("assist_impulse"):
        details.append(f"Assist gave {report['assist_impulse']:.0f} N·s of help.")
    markers = [(frame, "Push") for frame in pushes] + [(each["frame"], "Fall") for each in report["falls"]]
    ups = [each["up_frame"] for each in report["falls"] if each["up_frame"] is not None]
    markers += [(frame, "Up") for frame in ups]
    details += [f"It fell again on frame {each['frame']}." for each in report["falls"][1:]]
    markers += [(each["frame"], each["name"]) for each in report.get("beats", ())]
    for start, end in report.get("assisted", ()):
        markers += [(frame_at(start), "Assist"), (frame_at(end), "Assist Ends")]
    headline = _success(take, report) + _stumbling(take, conditions) if fall is None else f"Fell at frame {fall}"
    headline += f", and was up at frame {ups[0]}" if ups else ""
    return Outcome(headline, details, warnings, fall is not None, markers)


def _down(report: dict[str, Any], frame: int) -> bool:
    return any(each["frame"] <= frame < (each["up_frame"] or np.inf) for each in report["falls"])


def _stumbling(take: Take, conditions: Conditions) -> str:
    """The end of the headline, for the stumbles that no push accounts for."""
    causes = [likely_cause(take, conditions, time) for time in take.report.get("stumbles", ())]
    if not (causes := [cause for cause in causes if not cause.startswith(("push", "the push"))]):
        return ""
    times = "once" if len(causes) == 1 else f"{len(causes)} times"
    return f", but stumbled {times}, likely from {Counter(causes).most_common(1)[0][0]}"


def _success(take: Take, report: dict[str, Any]) -> str:
    if beats := report.get("beats"):
        done = sum(each["done"] for each in beats)
        return f"Played {_counted(done, 'beat')}" + f" of {len(beats)}" * (done < len(beats))
    if "clip_error" in report:
        return f"Followed the clip within {report['clip_error']:.1f}°" + ", with help" * bool(report["assist_impulse"])
    if pushes := report.get("pushes"):
        steps = max(push["steps_to_recover"] or 0 for push in pushes)
        return (
            f"Recovered in {'at most ' * (len(pushes) > 1)}{_counted(steps, 'step')}" if steps else "Kept its footing"
        )
    if "gates" in report:
        return f"Rode for {(len(take.root) - 1) * take.interval:.0f} s" + " and stopped" * bool(report.get("stopped"))
    if report.get("speed"):
        ran = sum(end - start for start, end in report.get("runs", ())) > len(take.root) * take.interval / 3
        return f"{'Ran' if ran else 'Walked'} {_counted(report['steps'], 'step')} at {report['speed']:.2f} m/s"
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
    force = (impulse[last] - impulse[first]) / (last - first)[:, None] / (body.mass * GRAVITY * body.gravity)

    plane = take.floors[ticks].mean(axis=1)
    support = (force * plane[:, :3]).sum(axis=1, keepdims=True)
    line = np.where(support > LEAST_SUPPORT, force / np.maximum(support, LEAST_SUPPORT), plane[:, :3])
    pivot = centre - line * ((centre * plane[:, :3]).sum(axis=1) - plane[:, 3])[:, None]
    capsules = capsules_of(body, take.root[ticks], rotations) / scale
    return Simulated(first_frame(), scale, body.radii / scale, capsules, centre / scale, force, pivot / scale)
