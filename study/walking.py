"""The straight walk on a level floor that trials, tuning and the cost of transport are all made of."""

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.spatial.transform import Rotation

from ..errors import SimulationError
from ..physics.behaviours.fall import Fall
from ..physics.behaviours.walk.footsteps import FootstepPlanner
from ..physics.behaviours.walk.gait import Gait
from ..physics.behaviours.walk.pace import Pace
from ..physics.behaviours.walk.walker import Footfall, Walker
from ..physics.body.body import Body
from ..physics.body.model import Model, build_model
from ..physics.body.segments import CHEST, LEFT, RIGHT, UPPER_ARM
from ..physics.control.gains import Gains
from ..physics.motion.clips import Placement
from ..physics.motion.take import Take
from ..physics.navigation.route import FixedCourse, Route
from ..physics.simulation.character import Character, Conditions
from ..physics.simulation.disturbances import PushForce
from ..physics.simulation.sequence import Sequence
from ..physics.simulation.simulation import Simulation
from ..physics.world.bullet import World
from ..physics.world.ground import Floor
from ..physics.world.options import SimulationOptions
from ..runtime import packing
from ..runtime.background import complete
from ..runtime.progress import Steps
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
        return build_model(self.gait.borne_by(self.body), self.gait.poses)

    def packed(self) -> bytes:
        """Jobs carry these bytes. An array's layout can change a product's last bit, and executors may alter it."""
        return packing.dumps(replace(self))


@functools.lru_cache(maxsize=16)
def unpacked(packed: bytes) -> Subject:
    subject: Subject = packing.loads(packed)
    return subject


class TrialWalk:
    """It starts at the origin on a left heel strike, going along +X. It has no rehearsal and no assist."""

    def __init__(self, simulation: Simulation, walker: Walker) -> None:
        self.simulation, (self.character,), self.walker = simulation, simulation.characters, walker

    @property
    def strikes(self) -> tuple[Footfall, ...]:
        """The even ones are the left heel's."""
        return self.walker.footfalls

    def until_strike(self, number: int, after: Callable[[], None] | None = None) -> None:
        """`after` is called after each tick. A fall ends it early."""

        def over() -> bool:
            if not self.character.failed and self.simulation.time > self.strikes[-1].time + _LONGEST_STEP:
                raise SimulationError("The character stopped walking. Check that api.walk can use its cycle.")
            return len(self.strikes) > number or self.character.failed

        complete(self.simulation.run(over, after=after))

    def until(self, time: float) -> Steps[None]:
        return self.simulation.run(lambda: self.simulation.time >= time or self.character.failed)

    def take(self) -> Take:
        return self.simulation.take(self.character)

    def push(self, time: float, towards: complex, impulse: float) -> None:
        """At the shoulder that a push from the side meets, and otherwise between the shoulders."""
        shoulders = self.character.model.body.offsets[list(UPPER_ARM)]
        share = (1 - towards.imag) / 2
        x, y, z = (share * shoulders[LEFT] + (1 - share) * shoulders[RIGHT]).tolist()
        shove = PushForce(time, (towards.real, towards.imag, 0.0), impulse, PUSH_DURATION, CHEST, (x, y, z))
        self.character.expect((shove,))

    def spare(self) -> None:
        """Call off a push that has not begun."""
        self.character.expect(())


@contextmanager
def walking(subject: Subject, pace: Pace, gains: Gains | None = None) -> Iterator[TrialWalk]:
    conditions = Conditions(strength=subject.strength, gains=gains or subject.gains)
    model, floor = subject.model, Floor(0.0)
    course = FixedCourse(Route.ahead_of(Placement(), model.body.leg))
    options = SimulationOptions.of(model.body, floor, walking=True, delicate=subject.gait.delicate)
    options = replace(options, settling=0.0)  # no trial is resumed
    planner = FootstepPlanner(model.body, subject.gait, floor, course, pace)
    walker = Walker(model, subject.gait, floor, planner, conditions, options)
    with World(floor, conditions.friction, options) as world:
        body = world.add(model, walker.place(0j, 0.0, 0.0, True))
        yield TrialWalk(Simulation(world, [Character(body, conditions, Sequence([walker], Fall(model)))]), walker)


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
        headings=None if take.headings is None else take.headings + placement.heading,
    )
