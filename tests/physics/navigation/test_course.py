import numpy as np
import pytest
from outings import level, strip

from surefoot.errors import SettingError
from surefoot.physics.motion.clips import Placement
from surefoot.physics.navigation.course import path_course, place_on, target_course
from surefoot.physics.world.terrain import Terrain

LEG = 0.85
SQUARE = [(1, 1), (1, 3), (3, 3), (3, 1)]


def box(x, y, half_x, half_y):
    return np.array([(x + i * half_x, y + j * half_y) for i in (-1, 1) for j in (-1, 1)], dtype=float)


def way_to(x, y, obstacles, start=0j):
    route = target_course(np.array([(0.0, x, y)]), LEG, obstacles)(0.0, start)
    return route.along(np.linspace(0, route.length, 400))


def distance_to(places, corners):
    points = np.column_stack([places.real, places.imag])
    return np.linalg.norm(points - points.clip(corners.min(axis=0), corners.max(axis=0)), axis=1).min()


def test_a_cyclic_path_is_one_lap_with_a_stop_at_each_corner():
    course, placement = path_course(level(SQUARE), LEG, cyclic=True)
    assert course(0, 0j).stops == pytest.approx([2, 4, 6, 8])
    assert (*placement.position, placement.heading) == pytest.approx((1, 1, 0, np.pi / 2))


def test_a_path_that_crosses_itself_is_followed_in_order():
    route = path_course(level([(0, 0), (4, 0), (4, 2), (2, 2), (2, -2)]), LEG)[0](0, 0j)
    assert [route.nearest(2 + 0j, 1, 3), route.nearest(2 + 0j, 9, 11)] == pytest.approx([2, 10])


def test_a_mid_stride_path_carries_straight_on():
    route = path_course(level(SQUARE), LEG, mid_stride=True)[0](0, 0j)
    assert (route.end, route.at(16)) == pytest.approx((6, 3 - 9j))


@pytest.mark.parametrize(
    "points", [np.zeros((0, 3)), np.zeros((4, 3)), np.array([(0, 0, 0), (0, 0, 2.0)]), level([(0, 0), (np.nan, 1)])]
)
def test_a_path_that_goes_nowhere_is_refused(points):
    with pytest.raises(SettingError, match="The path has"):
        path_course(points, LEG)


def test_the_way_to_a_target_keeps_clear_of_obstacles():
    obstacles = [box(2, 0.3, 0.3, 1), box(4.5, -1, 0.3, 1), box(40, 40, 1, 1)]
    way = way_to(7, 0, obstacles)
    assert way[-1] == pytest.approx(7)
    assert min(distance_to(way, corners) for corners in obstacles) > 0.34
    assert np.abs(np.diff(way)).sum() < 9


def test_a_doorway_is_taken():
    assert np.abs(way_to(4, 0, [box(2, 5.45, 0.1, 5), box(2, -5.45, 0.1, 5)]).imag).max() < 0.1


def test_a_round_pillar_a_thin_wall_and_a_start_beside_one_are_all_passed():
    angles = np.linspace(0, 2 * np.pi, 500)
    pillar, wall = np.column_stack([3 + np.cos(angles) / 2, np.sin(angles) / 2]), box(0.2, 0, 0, 1)
    way = way_to(5, 0, [pillar, wall])
    assert np.abs(way - 3).min() > 0.8
    assert distance_to(way, wall) > 0.1


def test_a_target_inside_an_obstacle_is_approached():
    assert way_to(3, 0, [box(3.2, 0, 0.5, 1)])[-1] == pytest.approx(2.7 - 0.42 * LEG, abs=0.01)


def test_a_target_that_is_walled_in_is_refused():
    with pytest.raises(SettingError, match=r"no way to the target at X 5\.00 m"):
        way_to(5, 0, [box(3, 0, 0.1, 2), box(7, 0, 0.1, 2), box(5, 2, 2, 0.1), box(5, -2, 2, 0.1)])


def test_a_moving_target_gives_new_routes_until_it_stops():
    course = target_course(np.array([(0, 2, 0), (10, 2, 5), (20, 2, 5.0)]), LEG)
    assert not course(0, 0j).final
    assert course(0, 0j) is not course(1, 0j)
    assert course(10, 0j).final
    assert course(10, 0j) is course(11, 1j)


def test_the_start_is_put_on_the_ground_and_a_gap_is_named():
    ground = Terrain(*strip([(0, 1), (2, 2)]))
    assert place_on(ground, Placement((1, 0, 0)), LEG).position == pytest.approx((1, 0, 1.5))
    with pytest.raises(SettingError, match=r"start of the walk, at X -1\.00 m, Y 0\.00 m"):
        place_on(ground, Placement((-1, 0, 0)), LEG)
    course, placement = path_course(level([(1, 1), (5, 1)]), LEG)
    with pytest.raises(SettingError, match=r"under the path at X 2\.0\d m, Y 1\.00 m"):
        place_on(ground, placement, LEG, course(0, 0j))
