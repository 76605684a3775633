import itertools

import numpy as np
import pytest
from outings import walk

from surefoot.physics.control import dynamics, whole_body
from surefoot.physics.maths.products import scipy_product

LAYOUTS = [np.ascontiguousarray, np.asfortranarray, lambda matrix: np.repeat(matrix, 2, axis=1)[:, ::2]]


@pytest.mark.parametrize("first, second", list(itertools.product(LAYOUTS, repeat=2)))
@pytest.mark.parametrize("rows, inner, columns", [(5, 7, 3), (1, 4, 6), (4, 1, 1)])
def test_scipys_product_is_the_sum_of_products_in_any_layout(first, second, rows, inner, columns):
    random, out = np.random.default_rng(0), np.full((rows + 1, columns), np.nan)
    left, right = first(random.normal(size=(rows, inner))), second(random.normal(size=(inner, columns)))
    scipy_product(left, right, out[1:])
    found, expected = scipy_product(left, right), (left[:, :, None] * right).sum(axis=1)
    assert found == pytest.approx(expected) and out[1:] == pytest.approx(expected) and found.flags.c_contiguous


def test_a_walk_is_the_same_with_it(monkeypatch):
    usual = walk(seconds=1.5)
    for module in (dynamics, whole_body):
        monkeypatch.setattr(module, "matrix_product", scipy_product)
    assert walk(seconds=1.5).root == pytest.approx(usual.root, abs=1e-3)
