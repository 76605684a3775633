"""`api.track` and `api.find_contacts`."""

import itertools
import math
from collections.abc import Generator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

import numpy as np

from .. import arguments as check
from ..errors import CycleError, SettingError
from ..physics.behaviours.track.contacts import Correction
from ..physics.behaviours.track.scoring import Sheet
from ..physics.body.body import Body
from ..physics.body.segments import FOOT, NAMES
from ..physics.maths import Array
from ..physics.motion.clips import Clip
from ..physics.motion.splicing import LIMBS, HandBack, Passage, spliced
from ..physics.motion.take import Take
from ..physics.scenarios.performance import TrackRequest
from ..physics.scenarios.track import Tracked, contacts_of, simulate_track
from ..physics.world.ground import Floor, Ground
from ..retarget.bake.bake import fit
from ..retarget.bake.root_motion import MODES
from ..retarget.blender.clock import from_frame, starting_at
from ..runtime.aside import aside
from ..runtime.background import drained
from ..runtime.memory import return_freed
from ..runtime.progress import Steps, mapped
from .acting import StagedClip, floor_of, read_scene
from .conditions import Push, read_conditions
from .gravity import under_gravity
from .manners import read_manners
from .result import Result, finish, simulate
from .scenery import grounds_of, read_ground

HAND_BACKS = ("OFFSET", "RETURN", "NONE")
_FEET = [NAMES[foot] for foot in FOOT]
_ALOFT = 0.25  # legs over the ground, that a clip must come within
_LATER = 6.0  # s past the range that are searched for a hand-back
_LOOKING_BACK = 1.2  # s before a hand-back, at which the head is given back to the clip
_TRAVELS = 0.1  # legs

Frames = tuple[float, float]
Contacts = dict[str, list[tuple[int, int]]]


def track_steps(
    rig: Any,
    *,
    clip: Any = None,
    frames: Frames | None = None,
    source: Any = None,
    source_fps: float | None = None,
    hand_back: str = "OFFSET",
    contacts: Mapping[str, Sequence[Frames]] | None = None,
    ground: Any = None,
    pushes: Sequence[Push] = (),
    colliders: Sequence[Any] = (),
    strength: Any = None,
    limbs: Mapping[str, Any] | None = None,
    assist: float | str = 0.0,
    rehearse: bool = True,
    get_up: bool = False,
    get_up_delay: float = 0.2,
    get_up_clip: Any = None,
    theatrics: float = 0.5,
    look_at: Any = None,
    start_frame: int | None = None,
    friction: float = 0.9,
    gravity: float | None = None,
    stature: float | None = None,
    root_motion: str = "AUTO",
    bones: Mapping[str, str] | None = None,
    source_bones: Mapping[str, str] | None = None,
) -> Generator[float, None, Result]:
    """Simulate the rig following any clip by joint torques, and bake that to a new action. See docs/guide/track.md.

    `track` returns the result. `track_steps` yields the fraction done on the way to it, and changes the scene only in
    its last step, so closing it cancels the bake.
    """
    check.require_editable(rig)
    hand_back, root_motion = (
        check.choice("hand_back", hand_back, HAND_BACKS),
        check.choice("root_motion", root_motion, MODES),
    )
    helped, rehearse = (
        isinstance(assist, str) and bool(check.choice("assist", assist, ["AUTO"])),
        check.flag("rehearse", rehearse),
    )
    marked, start = _checked_contacts(contacts), check.frame("start_frame", start_frame)
    with ExitStack() as drafts:
        reading = read_scene(
            rig, drafts, clip=clip, frames=frames, source=source, source_fps=source_fps,
            stature=stature, bones=bones, source_bones=source_bones,
        )  # fmt: skip
        scene = yield from from_frame(start, reading)
        if start is not None and source in (None, rig) and start != scene.start + scene.first:
            raise SettingError("A rig's own clip keeps its frames, so it takes no Start Frame. Give Frames instead.")
        character, (part, begin), begins = (
            scene.character,
            scene.part(check.flag("get_up", get_up)),
            scene.start + scene.first,
        )
        (body, felt), interval = under_gravity(character.body, gravity), part.interval
        seconds, most = (scene.last - scene.first) * interval, (begin + len(part.root) - 1 - scene.first) * interval
        with starting_at(begins):
            given = read_conditions(
                character, seconds, friction=friction, strength=strength, limbs=limbs, pushes=pushes,
                colliders=colliders, assist=0.0 if isinstance(assist, str) else assist, until=most,
            )  # fmt: skip
            character, conditions = yield from read_manners(
                character, given.conditions, most, get_up=get_up, get_up_delay=get_up_delay, get_up_clip=get_up_clip, 
                theatrics=theatrics, look_at=look_at,
            )  # fmt: skip
        if (sight := conditions.manners.look_at) and hand_back != "NONE" and most > seconds:
            conditions = replace(
                conditions, manners=replace(conditions.manners, look_at=replace(sight, end=seconds - _LOOKING_BACK))
            )
        still = [
            given.objects[each.name]
            for each in given.conditions.colliders
            if each.mass is None and len(each.positions) == 1 and each.name in given.objects
        ]
        floor, terrain, surfaces, warnings = yield from from_frame(begins, _read_grounds(scene, part, ground, still))
        request = TrackRequest(
            **vars(conditions),
            time=(scene.first - begin) * interval,
            seconds=seconds,
            after_fall=most if hand_back != "NONE" else seconds,
            ground=terrain,
            surfaces=surfaces,
            corrections=_corrections(marked, scene.start + begin, part),
            hands_back=hand_back != "NONE" and most > seconds,
            returns=hand_back == "RETURN",
            rehearse=rehearse,
            helped=helped,
        )
        return_freed()
        yield 0.0
        tracked = yield from simulate(character, simulate_track, body, part, request)
        take, shown, said, figures = yield from _handed_back(scene, tracked, body, request, hand_back)
        said += _faults(tracked, scene.start + begin, interval, helped)
        figures |= {
            "floor": floor / character.measured.scale,
            "contacts": _on_frames(tracked.contacts, scene.start + begin, interval),
        }
        if tracked.faults and take.fall_time is not None and not tracked.hit:
            take = replace(take, report=take.report | {"hazard": f"the clip, whose frames {tracked.faults[-1][1]}"})
        fitted = yield from from_frame(scene.start, fit(character, shown, "Surefoot Animation", root_motion))
    with starting_at(begins):
        told = [*felt, *warnings, *given.warnings, *said]
        return finish(
            fitted, take, request, warnings=told, figures=figures, props=given.props, scenery=grounds_of(ground)
        )


track = drained(track_steps)


def find_contacts_steps(
    rig: Any,
    *,
    clip: Any = None,
    source: Any = None,
    source_fps: float | None = None,
    ground: Any = None,
    stature: float | None = None,
    bones: Mapping[str, str] | None = None,
    source_bones: Mapping[str, str] | None = None,
) -> Steps[Contacts]:
    """The first and last frame of each time that a part of the body is on the ground in a clip. Nothing is baked."""
    with ExitStack() as drafts:
        scene = yield from read_scene(
            rig, drafts, clip=clip, frames=None, source=source, source_fps=source_fps,
            stature=stature, bones=bones, source_bones=source_bones,
        )  # fmt: skip
    _, _, surfaces, _ = yield from from_frame(scene.start, _read_grounds(scene, scene.clip, ground, []))
    sheet = yield from aside(Sheet.of, scene.character.body, scene.clip, 0.0, surfaces, ())
    return _on_frames(contacts_of(sheet, sheet.down()), scene.start, scene.clip.interval)


find_contacts = drained(find_contacts_steps)


def _read_grounds(
    scene: StagedClip, part: Clip, ground: Any, still: list[Any]
) -> Steps[tuple[float, Ground, Ground, list[str]]]:
    """The floor's height, the ground, that with the `still` colliders, and any warnings."""
    character, body = scene.character, scene.character.body
    floor = yield from floor_of(scene, part)
    terrain, warnings = yield from read_ground(character, ground)
    surfaces = (yield from read_ground(character, ground, still, floor))[0] if still else terrain
    rows = slice(scene.first, scene.last + 1)
    joints = body.joints(scene.clip.root[rows], scene.clip.rotations[rows])
    lowest = joints[np.arange(len(joints)), joints[..., 2].argmin(axis=1)]
    under = (surfaces or Floor(floor)).heights(lowest[:, :2], float(lowest[:, 2].min()))
    if not (np.abs(lowest[:, 2] - body.soles[0].depth - under) < _ALOFT * body.leg).any():
        raise CycleError(
            f"On frames {scene.start + scene.first} to {scene.start + scene.last} the character never comes near the "
            "ground, as in swimming or flying. Give Frames in which it does, or pick what it stands on as the Ground."
        )
    return floor, terrain or Floor(floor), surfaces or Floor(floor), warnings


def _checked_contacts(contacts: Any) -> dict[int, list[Frames]]:
    """By side. Other parts may be listed, as in a report, but only the feet can be corrected."""
    if contacts is None:
        return {}
    if not isinstance(contacts, Mapping) or not set(contacts) <= set(NAMES):
        raise SettingError(
            f"contacts must be like {{'foot_l': [(1, 20), (31, 50)], 'foot_r': []}}, not {check.shown(contacts)}."
        )
    return {
        side: [
            pair
            for each in check.several(f"contacts['{name}']", contacts[name], check.MOST_GROUNDS)
            if (pair := check.frame_pair(f"Each contact of '{name}'", each, ordered=False))
        ]
        for side, name in enumerate(_FEET)
        if name in contacts
    }


def _corrections(marked: dict[int, list[Frames]], start: int, part: Clip) -> tuple[Correction, ...]:
    found = [Correction(side, 0.0, len(part.root) * part.interval, False) for side in marked]
    for side, pairs in marked.items():
        found += [
            Correction(side, (min(pair) - start) * part.interval, abs(pair[1] - pair[0]) * part.interval, True)
            for pair in pairs
        ]
    return tuple(found)


def _on_frames(contacts: dict[str, list[Frames]], start: int, interval: float) -> Contacts:
    return {
        name: [(start + round(a / interval), start + round(b / interval)) for a, b in own]
        for name, own in contacts.items()
    }


def _faults(tracked: Tracked, start: int, interval: float, helped: bool) -> list[str]:
    remedy = "" if helped else " Change them, check the Frame Rate, or switch Auto Assist on."
    return [
        f"Frames {start + round(a / interval)} to {start + round(b / interval)} {why}.{remedy}"
        for (a, b), why in tracked.faults
    ]


def _handed_back(
    scene: StagedClip, tracked: Tracked, body: Body, request: TrackRequest, mode: str
) -> Steps[tuple[Take, Take, list[str], dict[str, Any]]]:
    """The take as it was simulated, and as it is baked; any warnings; and its figures."""
    take, count, begins = tracked.take, scene.last - scene.first + 1, scene.start + scene.first
    clip, samples = _resumed(scene, tracked, request)
    stretch, fell = Passage.of(take, tracked.travel, clip, scene.first), take.fall_time is not None
    more, said, back = mode != "NONE" and not fell and scene.last < len(scene.clip.root) - 1, [], None
    if more and not (back := stretch.hand_back(count - 1, mode == "OFFSET")):
        said.append((yield from _too_short(scene, stretch, body, request, mode)))
    if (travel := float(np.linalg.norm(stretch.travel[count - 1]))) > _TRAVELS * body.leg:
        said.append(f"The clip is on the spot, so the take travels the {travel:.1f} m that its feet imply.")
    if back and np.linalg.norm(offset := back.offset - stretch.travel[count - 1]):
        said.append(
            f"From frame {begins + count - 1} the clip goes on {np.linalg.norm(offset):.2f} m from its own place."
        )
    upright = count if not fell else max(min(round(take.falls[0].lost / scene.clip.interval), count), 1)
    angles, gaps = (
        np.degrees(stretch.angles[:upright]),
        np.linalg.norm((stretch.gaps - stretch.travel)[:upright], axis=1),
    )
    frame, limb = divmod(int(angles.argmax()), len(LIMBS))
    figures = {
        "frames": (begins, begins + count - 1),
        "clip_error": float(angles.mean()),
        "furthest": {"frame": begins + frame, "part": NAMES[LIMBS[limb]], "degrees": float(angles.max())},
        "hips_error": float(gaps.max()),
        "start_gap": float(gaps[0]),
        "hand_back": back and _described(back, begins),
    }
    shown = spliced(take, stretch, clip, scene.first, len(stretch.travel) if fell else count, back, more)
    if tracked.resumed:
        shown, late = (
            replace(shown, phase=samples[: len(shown.root)]),
            round(len(shown.root) - 1 - samples[len(shown.root) - 1]),
        )
        said.append(f"After getting up it goes on with the clip from where it then stands, {late} frames late.")
    return take, shown, said, figures


def _resumed(scene: StagedClip, tracked: Tracked, request: TrackRequest) -> tuple[Clip, Array]:
    """The clip as it was played, held while the character was down, and its sample on each frame."""
    clip, take = scene.clip, tracked.take
    if not (take.falls and request.get_up):
        return clip, np.arange(len(clip.root))
    times = (
        np.arange(scene.first + math.ceil(len(take.root) * take.interval / clip.interval)) - scene.first
    ) * clip.interval
    shown = times.copy()
    for fall, then in itertools.zip_longest(take.falls, tracked.resumed):
        shown[times > fall.lost] = np.interp(fall.lost, times, shown)
        if then:
            shown = np.where(times > then.time, times - then.time + then.zero - request.time, shown)
    samples = (scene.first + shown / clip.interval).round().astype(int).clip(0, len(clip.root) - 1)
    return Clip(clip.interval, clip.root[samples], clip.rotations[samples]), samples.astype(float)


def _described(back: HandBack, begins: int) -> dict[str, Any]:
    offset = tuple(back.offset.tolist())
    return {"frame": begins + back.start, "gap": back.gap, "gap_degrees": math.degrees(back.angle), "offset": offset}


def _too_short(scene: StagedClip, stretch: Passage, body: Body, request: TrackRequest, mode: str) -> Steps[str]:
    """The warning, for which the shot is simulated further."""
    last, begins, (part, _) = scene.last - scene.first, scene.start + scene.first, scene.part()
    gap, angle = np.linalg.norm((stretch.gaps - stretch.travel)[last]), math.degrees(stretch.angles[last].mean())
    said = f"On frame {begins + last} the body has not settled: it is {gap:.2f} m and {angle:.0f}° from the clip"
    said += ", so the take cuts back to it."
    longer = replace(request, seconds=min(request.seconds + _LATER, request.after_fall))
    tracked = yield from mapped(simulate(scene.character, simulate_track, body, part, longer), lambda _: 1.0)
    stretch = Passage.of(tracked.take, tracked.travel, scene.clip, scene.first)
    frames = range(last + 1, len(stretch.travel) if tracked.take.fall_time is None else 0)
    if later := next((frame for frame in frames if stretch.hand_back(frame, mode == "OFFSET")), None):
        return f"{said} End Frames at {begins + later} or later."
    return f"{said} It does not come near enough in the rest of the clip: simulate to its end, or lengthen it."
