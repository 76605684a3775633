"""A list of beats, checked and put into the character's metres."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from .. import arguments as check
from ..errors import SettingError, SurefootError
from ..host import bpy
from ..physics.behaviours.walk.gait import Gait
from ..physics.behaviours.walk.pace import Pace
from ..physics.body.body import Body
from ..physics.control.gaze import Sight
from ..physics.motion.clips import repeated
from ..physics.navigation.course import LONGEST_PATH, path_course
from ..physics.scenarios.beats import Beat, Leaping, Leg, Playing, Turning, Waiting
from ..physics.scenarios.gait_changes import Running, running_speed
from ..physics.world.ground import Ground
from ..retarget.bake.character import RiggedCharacter
from ..retarget.blender.clock import first_frame, frame_at, scene_fps
from ..retarget.blender.provenance import Origin
from ..retarget.measure.walks import BUILT_INS, resolve, suggesting_walks
from ..runtime.progress import Steps
from .acting import read_side_clip
from .beats import Play, Run, Turn, Wait, Walk
from .gaits import CycleEdits, borrowed_cycle, read_facing, read_gait, read_pace, with_run
from .leaps import Jump, read_leap
from .manners import read_gesture, read_sight
from .places import namer, read_curve, read_outlines, read_target
from .platforms import carrier_of
from .result import longest_take

MOST_BEATS = 200
_KINDS = (Walk, Play, Turn, Wait, Jump)
_DAWDLING, _HURRYING, _JOGGING = 0.3, 0.98, 1.1  # of a walk's own speed; of that at which it runs, for a walk and a run
_USUAL = {Playing: 2.0, Leaping: 4.0, Turning: 4.0}  # s that each takes, besides any clip
_THE_SHOTS = (None,) * 5  # the key of the shot's own gait
_ENDS = 2.5  # s that a leg's start and stop add


def titles_of(beats: Any) -> list[tuple[str, Any]]:
    """Each beat, with its name in messages."""
    listed = check.several("beats", beats, MOST_BEATS)
    if not listed:
        raise SettingError("The shot has no beats. Add one, such as api.Walk(to=(0, -4)).")
    for number, beat in enumerate(listed, 1):
        if not isinstance(beat, _KINDS):
            raise SettingError(
                f"Beat {number} must be an api.Walk, Run, Play, Jump, Turn or Wait, not {check.shown(beat)}."
            )
        if not isinstance(name := getattr(beat, "name", ""), str):
            raise SettingError(f"The name of beat {number} must be text, not {check.shown(name)}.")
    names = [getattr(beat, "name", "") or type(beat).__name__ for beat in listed]
    return [(f"Beat {number} ({name})", beat) for number, (name, beat) in enumerate(zip(names, listed, strict=True), 1)]


class BeatReader:
    """It reads them in order, and keeps a guess of where and when each begins."""

    def __init__(
        self,
        character: RiggedCharacter,
        body: Body,
        gaits: tuple[Gait, Running | None],
        ground: Ground | None,
        watched: float,
        shared: Mapping[str, Any],
    ) -> None:
        """Objects are `watched` for so many seconds. `shared` has the shot's run_cycle, obstacles and source_bones."""
        self.character, self._body, self._ground, self._watched, self._shared = character, body, ground, watched, shared
        self._gaits: dict[Any, tuple[Gait, Running | None]] = {_THE_SHOTS: gaits}
        self._runs = dict[Any, Running]()
        self._place, self._due = complex(*character.placement.position[:2]), (0.0, "the shot's start")
        self.expected, self.warnings = 0.0, list[str]()

    def read(self, title: str, beat: Any) -> Steps[Beat]:
        try:
            read = yield from self._read(title, beat)
            self.character, upper = yield from read_gesture(
                self.character, "upper_body", getattr(beat, "upper_body", None)
            )
            sight = read_sight(self.character, getattr(beat, "look_at", None), self._watched)
        except SurefootError as error:
            raise type(error)(f"{title}: {error}") from error
        self.expected += _USUAL.get(type(read), 0.0) * self._body.size**0.5
        return replace(read, look_at=sight, upper_body=upper)

    def _read(self, title: str, beat: Any) -> Steps[Beat]:
        if isinstance(beat, Walk):
            return (yield from self._leg(title, beat))
        if isinstance(beat, Play):
            return (yield from self._playing(title, beat))
        if isinstance(beat, Wait):
            return (yield from self._waiting(title, beat))
        if isinstance(beat, Turn):
            if (beat.to is None) == (beat.degrees is None):
                raise SettingError("Give it either something to turn to, or degrees.")
            if beat.to is None:
                return Turning(title, angle=math.radians(check.number("degrees", beat.degrees, -180, 180)))
            return Turning(
                title, towards=Sight(read_target(self.character, "to", beat.to, self._watched), 1 / scene_fps())
            )
        if beat.time is not None or beat.at is not None:
            raise SettingError("A jump in a shot comes in its turn, so it takes no time and no at. Clear them.")
        leap = yield from read_leap(self.character, beat, self._ground, self.character.placement.position[2])
        return Leaping(title, leap=leap, name=namer(self.character))

    def _time(self, title: str, name: str, frame: Any) -> float | None:
        if (frame := check.frame(name, frame)) is None:
            return None
        time, (before, what) = (frame - first_frame()) / scene_fps(), self._due
        if time <= before:
            raise SettingError(
                f"Its frame {frame} is not after frame {frame_at(before)}, which is {what}. Make it later."
            )
        if time > longest_take():
            raise SettingError(f"Its frame {frame} is past the longest take, which ends on {frame_at(longest_take())}.")
        self._due, self.expected = (time, f"the time of {title}"), max(self.expected, time)
        return float(time)

    def _seconds(self, seconds: Any) -> float | None:
        if (checked := check.optional("seconds", seconds, 0, longest_take())) is not None:
            self.expected, self._due = (
                self.expected + checked,
                (self._due[0] + checked, "the soonest that it can begin"),
            )
        return checked

    def _waiting(self, title: str, beat: Wait) -> Steps[Beat]:
        if (beat.seconds is None) == (beat.until is None):
            raise SettingError("Give it either seconds, or a frame to wait until.")
        self.character, idle = yield from read_gesture(self.character, "idle", beat.idle)
        return Waiting(
            title,
            seconds=self._seconds(beat.seconds) or 0.0,
            time=self._time(title, "until", beat.until) or 0.0,
            idle=idle,
        )

    def _playing(self, title: str, beat: Play) -> Steps[Beat]:
        if (action := check.action("clip", beat.clip)) is None:
            raise SettingError("It has no clip. Pick an action to play.")
        if beat.source is not None:
            check.require_armature(beat.source, "source")
        rate, frames = check.optional("source_fps", beat.source_fps, 1, 2000), check.frame_pair("frames", beat.frames)
        clip, layer = yield from read_side_clip(self.character, action, beat.source, rate, frames)
        if layer:
            self.character = replace(self.character, layers={**self.character.layers, title: layer})
        seconds = self._seconds((len(clip.root) - 1) * clip.interval if beat.seconds is None else beat.seconds)
        return Playing(title, clip=repeated(clip, seconds or 0.0), name=title)

    def _gait(self, beat: Walk, faces: bool) -> Steps[tuple[Gait, Running | None]]:
        """Of its own cycle, or the shot's."""
        character, action = self.character, check.action("cycle", beat.cycle)
        if beat.source is not None and not (isinstance(beat.source, str) and beat.source in BUILT_INS):
            check.require_armature(beat.source, "source")
        rate, frames = check.optional("source_fps", beat.source_fps, 1, 2000), check.frame_pair("frames", beat.frames)
        key = action, beat.source, True if faces else None, frames, rate
        if key not in self._gaits:
            cycle, lender = None, character.origin.source
            source = beat.source or (lender if isinstance(lender, bpy.types.Object) else character.rig)
            origin = Origin(action, frames, source, rate or character.origin.source_fps)
            with suggesting_walks(character.rig, origin):
                if action or beat.source:
                    bones = character.reading.bones if source == character.rig else self._shared["source_bones"]
                    cycle, said = yield from borrowed_cycle(
                        character, resolve(character.rig, origin) if action is None else origin, bones
                    )
                    self.warnings += said
                self._gaits[key] = yield from read_gait(character, self._body, CycleEdits(), faces, cycle)
        return self._gaits[key]

    def _run(self, gait: Gait, action: Any) -> Steps[Running]:
        action = action or self._shared["run_cycle"]
        if action not in self._runs:
            pace = Pace(speed=running_speed(self._body, gait) * _JOGGING)
            running, said = yield from with_run(
                self.character, self._body, gait, None, pace, action, self._shared["source_bones"], False
            )
            assert running
            self._runs[action], self.warnings = running, self.warnings + said
        return self._runs[action]

    def _leg(self, title: str, beat: Walk) -> Steps[Beat]:
        if sum(each is not None for each in (beat.to, beat.path, beat.seconds)) != 1:
            raise SettingError("Give it one of a place to go to, a path, or seconds.")
        if beat.by is not None and (beat.speed is not None or beat.seconds is not None):
            raise SettingError("A frame to arrive by sets the speed, and needs a place or a path. Clear one of them.")
        body, runs, faces = self._body, isinstance(beat, Run), read_facing(self.character, beat.facing, self._watched)
        pace = read_pace(body, beat.speed, beat.stride, beat.crouch, beat.turn_rate)
        run_cycle = check.action("run_cycle", beat.run_cycle)
        way, length = self._way(beat)
        timing: dict[str, Any] = {"seconds": self._seconds(beat.seconds), "time": self._time(title, "by", beat.by)}
        gait, running = yield from self._gait(beat, faces is not None)
        if running and running.gait.flies and running.gait.forward and not (faces or beat.cycle or beat.source):
            running = running if runs else None  # the shot's own cycle is a run, and this is its stand-in walk
        if runs and running and running.gait.forward and not faces:
            gait, running = self._gaits[_THE_SHOTS][0], replace(running, own=False)
        breaking, fastest = (
            running_speed(body, gait),
            pace.top_speed,
        )
        if not running and (runs or fastest > breaking):
            running = yield from self._run(gait, run_cycle)
        usual, speeds = gait.speed, (_DAWDLING * gait.speed, _HURRYING * breaking)
        if running and (runs or running.own):
            usual = running.gait.speed * body.tempo
            speeds = _DAWDLING * usual if running.own else _JOGGING * breaking, running.gait.fastest * body.tempo
            usual = max(usual, speeds[0])
        if pace.speed is not None and not (fastest or beat.seconds):
            raise SettingError("At a speed of 0 it would never arrive. Raise the speed, or use a wait.")
        pace, running = (
            replace(pace, speed=float(usual) if pace.speed is None else pace.speed),
            running and (replace(running, facing=faces) if faces else running),
        )
        self.expected += (length / (fastest or usual) if beat.by is None else 0.0) + _ENDS * body.size**0.5
        return Leg(title, gait=gait, running=running, pace=pace, speeds=speeds, **way, **timing)

    def _way(self, beat: Walk) -> tuple[dict[str, Any], float]:
        """The fields of a `Leg` that say where it goes, and about how far that is."""
        character, start = self.character, self._place
        obstacles = [*self._shared["obstacles"], *check.several("obstacles", beat.obstacles, check.MOST_OBSTACLES)]
        outlines, said = read_outlines(character, obstacles, self._watched)
        self.warnings += said
        way, length = dict[str, Any](outlines=tuple(outlines)), 0.0
        if beat.path is not None:
            points, cyclic, said = read_curve(character, beat.path)
            route = path_course(points, self._body.leg, cyclic)[0](0.0, 0j)
            way["piece"] = carrier_of(self._ground, read_target(character, "path", beat.path, self._watched))[0]
            way["path"], self._place = route.points_from(0), route.at(route.end)
            length = abs(route.at(0) - start) + route.end
            self.warnings += said
        elif beat.to is not None:
            way["piece"], track = carrier_of(self._ground, read_target(character, "to", beat.to, self._watched))
            way["places"] = np.column_stack([np.arange(len(track)) / scene_fps(), track[:, :2]])
            self._place = complex(*track[-1, :2])
            if not (length := abs(self._place - start)) < LONGEST_PATH:
                raise SettingError(f"Its place is over {LONGEST_PATH:,.0f} m from the character. Move it nearer.")
        return way, length
