import pytest
from puppet import enabled_mannequin


@pytest.fixture
def rig():
    yield from enabled_mannequin()
