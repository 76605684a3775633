"""A list of beats, carried out one after another in one simulation. Each begins from the live state."""

import copy
import math
from dataclasses import dataclass, replace

import numpy as np

from ...errors import SettingError
from ...runtime.progress import Steps
from ..behaviours.jump.leaps import leap_from
from ..behaviours.jump.stands import stand_now
from ..behaviours.walk.gait import Gait
from ..behaviours.walk.pace import Pace
from ..behaviours.walk.walker import Walker
from ..body.body import Body
from ..body.foot import heading_on
from ..body.model import build_model, running_model, with_room_for
from ..control.dynamics import CENTRE, JOINTS
from ..maths import Array
from ..motion.report import BeatReport
from ..motion.take import Cue, Take
from ..navigation.course import Namer, in_metres, rejoining, target_course
from ..navigation.route import Course, FixedCourse, Route
from ..simulation.character import Character
from ..simulation.sequence import Sequence, Stage
from ..simulation.simulation import Simulation
from ..world.bullet import World
from ..world.clutter import Cluttered
from ..world.options import SimulationOptions
from .beats import Beat, Leaping, Leg, Playing, Turning, Waiting
from .jump import FINENESS, jumping_model, reach_of
from .legs import Milestones, Timetable, course_of, flowing, pace_of, punctual
from .live_tracking import labelled, playing_from
from .recovery import able_to_rise
from .rehearsal import Rehearsal
from .roles import RUNNING_FINENESS, Outing, Role

_TRACKING_FINENESS = 1.5
_PATIENCE, _SPARE = 2.0, 8.0  # times as long as a leg should take, and s on top, after which it is given up
_MOST_FALLS = 2  # in one beat, after which it is given up
_SHORT = 0.35  # legs from its place, beyond which a leg has not arrived
_LATE = 0.15  # s from the time that it was to arrive, which is worth a warning
_ENDING, _SHAKEN = 0.8, 2.5  # s of standing after the last beat, and after the last push
_SETTLED = (0.14, 0.06)  # m/s
_STILL = Pace(speed=0.0)


@dataclass(frozen=True)
class ShotRequest(Outing):
    beats: tuple[Beat, ...] = ()
    least: float = 0.0  # s that the take lasts, however soon its beats are over
    name: Namer = in_metres


@dataclass
class Script:
    """How far a shot has got. Its fields are replaced, never changed, so a shallow copy keeps them."""

    heading: float  # that it was last asked to face
    index: int = 0  # of the beat that it is on
    underway: int = 0  # the index after the last beat that the present behaviour carries out
    began: float = 0.0
    falls: int = 0  # in this beat
    played: float = 0.0  # s of its clip that were, before a fall
    reports: tuple[BeatReport, ...] = ()
    cues: tuple[Cue, ...] = ()
    ended: float = math.inf


class Director(Role):
    request: ShotRequest

    def __init__(self, unmoved: Body, gait: Gait, request: ShotRequest) -> None:
        beats = request.beats
        legs = [each for each in beats if isinstance(each, Leg)]
        runs, gaits = [each.running.gait for each in legs if each.running], [gait, *(each.gait for each in legs)]
        poses = np.concatenate(
            list({id(own): own for own in [e.poses for e in gaits] + [e.poses for e in runs]}.values())
        )
        super().__init__(unmoved, gait, request, poses)
        self.body = replace(
            self.body, least_strength=max([each.strength for each in gaits] + [each.strength for each in runs])
        )
        gestures = [own for each in beats for own in (each.upper_body, getattr(each, "idle", None)) if own]
        poses = np.concatenate([request.poses_with(poses), *(each.over(gait.poses) for each in gestures)])
        graphs = [each.leap.graph for each in beats if isinstance(each, Leaping)]
        model = (
            jumping_model(self.body, graphs, poses)
            if graphs
            else (running_model if runs else build_model)(self.body, poses)
        )
        for clip in (clips := [each.clip for each in beats if isinstance(each, Playing)]):
            model = with_room_for(model, clip.rotations)
        self.model = able_to_rise(model, request)
        fineness = FINENESS if graphs else _TRACKING_FINENESS if clips else RUNNING_FINENESS if runs else 1
        options = SimulationOptions.of(
            self.body, self.setting, fineness, not graphs, any(each.delicate for each in gaits)
        )
        self.options, self.script = replace(options, settling=0.0), Script(request.placement.heading)
        self._goals: list[Course] = []  # the way of each leg that is underway, of which only the end counts
        self._milestones = Milestones(self.body.size, self.body.leg)

    def stages(self) -> tuple[list[Stage], Stage]:
        self.walkers.append(self._stander(complex(*self.request.placement.position[:2]), self.script.heading, 0.0))
        return [self.walkers[0], *[self._carry_on] * (2 * len(self.request.beats) + 1)], self._resume

    @property
    def opening(self) -> tuple[bool, bool]:
        return False, isinstance(self.request.beats[0], Waiting)

    def finished(self, time: float) -> bool:
        pushes = [each.time + each.duration + _SHAKEN for each in self.request.pushes]
        return time > max(self.script.ended + _ENDING, self.request.least, *pushes, 0) and self.walkers[-1].resting

    @property
    def busy(self) -> bool:
        """Whether a leg has yet to be closed."""
        return bool(self._goals)

    def _stander(self, place: complex, heading: float, until: float | None, turns: bool = False) -> Walker:
        """One that `turns` is done when it faces that way."""
        route = Route.at_place(place, heading, self.body.leg, turns)
        return self.hire(self.gait, None, Pace() if turns else _STILL, FixedCourse(route), math.inf, until)

    def _stand(self, character: Character, heading: float, until: float | None, turns: bool = False) -> None:
        self.walkers.append(self._stander(complex(*character.now.positions[CENTRE, :2]), heading, until, turns))
        self.walkers[-1].patience = character.recorder.time + _SPARE if turns else math.inf
        self.walkers[-1].still = self._settled()
        character.switch(self.walkers[-1])

    def _close(self, time: float, problem: str = "") -> None:
        """End the beat that it is on."""
        script, beat = self.script, self.request.beats[self.script.index]
        if problem:
            self.character.warn(time, f"{beat.title} is given up: {problem}")
        elif (due := beat.time if isinstance(beat, Leg) else None) is not None and abs(time - due) > _LATE:
            cure = "late. Give it longer, or a run" if time > due else "early. Give it less time, or a wait before it"
            self.character.warn(time, f"{beat.title} arrives {abs(time - due):.1f} s {cure}.")
        script.reports += ({"name": beat.title, "time": script.began, "end": time, "done": not problem},)
        script.cues += (Cue(beat.upper_body.name, script.began, time),) if beat.upper_body else ()
        script.index, script.began, script.falls, script.played = script.index + 1, time, 0, 0.0
        self._goals = self._goals[1:]
        self._behave()

    def _behave(self) -> None:
        """Give the character the manners of the beat that it is on."""
        beats, usual = self.request.beats[self.script.index :][:1], self.request.manners
        own = {
            name: value
            for name in ("look_at", "upper_body", "idle")
            for each in beats
            if (value := getattr(each, name, None))
        }
        self.character.demeanour.manners = replace(usual, **own)

    def _gap(self, time: float, hips: complex) -> complex:
        """To the end of the present leg."""
        route = self._goals[0](time, hips)
        return route.at(route.end) - hips if route.final else math.inf

    def after_tick(self, time: float) -> None:
        """A leg ends as the hips come to its place, though the walker may go on."""
        if self._goals and not self.character.failed:
            hips = complex(*self.character.now.positions[JOINTS.start, :2])
            if self._milestones.reached(0j, self._gap(time, hips), len(self._goals) == 1):
                self._close(time)

    def _carry_on(self, simulation: Simulation, character: Character) -> Steps[None]:
        script, time, hips = self.script, simulation.time, complex(*character.now.positions[JOINTS.start, :2])
        while script.index < script.underway:
            short = abs(self._gap(time, hips)) if self._goals else 0.0
            problem = f"it stops {short:.1f} m short. Clear its way, or move its place." * (
                short > _SHORT * self.body.leg
            )
            self._close(time, problem)
        yield from self._begin(simulation, character)

    def _resume(self, simulation: Simulation, character: Character) -> Steps[None]:
        script, lost = self.script, character.falls[-1].lost
        script.falls += 1
        if script.cues and script.cues[-1].end > lost and not script.cues[-1].repeats:
            script.played = max(lost - script.cues[-1].zero, script.played)
            script.cues = (*script.cues[:-1], replace(script.cues[-1], end=lost))
        if script.index < script.underway:
            if isinstance(self.request.beats[script.index], Leaping):
                self._close(simulation.time, "it fell as it jumped.")
            elif script.falls > _MOST_FALLS:
                self._close(simulation.time, f"it fell {script.falls} times in it.")
        yield from self._begin(simulation, character)

    def _begin(self, simulation: Simulation, character: Character) -> Steps[None]:
        script, time, beats = self.script, simulation.time, self.request.beats[self.script.index :]
        script.underway, self._goals, standing = script.index, [], isinstance(character.behaviour, Walker)
        if not script.falls and not (script.cues and script.cues[-1].end >= time - _ENDING and not standing):
            script.heading = heading_on(character.playhead().holds)
        self._behave()
        if not beats:
            script.ended = min(script.ended, time)
            return self._stand(character, script.heading, math.inf)
        beat = beats[0]
        if isinstance(beat, Leaping) and not standing:  # it squares its feet first
            return self._stand(character, script.heading, None, True)
        script.underway, script.began = script.index + 1, script.began if script.falls else time
        try:
            if isinstance(beat, Leg):
                yield from self._go(simulation, character, flowing(beats))
            elif isinstance(beat, Playing):
                self._play(simulation, character, beat)
            elif isinstance(beat, Leaping):
                stand, reach = (
                    stand_now(character.now, character.playhead().holds),
                    reach_of(self.model.body, self.request, time),
                )
                yield from leap_from(simulation, character, reach, stand, beat.leap, self.log, beat.name)
            elif isinstance(beat, Turning):
                self._stand(character, self._bearing(character, beat), None, True)
            elif isinstance(beat, Waiting):
                self._stand(character, script.heading, max(script.began + beat.seconds, beat.time))
        except SettingError as error:
            raise SettingError(f"{beat.title}: {error}") from error
        return None

    def _bearing(self, character: Character, beat: Turning) -> float:
        if beat.towards is None:
            return self.script.heading + beat.angle
        place = beat.towards.at(character.recorder.time)
        x, y, _ = (self.passenger.own(place) if self.passenger else place) - character.now.positions[CENTRE]
        return math.atan2(y, x)

    def _play(self, simulation: Simulation, character: Character, beat: Playing) -> None:
        script, tick = self.script, simulation.world.tick
        motion = labelled(self.model.body, beat.clip, tick)
        first = round(script.played / motion.interval)
        tracker, lead, first = playing_from(character, motion, first, script.heading, tick, bool(script.falls))
        start = simulation.time + lead * motion.interval
        end = start + (len(motion.root) - 1 - first) * motion.interval
        script.cues += (Cue(beat.name, start, end, start - first * motion.interval, False),)
        character.switch(tracker)

    def _go(self, simulation: Simulation, character: Character, legs: list[Leg]) -> Steps[None]:
        time, place, first = simulation.time, complex(*character.now.positions[CENTRE, :2]), legs[0]
        piece = None if first.places is None and first.path is None else first.piece
        there = self.passenger.on_piece(place, piece) if self.passenger and piece is not None else place
        if self.script.falls and first.path is not None:
            route = Route(first.path, self.body.leg)
            legs[0] = replace(first, path=route.points_from(min(route.nearest(there, 0, route.end), route.end * 0.999)))
        course, ends = course_of(legs, there, self.script.heading, self.body.leg, self.request.name)
        if isinstance(character.ground, Cluttered) and isinstance(course, FixedCourse):
            course = FixedCourse(
                rejoining(course.route, place, character.ground.in_the_way(self.body.leg), self.body.leg)
            )
        running = next((each.running for each in legs if each.running), None)

        def goals() -> list[Course]:
            return [
                self.laid(_end_of(each, self.body.leg, self.request.name), piece) for each in legs if piece is not None
            ]

        def hire(table: Timetable, by: float) -> Walker:
            pace, way = pace_of(legs, table.speeds, table.times, self.script.began), self.laid(copy.copy(course), piece)
            walker = self.hire(first.gait, running, pace, way, by, by if piece is None else None)
            walker.delay = table.delay
            return walker

        def rehearse(table: Timetable) -> Steps[Array]:
            return _alone(character, hire(table, math.inf), goals(), max(each.time or 0 for each in legs) + _SPARE)

        table = yield from punctual(legs, ends, time, None if self.passenger else rehearse)
        waits = 0.0 if first.places is None else first.places.item(-1, 0)
        by = (
            self.script.began + (first.seconds or 0)
            if piece is None
            else max(time + _PATIENCE * (table.times[-1] - time), waits) + _SPARE
        )
        self.walkers.append(hire(table, by))
        self.walkers[-1].patience, self._goals, self.script.underway = by, goals(), self.script.index + len(legs)
        self.walkers[-1].still = self._settled()
        character.switch(self.walkers[-1])

    def _settled(self) -> float:
        """The m/s from which the next beat may begin. A jump and a clip need a stiller start than steps do."""
        after = self.request.beats[self.script.underway :][:1]
        return _SETTLED[any(isinstance(each, Leaping | Playing) for each in after)] * self.body.size**0.5

    def take(self, simulation: Simulation, rehearsal: Rehearsal | None) -> Take:
        script = self.script
        if script.index < len(self.request.beats):
            self._close(simulation.time, "it is down." if self.character.failed else "the take ends first.")
        take, idles = super().take(simulation, rehearsal), [getattr(each, "idle", None) for each in self.request.beats]
        cues = [
            Cue(idle.name, own["time"], own["end"]) for idle, own in zip(idles, script.reports, strict=False) if idle
        ]
        return replace(
            take, cues=(*take.cues, *cues, *script.cues), report=take.report | {"beats": list(script.reports)}
        )


def _end_of(leg: Leg, length: float, name: Namer) -> Course:
    """A course that ends where the leg does."""
    rows = leg.places if leg.path is None else np.append(0, leg.path[-1])[None]
    assert rows is not None
    return target_course(rows, length, leg.outlines, False, name)


def _alone(character: Character, walker: Walker, goals: list[Course], until: float) -> Steps[Array]:
    """When a walker would come to each goal, from the character's state, in a world where nothing else happens."""
    real, times, conditions = character.articulation.world, list[float](), character.conditions
    body, plain = character.model.body, replace(conditions, pushes=(), colliders=(), get_up=None)
    with World(real.ground, conditions.friction, real.options) as world:
        double = Character(world.add(character.model, character.articulation.state()), plain, Sequence([walker]))
        simulation, milestones = Simulation(world, [double]), Milestones(body.size, body.leg)
        simulation.count = double.recorder.count = character.recorder.count
        double.recorder.begin_with(character.recorder.rows[:, : double.recorder.width])

        def watch() -> None:
            hips = complex(*double.now.positions[JOINTS.start, :2])
            route = goals[len(times)](simulation.time, hips)
            if route.final and milestones.reached(hips, route.at(route.end), len(times) == len(goals) - 1):
                times.append(simulation.time)

        yield from simulation.run(
            lambda: len(times) == len(goals) or double.failed or simulation.time > until, after=watch
        )
    return np.array(times + [np.inf] * (len(goals) - len(times)))
