"""The quick batched arithmetic, against numpy's and scipy's."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation, Slerp

from surefoot.physics.maths.transforms import compose, invert, quaternions_between, split, to_quaternions


@pytest.mark.parametrize("shape", [(), (5,), (2, 3)])
def test_an_inverse_is_numpys(shape):
    numbers = np.random.default_rng(0).normal(size=(*shape, 4, 3))
    for each in (numbers[..., :3, :], compose(numbers[..., :3, :], numbers[..., 3, :])):
        assert np.allclose(invert(each), np.linalg.inv(each))


def test_a_bone_scaled_to_nothing_stays_finite():
    flat = compose(np.array([np.diag([1.0, 0, 1]), 2 * np.eye(3)]), np.ones(3))
    assert np.isfinite(invert(flat)).all() and np.allclose(invert(flat)[1] @ flat[1], np.eye(4))
    assert np.allclose(split(flat)[0], np.eye(3)) and np.allclose(split(flat[0])[0], np.eye(3))


@pytest.mark.parametrize("mirror", [1, -1])
def test_a_split_finds_the_rotation_and_the_scale(mirror):
    turned = Rotation.random(6, random_state=0).as_matrix().reshape(2, 3, 3, 3)
    scales = mirror * np.random.default_rng(0).uniform(0.1, 5, (2, 3, 3))
    found = split(compose(turned * scales[..., None, :], np.ones(3)))
    assert np.allclose(found[0], turned) and np.allclose(found[1], scales)


def test_quaternions_are_scipys_even_at_half_turns():
    turned = Rotation.concatenate([Rotation.random(200, random_state=0), Rotation.from_rotvec(np.pi * np.eye(3))])
    agreement = (to_quaternions(turned.as_matrix()) * np.roll(turned.as_quat(), 1, axis=1)).sum(axis=1)
    assert np.allclose(np.abs(agreement), 1)


def test_frames_between_ticks_go_the_short_way_round():
    turns = Rotation.from_rotvec(np.outer(np.arange(5) * 0.05, (0.6, 0, 0.8)))
    places, flipped = np.linspace(0, 1, 11), turns.as_quat() * np.array([1, -1, -1, 1, -1])[:, None]
    found = Rotation.from_quat(quaternions_between(flipped[:, None], places)[:, 0])
    assert (found * Slerp(np.linspace(0, 1, 5), turns)(places).inv()).magnitude().max() < 1e-5
