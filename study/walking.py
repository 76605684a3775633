"""The straight walk on a level floor that trials, tuning and the cost of transport are all made of."""

import functools
import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.spatial.transform import Rotation

from ..errors import SimulationError
from ..physics.behaviours.walk.gait import Gait
from ..physics.behaviours.walk.pace import Pace
from ..physics.behaviours.walk.walker import Footfall, Walker
from ..physics.body.body import Body
from ..physics.body.model import Model, build_model, shift_mass
from ..physics.body.segments import CHEST, LEFT, RIGHT, UPPER_ARM
from ..physics.control.gains import Gains
from ..physics.motion.clips import Placement
from ..physics.motion.take import Take
from ..physics.navigation.route import FixedCourse, Route
from ..physics.simulation.disturbances import PushForce
from ..physics.simulation.simulation import Conditions, Simulation
from ..physics.world.bullet import World
from ..physics.world.ground import Floor
from .design import PUSH_DURATION

_LONGEST_STEP = 20.0  # s, beyond which the walker has stopped


@dataclass(frozen=True)
class Subject:
    name: str
    body: Body
    gait: Gait
    gains: Gains = field(default_factory=Gains)
    strength: float | None = None

    @functools.cached_property
    def model(self) -> Model:
        return build_model(shift_mass(self.body, self.gait.mass_shift), self.gait.poses)

    def packed(self) -> bytes:
        """Jobs carry these bytes. An array's layout can change a product's last bit, and executors may alter it."""
        return pickle.dumps(replace(self))


@functools.lru_cache(maxsize=16)
def unpacked(packed: bytes) -> Subject:
    subject: Subject = pickle.loads(packed)
    return subject


class TrialWalk:
    """It starts at the origin on a left heel strike, going along +X. It has no rehearsal and no assist."""

    def __init__(self, simulation: Simulation) -> None:
        self.simulation = simulation

    @property
    def walker(self) -> Walker:
        assert isinstance(self.simulation.controller, Walker)
        return self.simulation.controller

    @property
    def strikes(self) -> tuple[Footfall, ...]:
        """The even ones are the left heel's."""
        return self.walker.footfalls

    @property
    def fallen(self) -> bool:
        """Whether something other than a foot has touched the ground, or the body has given up and soon will."""
        return self.simulation.fall_time is not None

    def ticks_to_strike(self, number: int) -> Iterator[None]:
        """Yields after each tick. A fall ends it early."""
        while len(self.strikes) <= number and not self.fallen:
            if self.simulation.time > self.strikes[-1].time + _LONGEST_STEP:
                raise SimulationError("The character stopped walking. Check that api.walk can use its cycle.")
            self.simulation.tick()
            yield

    def until_strike(self, number: int) -> None:
        for _ in self.ticks_to_strike(number):
            pass

    def until(self, time: float) -> None:
        while self.simulation.time < time and not self.fallen:
            self.simulation.tick()

    def push(self, time: float, towards: complex, impulse: float) -> None:
        """At the shoulder that a push from the side meets, and otherwise between the shoulders."""
        shoulders = self.simulation.world.model.body.offsets[list(UPPER_ARM)]
        share = (1 - towards.imag) / 2
        x, y, z = (share * shoulders[LEFT] + (1 - share) * shoulders[RIGHT]).tolist()
        shove = PushForce(time, (towards.real, towards.imag, 0.0), impulse, PUSH_DURATION, CHEST, (x, y, z))
        self.simulation.conditions = replace(self.simulation.conditions, pushes=(shove,))

    def spare(self) -> None:
        """Call off a push that has not begun."""
        self.simulation.conditions = replace(self.simulation.conditions, pushes=())


@contextmanager
def walking(subject: Subject, pace: Pace, gains: Gains | None = None) -> Iterator[TrialWalk]:
    conditions = Conditions(strength=subject.strength, gains=gains or subject.gains)
    model, floor = subject.model, Floor(0.0)
    course = FixedCourse(Route.ahead_of(Placement(), model.body.leg))
    walker = Walker(model.body, subject.gait, floor, course, pace, conditions.gains)
    with World(model, walker.start(0j, 0.0, 0.0, True), floor, conditions.friction, bare=True) as world:
        yield TrialWalk(Simulation(world, walker, conditions))


def placed(take: Take, placement: Placement) -> Take:
    """The same motion, from another place and heading."""
    turn, shift = Rotation.from_rotvec((0, 0, placement.heading)), np.array(placement.position)
    orientations = (turn * Rotation.from_quat(take.orientations.reshape(-1, 4))).as_quat()
    normals = take.floors[..., :3] @ turn.as_matrix().T
    return replace(
        take,
        root=turn.apply(take.root) + shift,
        orientations=orientations.reshape(take.orientations.shape),
        floors=np.concatenate([normals, take.floors[..., 3:] + normals @ shift[:, None]], axis=-1),
        ground_force=turn.apply(take.ground_force),
    )
