"""A walk that resumes from an earlier one's checkpoint equals one from scratch, in every bit."""

from dataclasses import replace

import numpy as np
import pytest
from outings import field, level, soles, walker

from surefoot.physics.behaviours.walk.pace import Pace
from surefoot.physics.navigation.course import path_course, target_course
from surefoot.physics.scenarios import resume
from surefoot.physics.scenarios.walk import WalkRequest, simulate_walk
from surefoot.physics.simulation.disturbances import PushForce
from surefoot.physics.world.bullet import World
from surefoot.physics.world.props import Prop
from surefoot.runtime.background import complete
from surefoot.runtime.digest import digest
from surefoot.runtime.memory import Memory

PLAIN = WalkRequest(seconds=5.5, mid_stride=True)


@pytest.fixture
def run(monkeypatch):
    """Gives the take, and the seconds that were really simulated for it."""
    ticks, step = [], World.step
    monkeypatch.setattr(World, "step", lambda world: (ticks.append(world.tick), step(world)))

    def simulate(request, memory=None):
        ticks.clear()
        return complete(simulate_walk(*walker(), request, memory)), sum(ticks)

    return simulate


def skipped(run, before, after):
    """The seconds that the second walk took over from the first."""
    memory = Memory()
    old, _ = run(before, memory)
    (resumed, short), (scratch, full) = run(after, memory), run(after)
    assert digest(resumed) == digest(scratch) != digest(old)
    return full - short


def ramp(first, last, at=4.5):
    return np.array([(0, first), (at, first), (at + 0.5, last)])


def push(time, impulse=0.4, **more):
    return PushForce(time, (0.0, 1.0, 0.0), impulse, **more)


def along(*points):
    course, placement = path_course(level([(0, 0), *points]), walker()[0].leg)
    return WalkRequest(seconds=15, course=course, placement=placement, until_arrival=True)


def chasing(y):
    rows = np.array([(0, 2, 0), (5, 6, 0.5), (6, 7, y), (9, 9, y)], dtype=float)
    return replace(PLAIN, course=target_course(rows, walker()[0].leg))


EDITS = {
    "new push": ({}, {"pushes": (push(4.5),)}, 4),
    "push moved later": ({"pushes": (push(0.9), push(3.5))}, {"pushes": (push(0.9), push(4.5))}, 3),
    "push by phase": ({"pushes": (push(2.5, phase=0.2),)}, {"pushes": (push(2.5, phase=0.7),)}, 2),
    "push that fells": ({"pushes": (push(2.5, 4.0),)}, {"pushes": (push(2.5, 4.0), push(5.0))}, 2),
    "strength": ({}, {"strength": ramp(1, 0.3)}, 4),
    "speed": ({"pace": Pace(speed=1.2)}, {"pace": Pace(speed=ramp(1.2, 0.8))}, 3),
    "stride": ({"pace": Pace(stride=1.0)}, {"pace": Pace(stride=ramp(1, 0.8))}, 2),
    "crouch": ({}, {"pace": Pace(crouch=ramp(0, 0.6))}, 2),
    "longer": ({"mid_stride": False}, {"mid_stride": False, "seconds": 6.5}, 1),
    "shorter": ({}, {"seconds": 3.5}, 3),
}


@pytest.mark.parametrize("edit", EDITS)
def test_a_late_edit_resumes(run, edit):
    before, after, least = EDITS[edit]
    assert skipped(run, replace(PLAIN, **before), replace(PLAIN, **after)) > least - 0.1


def test_a_late_change_of_path_resumes(run):
    assert skipped(run, along((4.5, 0), (5.5, 0.3)), along((4.5, 0), (5.5, -0.3))) > 0.9


def test_a_late_move_of_the_target_resumes(run):
    assert skipped(run, chasing(1.5), chasing(-1.5)) > 2.9


def test_it_does_not_resume_beyond_an_arrival(run):
    arriving = along((1.5, 0))
    assert skipped(run, replace(arriving, until_arrival=False, seconds=8), arriving) > 0.9


def test_it_resumes_on_a_mesh(run):
    before, after = (
        replace(PLAIN, seconds=4.2, ground=field(lambda x, y: 0.03 * np.sin(3 * x) * np.sin(2 * y)), pushes=pushes)
        for pushes in ((), (push(3.5),))
    )
    assert skipped(run, before, after) > 2.9


def test_a_long_walk_keeps_few_checkpoints_and_most_of_them_late(run, monkeypatch):
    monkeypatch.setattr(resume, "_MOST_KEPT", 5)
    assert skipped(run, PLAIN, replace(PLAIN, pushes=(push(5.0),))) > 4
    assert 0 < skipped(run, PLAIN, replace(PLAIN, pushes=(push(1.7),))) < 1


def test_it_resumes_after_a_rehearsed_push(run):
    before = replace(PLAIN, seconds=9, rehearse=True, pushes=(push(0.5),))
    assert skipped(run, before, replace(before, pushes=(push(0.5), push(8.2)))) > 6.4


@pytest.mark.parametrize("change", [{"friction": 0.7}, {"pace": Pace(speed=1.0)}, {"pushes": (push(0.3),)}])
def test_an_edit_that_reaches_the_start_resumes_nothing(run, change):
    before = replace(PLAIN, seconds=2.2)
    assert skipped(run, before, replace(before, **change)) == 0


def test_a_walk_with_a_collider_resumes_nothing(run):
    wall = Prop("wall", np.eye(3), np.array([[0, 1, 2]]), 0.1, np.array([[0.0, 5, 0]]), np.array([[0.0, 0, 0, 1]]))
    before = replace(PLAIN, seconds=2.2, colliders=(wall,))
    assert skipped(run, before, replace(before, seconds=2.5)) == 0


def test_a_cancelled_walk_leaves_the_memory_sound(run):
    memory, request = Memory(), replace(PLAIN, seconds=3.5)
    first, _ = run(request, memory)
    cancelled = simulate_walk(*walker(), replace(request, pushes=(push(1.2),)), memory)
    while next(cancelled) < 0.8:
        pass
    cancelled.close()
    for _ in range(2):
        again, seconds = run(request, memory)
        assert digest(again) == digest(first) and seconds < 0.6


def test_checkpoints_do_not_make_planted_feet_slip(run, monkeypatch):
    def drift():
        """Of the feet of one who stands, and is leant on."""
        corners = soles(run(WalkRequest(seconds=5.5, pace=Pace(speed=0.0), pushes=(push(0.5, 0.8, duration=5),)))[0])
        return np.linalg.norm(corners[-1] - corners[0], axis=-1).max()

    usual = drift()
    monkeypatch.setattr("surefoot.physics.world.options._SETTLING", (np.inf, np.inf))
    assert usual < drift() + 0.0003


def test_memory_is_bounded_and_drops_the_least_recently_used():
    memory = Memory(100)
    memory.keep(b"a", 1, 40)
    memory.keep(b"b", 2, 40)
    memory.recall(b"a")
    memory.keep(b"c", 3, 40)
    memory.keep(b"d", 4, 101)
    assert [memory.recall(key) for key in (b"a", b"b", b"c", b"d")] == [1, None, 3, None] and memory.size == 80


def test_digests_tell_content_apart():
    values = [0.0, -0.0, (0.0,), ((1,), 2), (1, (2,)), "0.0", np.zeros(2), np.zeros((1, 2)), np.zeros(2, int), Pace()]
    assert len({digest(value) for value in values}) == len(values)
    assert digest(np.eye(3)[:, 0]) == digest(np.array([1.0, 0, 0]))
    with pytest.raises(TypeError):
        digest(lambda: 0)
