"""Behaviours, sequences and worlds, used from outside `physics/`."""

import cmath
import math
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from outings import rotations, walker
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from surefoot.physics.behaviours.fall import Fall
from surefoot.physics.behaviours.walk.footsteps import FootstepPlanner
from surefoot.physics.behaviours.walk.pace import Pace
from surefoot.physics.behaviours.walk.walker import Walker
from surefoot.physics.body.joints import local_rotations, world_rotations
from surefoot.physics.body.model import build_model
from surefoot.physics.body.segments import ABDOMEN, CHEST, COUNT, FOOT, FOREARM, GRAVITY, PELVIS, SHIN, THIGH, UPPER_ARM
from surefoot.physics.control.dynamics import CENTRE, CORNERS
from surefoot.physics.control.feet import Feet, holds_under
from surefoot.physics.control.gains import Gains
from surefoot.physics.control.tasks import AttitudeTask, PointTask, Posture, Support, held_still
from surefoot.physics.control.whole_body import WholeBody
from surefoot.physics.motion.clips import Placement
from surefoot.physics.navigation.route import FixedCourse, Route
from surefoot.physics.simulation.behaviour import Behaviour, Torques
from surefoot.physics.simulation.character import Character, Conditions
from surefoot.physics.simulation.disturbances import PushForce
from surefoot.physics.simulation.sequence import Sequence
from surefoot.physics.simulation.simulation import Simulation
from surefoot.physics.world.bullet import World
from surefoot.physics.world.ground import Floor
from surefoot.physics.world.options import SimulationOptions
from surefoot.physics.world.state import State
from surefoot.runtime.background import complete

HAND, LEVEL, STILL = FOREARM[1], np.eye(3), np.zeros(3)


def palm(body, joint, rotation):
    """The lowest point of the forearm's capsule."""
    return joint + rotation @ min(body.capsules[HAND], key=lambda end: end[2]) - (0, 0, body.radii[HAND])


class ThreePointStance(Behaviour):
    """The left foot and the right hand are down, and the right leg is held out behind."""

    def __init__(self, model, local, uses_hand=True):
        self.body, self.posture, self.uses_hand = model.body, Posture(local), uses_hand
        self.solver, self.feet = WholeBody(model, Gains(), 0.9), Feet(model.body, Gains())

    def start(self, now, time, last):
        self.centre, self.hold = now.positions[CENTRE].copy(), holds_under(now)[0]

    def failed(self, now, senses):
        return not senses.contacts.ground <= {FOOT[0], HAND}

    def command(self, now, senses):
        foot = self.feet.planted(now, 0, self.hold, LEVEL, 0.0, 0.7)
        point = palm(self.body, now.positions[COUNT + HAND], now.rotations[HAND])
        hand = Support(HAND, (self.uses_hand,), LEVEL, 0.3, point[None])
        spring = 60 * (self.centre - now.positions[CENTRE]) - 15 * now.velocities[CENTRE]
        tasks = [PointTask((CENTRE,), spring, (50,) * 3), foot.move, held_still(now, hand, 30, 100)]
        tasks.append(AttitudeTask(FOOT[0], LEVEL, STILL, STILL, foot.turn))
        return Torques(self.solver.torques(now, self.posture, tasks, [foot.support, hand], senses.strength))


def three_point_pose(body):
    """Joint rotations and the pelvis's origin, with the weight a quarter of the way from the foot to the hand."""

    def posed(angles):
        pitch, hip, knee, shoulder = angles
        turns = np.zeros((COUNT, 3))
        turns[[PELVIS, ABDOMEN, CHEST, THIGH[0], SHIN[0]], 1] = pitch, 0.25, 0.2, hip, knee
        turns[[FOOT[0], UPPER_ARM[1], HAND, THIGH[1], SHIN[1]], 1] = -pitch - hip - knee, shoulder, -0.3, -0.2, 0.9
        turns[UPPER_ARM[0], 0], turns[FOREARM[0], 1] = 0.4, -0.3
        local = Rotation.from_rotvec(turns).as_matrix()
        turned = world_rotations(local)
        joints = body.joints(STILL, turned)
        joints -= joints[FOOT[0]] - (0, 0, body.soles[0].depth)
        centre = body.masses @ (joints + np.einsum("sij,sj->si", turned, body.centres)) / body.mass
        return local, joints[0], palm(body, joints[HAND], turned[HAND]), centre

    def misses(angles):
        _, _, hand, centre = posed(angles)
        return hand[2], centre[0] - hand[0] / 3, hand[0] - 0.65, 0.05 * (sum(angles[:3]) - 0.45)

    return posed(least_squares(misses, (1.3, -2.0, 1.3, -1.6)).x)[:2]


@contextmanager
def simulation_of(*characters):
    """Each is a model, a first state, conditions and a sequence."""
    with World(Floor(), 0.9, SimulationOptions()) as world:
        yield Simulation(world, [Character(world.add(model, state), *rest) for model, state, *rest in characters])


def run(simulation, seconds, after=None):
    complete(simulation.run(lambda: simulation.time >= seconds, after=after))


@pytest.mark.parametrize("uses_hand", [True, False])
def test_a_new_behaviour_stands_on_a_foot_and_a_hand(uses_hand):
    local, root = three_point_pose(walker()[0])
    turned = world_rotations(local)
    model = build_model(walker()[0], turned[None])
    model.body.capsules[HAND] = walker()[0].capsules[HAND]
    centre = root + turned[PELVIS] @ model.body.centres[PELVIS]
    state = State(centre, STILL, Rotation.from_matrix(turned).as_quat(), np.zeros((COUNT, 3)))
    stance = ThreePointStance(model, local, uses_hand)
    with simulation_of((model, state, Conditions(), Sequence([stance]))) as simulation:
        run(simulation, 3)
        (character,) = simulation.characters
    held = not character.failed and np.linalg.norm(character.now.positions[CENTRE] - stance.centre) < 0.02
    assert held == uses_hand
    if uses_hand:
        assert character.contacts.ground == {FOOT[0], HAND} and character.now.positions[CORNERS][4:, 2].min() > 0.2
        assert character.contacts.force[2] == pytest.approx(model.body.mass * GRAVITY, rel=0.03)


def on_foot(place=0j, heading=0.0, by=0.0, until=math.inf):
    """A walker that goes straight ahead and stands again by a time, and its model."""
    body, gait = walker()
    model, placement = build_model(body, gait.poses), Placement((place.real, place.imag, 0), heading)
    planner = FootstepPlanner(model.body, gait, Floor(), FixedCourse(Route.ahead_of(placement, body.leg)), Pace(), by)
    return Walker(model, gait, Floor(), planner, Conditions(), SimulationOptions(), until), model


def standing(place=0j, heading=0.0, pushes=(), then=(), **more):
    first, model = on_foot(place, heading, **more)
    return (
        model,
        first.place(place, 0, heading, False),
        Conditions(pushes=pushes),
        Sequence([first, *then], Fall(model)),
    )


def test_two_characters_in_one_world_both_stand_and_each_senses_the_other():
    touched, nudge = [set(), set()], PushForce(0.5, (0, 1, 0), 0.4)
    with simulation_of(standing(pushes=(nudge,)), standing(0.56j)) as simulation:
        first, second = simulation.characters

        def feel():
            for own, character in zip(touched, simulation.characters, strict=True):
                own.update(other for _, other in character.contacts.others)

        run(simulation, 0.5, feel)
        assert touched == [set(), set()]
        run(simulation, 4, feel)
    assert touched == [{second.articulation.id}, {first.articulation.id}]
    for character in (first, second):
        assert not character.failed and character.contacts.ground == set(FOOT)
        assert character.now.positions[CENTRE, 2] > 0.9 * character.model.body.centre_height


def test_a_sequence_hands_the_live_body_from_one_behaviour_to_the_next():
    onward = on_foot(by=5.0, until=4.0)[0]
    with simulation_of(standing(until=1.0, then=[onward])) as simulation:
        run(simulation, 6.5)
        take, done = simulation.take(simulation.characters[0]), simulation.characters[0].done
    assert [span.behaviour for span in take.spans] == ["Walker", "Walker"] and 1 <= take.spans[1].start < 1.6
    assert done and take.fall_time is None and take.root[-1, 0] > 1.5
    assert np.abs(np.diff(take.root, 2, axis=0)).max() / take.interval**2 < 3 * GRAVITY


def test_the_manuals_behaviour_leans():
    page = (Path(__file__).parents[3] / "docs" / "contributing.md").read_text(encoding="utf-8")
    names = globals() | {"local_rotations": local_rotations}
    exec(page.split("```py\n")[1].split("```")[0], names)
    with simulation_of(standing(until=0.2, then=[lean := names["Lean"](on_foot()[1])])) as simulation:
        run(simulation, 3)
    assert np.allclose(simulation.characters[0].now.positions[CENTRE], lean.goal, atol=0.01)


def test_a_failed_behaviour_gives_way_to_a_fall_that_says_when_it_lies_still():
    with simulation_of(standing(pushes=(PushForce(0.3, (-1, 0, 0), 4.0),))) as simulation:
        (character,) = simulation.characters
        complete(simulation.run(lambda: (character.failed and character.done) or simulation.time > 10))
        take = simulation.take(character)
    assert [span.behaviour for span in take.spans] == ["Walker", "Fall"]
    assert take.fall_time + 1 < take.spans[-1].end < 10 and take.root[-1, 2] < 0.3


def test_a_rewound_world_of_two_goes_on_as_it_first_did():
    with simulation_of(standing(by=5.0), standing(2j, cmath.pi / 2, by=5.0)) as simulation:
        run(simulation, 1)
        with simulation.branch() as branch:
            takes = []
            for _ in range(3):
                branch.rewind()
                run(simulation, 2)
                takes.append([rotations(simulation.take(each)) for each in simulation.characters])
    # Bullet does not restore its contacts exactly, so the first attempt differs a trifle from those after it.
    assert np.array_equal(*takes[1:]) and np.abs(np.subtract(*takes[:2])).mean() < 1e-3 and len(takes[0][0]) == 160
