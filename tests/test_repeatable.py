"""The same input gives the same keys, whatever the heap's layout and the user's BLAS threads."""

import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from puppet import empty_scene, keys_of
from threadpoolctl import threadpool_info, threadpool_limits

from surefoot import api
from surefoot.physics.maths import stable

HARD = {"seconds": 3.5, "pushes": [api.Push(1.5, (1, 0, 0), 1.3)]}
OLD_NUMPY = np.lib.NumpyVersion(np.__version__) < "2.0.2"


def blas_threads():
    return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}


def test_eight_bakes_with_a_hard_push_give_equal_keys_alone_and_through_a_worker():
    empty_scene()
    rigs, chance, litter = [api.add_mannequin() for _ in range(8)], random.Random(0), []
    with threadpool_limits(2):
        results = api.walk_many(rigs[:5], cores=2, **HARD)
        for rig in rigs[5:]:
            api.clear_cache()
            litter += [np.empty(chance.randrange(1, 4000)) for _ in range(400)][::2]
            results.append(api.walk(rig, **HARD))
    first, *others = (keys_of(rig, result.action) for rig, result in zip(rigs, results, strict=True))
    assert all(keys == first for keys in others)


def test_overlapping_bakes_keep_to_one_thread_and_the_last_gives_the_count_back():
    empty_scene()
    rig = api.add_mannequin()
    with threadpool_limits(2):
        own = blas_threads()
        first, second = (api.walk_steps(rig, seconds=1) for _ in range(2))
        next(first), next(second)
        first.close()
        assert blas_threads() == {1}
        second.close()
        assert blas_threads() == own


@pytest.mark.skipif(not OLD_NUMPY, reason="this numpy has no such fault")
def test_numpy_never_takes_an_output_for_an_overlap():
    """By its own faulty rule, which counts a whole stride past an input's last element, and the end as inside."""

    def checked(*inputs, out):
        for each in inputs:
            assert each.flags.c_contiguous
        first, block = out.ctypes.data, out.base
        assert block.ctypes.data < first and first + out.nbytes < block.ctypes.data + block.nbytes
        return np.arctan2(*inputs, out=out)

    table = np.random.default_rng(0).normal(size=(9, 2, 3))
    assert np.allclose(
        stable._isolated(checked)(table[..., 0], table[::-1, :, 2]), np.arctan2(table[..., 0], table[::-1, :, 2])
    )


@pytest.mark.parametrize("name", ["product", "modulus", "arctan2", "exp", "power", "tanh", "arccos"])
def test_a_strided_input_gives_the_same_bits_wherever_it_lies(name):
    chance, held, results = np.random.default_rng(0), [], set()
    function, values = getattr(stable, name), chance.random((150, 40, 2))
    values = values.view(complex)[..., 0] if name in ("product", "modulus") else values[..., 0]
    for _ in range(300):
        held = [*held[-40:], *(np.empty(size) for size in chance.integers(1, 3000, 4))]
        column = values.copy()[:, -1]
        results.add(function(*[column] * (2 if name in ("product", "arctan2", "power") else 1)).tobytes())
    assert len(results) == 1


def test_no_operator_in_a_bake_reaches_an_unstable_loop():
    script = Path(__file__).with_name("watched_operators.py")
    said = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=300, check=False)
    assert "baked" in said.stdout, said.stderr
    assert [line for line in said.stdout.splitlines() if line.startswith("unstable")] == []
