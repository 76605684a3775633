import pytest

from surefoot.runtime.blas import one_thread


@pytest.fixture(autouse=True)
def as_under_the_api():
    """These tests call the physics directly. In the product, every public function sets this limit."""
    with one_thread():
        yield
