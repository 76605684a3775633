import math
from types import SimpleNamespace

import pytest

from surefoot.physics.scenarios import gait_trials


@pytest.mark.parametrize(
    ("trials", "chosen", "count"),
    [
        ([(0, 9), (0, 5)], 0, 1),
        ([(0, 16), (0, 16), (0, 10)], 0, 2),
        ([(0, 15), (0.1, 16), (0, 16), (0, 20)], 2, 4),  # the first held up only by luck
        ([(0, 15), (0.1, 14), (1.5, 14)], 0, 3),
    ],
)
def test_the_likest_gait_is_chosen_among_those_that_hold_up(monkeypatch, trials, chosen, count):
    fits = [SimpleNamespace(gait=gait_trials.Trial(trouble, math.radians(error))) for trouble, error in trials]
    tried = []
    monkeypatch.setattr(gait_trials, "try_gait", lambda body, cycle, gait: tried.append(gait) or gait)
    assert gait_trials.best_proven(None, None, fits) is fits[chosen] and len(tried) == count
