"""A character's part in a world: its body, what it sets out to do, when that is over, and what it then reports."""

import bisect
import itertools
import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace

import numpy as np

from ..behaviours.jump.leaps import Log
from ..behaviours.run.hurdles import Hurdle
from ..behaviours.walk.gait import Gait
from ..behaviours.walk.pace import Pace
from ..behaviours.walk.walker import Footfall, Walker
from ..body.body import Body
from ..body.model import Model, trunk_shift
from ..control.grip import held_apart
from ..maths import Array
from ..motion.clips import Placement
from ..motion.take import Cue, Take
from ..navigation.route import Course, FixedCourse, Route
from ..navigation.swerves import Swerve, SwervingCourse
from ..simulation.character import Character, Conditions
from ..simulation.demeanour import Demeanour, Manners
from ..simulation.riding import Passenger, RiddenCourse
from ..simulation.sequence import Stage
from ..simulation.simulation import Simulation
from ..world.bullet import World
from ..world.ground import Floor, Ground
from ..world.options import SimulationOptions
from ..world.platforms import MovingGround
from ..world.toes import with_toe_floors
from .gait_changes import Running, Traveller
from .plan_log import LoggedPlanner
from .recovery import falling
from .rehearsal import Rehearsal
from .run_report import with_runs
from .walk_report import furthest_stray, push_report, walking_speed

RUNNING_FINENESS = 1.25  # times as many ticks, as a runner's foot is down for only a fifth of a second
_PAUSE = 0.5  # s of rest, under which no idle shows


@dataclass(frozen=True)
class Outing(Conditions):
    """What a walk and a list of beats share."""

    seconds: float = 10.0  # how long the take lasts; if it ends by itself, at most
    placement: Placement = field(default_factory=Placement)
    ground: Ground | None = None  # None is a level floor through the placement
    after_fall: float = math.inf  # s at which the take ends if it never arrives, or has fallen and lies still
    lying: float = 4.0  # s that a fall is then given to come to rest
    rehearse: bool = False
    swerves: tuple[Swerve, ...] = ()  # round other characters


class Role(ABC):
    """A subclass sets `model` and `options`. A world that several share may have other options."""

    model: Model
    options: SimulationOptions

    def __init__(self, unmoved: Body, gait: Gait, request: Outing, poses: Array) -> None:
        """`poses` are those of its gaits."""
        self.body, self.gait, self._shift = gait.borne_by(unmoved), gait, trunk_shift(unmoved, gait.mass_shift)
        self.request = replace(request, manners=replace(request.manners, grips=bool(held_apart(unmoved, poses).all())))
        self.setting = request.ground or Floor(request.placement.position[2])  # as the world has it
        moving = self.setting if isinstance(self.setting, MovingGround) else None
        self.passenger = Passenger(self.body, moving, np.array(request.placement.position)) if moving else None
        self.ground: Ground = self.passenger or self.setting  # and as the character has
        self.walkers, self.planners, self.log = list[Walker](), list[LoggedPlanner](), Log()

    def laid(self, course: Course, piece: int | None) -> Course:
        """The course as the character is to follow it. It goes with a `piece` of the ground, or else with it."""
        course = SwervingCourse(course, self.request.swerves, self.body.leg) if self.request.swerves else course
        return (
            RiddenCourse(course, self.passenger, piece, self.body.leg)
            if self.passenger and piece is not None
            else course
        )

    def hire(
        self,
        gait: Gait,
        running: Running | None,
        pace: Pace,
        course: Course,
        by: float,
        until: float | None,
        hurdles: tuple[Hurdle, ...] = (),
    ) -> Walker:
        """One that must stand still `by` a time. With `until`, it is done once it stands from then on."""
        model, ground, options = self.model, self.ground, self.options
        walking = running.walking_pace(self.body, gait, pace) if running else pace
        self.planners.append(planner := LoggedPlanner(model.body, gait, ground, course, walking, by))
        if not running:
            return Walker(model, gait, ground, planner, self.request, options, until)
        orders = running.orders(self.body, gait, pace, by, hurdles)
        return Traveller(model, gait, ground, planner, self.request, options, until, running, orders)

    @abstractmethod
    def stages(self) -> tuple[list[Stage], Stage]:
        """Those of its sequence, of which the first is `walkers[0]`, and that by which it goes on after a fall."""

    @property
    @abstractmethod
    def opening(self) -> tuple[bool, bool]:
        """Whether it starts in mid-stride, and whether it stays standing."""

    def enter(self, world: World) -> Character:
        self.options, (x, y, z), (moving, resting) = world.options, self.request.placement.position, self.opening
        sequence = falling(self.model, self.request, *self.stages())
        demeanour = Demeanour(self.model.body, self.request.manners)
        start = demeanour.opening(
            self.walkers[0].place(complex(x, y), z, self.request.placement.heading, moving), resting
        )
        self.start = self.passenger.boarded(start) if self.passenger else start
        self.character = Character(
            world.add(self.model, self.start), self.request, sequence, None, demeanour, self.passenger
        )
        return self.character

    @abstractmethod
    def finished(self, time: float) -> bool:
        """Whether a character that is on its feet has nothing left to do."""

    def after_tick(self, time: float) -> None:
        return None

    def over(self, time: float) -> bool:
        character, request, tick = self.character, self.request, self.options.tick
        if time >= request.seconds + character.articulation.world.tick:
            return True
        if character.stays_down:
            return time > max(request.after_fall, character.falls[-1].time + request.lying) + tick
        return not character.failed and self.finished(time)

    def take(self, simulation: Simulation, rehearsal: Rehearsal | None) -> Take:
        character, take = self.character, simulation.take(self.character)
        own = replace(take, root=np.array(self.passenger.trail[: len(take.root)])) if self.passenger else take
        footfalls = tuple(footfall for walker in self.walkers for footfall in walker.footfalls)
        landings, starts, pushes = tuple(each for each in footfalls if each.landed), character.events.starts, []
        events = [*take.events, *self.log.events, *(each for walker in self.walkers for each in walker.warnings)]
        times, rescued = [*sorted(starts.values()), math.inf], rehearsal.rescued if rehearsal else ()
        for index, push in enumerate(character.conditions.pushes):
            if index not in starts:
                missed = (
                    "waited for a moment of the gait that never came"
                    if push.time < simulation.time
                    else "comes too late"
                )
                events.append((min(push.time, simulation.time), f"Push {index + 1} {missed}."))
            start = starts.get(index, simulation.time)
            end = times[bisect.bisect_right(times, start)]
            pushes.append(push_report(character.model.body, own, footfalls, start, end, index in rescued))
            if rehearsal and index in rehearsal.hopeless and pushes[-1]["fell"]:
                events.append((start, f"Rehearsal found no way to recover from push {index + 1}."))
        if character.failed and self.request.get_up and not character.stays_down:
            events.append((character.falls[-1].time, "The take ends before it is up from this fall. Make it longer."))
        report = take.report | {"speed": walking_speed(own, landings), "steps": len(landings), "pushes": pushes}
        report |= {"stumbles": [each.time for each in landings if each.wary], "jumps": self.log.jumps}
        report["stray"], report["stray_time"] = furthest_stray(own, landings)
        report["mass_shift"] = self._shift
        take = replace(take, report=report, events=tuple(sorted(events)), cues=_cues(self.request.manners, footfalls))
        if travellers := [walker for walker in self.walkers if isinstance(walker, Traveller)]:
            take = with_runs(take, travellers, character.conditions)
        return take if self.passenger else with_toe_floors(self.model.body, take, self.setting)


def straight_on(placement: Placement, leg: float) -> Course:
    return FixedCourse(Route.ahead_of(placement, leg))


def _cues(manners: Manners, footfalls: tuple[Footfall, ...]) -> tuple[Cue, ...]:
    """When the idle and the upper body's clip show."""
    rests: list[list[float]] = []
    for before, after in itertools.pairwise([*footfalls, footfalls[-1]._replace(time=math.inf, landed=False)]):
        if not after.landed:
            rests += [] if rests and rests[-1][1] == before.time else [[before.time, after.time]]
            rests[-1][1] = after.time
    cues = [Cue(manners.idle.name, start, stop) for start, stop in rests if manners.idle and stop > start + _PAUSE]
    return (*cues, Cue(manners.upper_body.name, 0.0, math.inf)) if manners.upper_body else tuple(cues)
