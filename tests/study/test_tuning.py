import json
import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from outings import walker

from surefoot.errors import SettingError
from surefoot.physics.control.gains import Gains
from surefoot.runtime.background import complete
from surefoot.study import tuning
from surefoot.study.preset import Preset, load_preset, parse_preset
from surefoot.study.walking import Subject


def test_the_objective_is_the_papers():
    assert tuning.Score(np.array([0, 2.0]), np.array([7, 3.0])).objective(np.array([3, 4])) == pytest.approx(
        [7.5, 2003.5]
    )


def test_a_push_costs_tracking_and_a_fall_the_time_left(monkeypatch):
    monkeypatch.setattr(tuning, "SECONDS", 3.0)
    packed = Subject("A", *walker()).packed()
    reference = tuning.reference_poses(packed, 0.0)

    def scores(impulse, *pushes):
        monkeypatch.setattr(tuning, "IMPULSE", impulse)
        return tuning.run_pushes(packed, Gains(), 0.0, reference, pushes)

    (calm,), (pushed,), (early, late) = scores(0, (1j, 0)), scores(0.5, (1j, 0)), scores(5, (1, 0), (1, 0.5))
    assert calm[0] == pushed[0] == 0 and calm[1] < 90 * 0.1 and pushed[1] > calm[1] + 5
    assert early[0] - late[0] == pytest.approx(walker()[1].period / 2, abs=0.15) and 1.5 < early[0] < 2.1


def test_a_brief_walk_loses_as_much_by_a_fall_and_each_push_stands_alone(monkeypatch):
    monkeypatch.setattr(tuning, "SECONDS", 4.0)
    packed = Subject("A", *walker()).packed()
    given = (packed, Gains(), 0.0, tuning.reference_poses(packed, 0.0))
    together, alone = (
        tuning.run_pushes(*given, pushes, True) for pushes in (((1j, 0.6), (-1, 0.1), (1, 0.3)), ((1j, 0.6),))
    )
    assert together[0] == pytest.approx(alone[0], rel=0.1) and together[0] != together[1]
    monkeypatch.setattr(tuning, "IMPULSE", 5)
    (whole,), (brief,) = (tuning.run_pushes(*given, ((1, 0.2),), brief) for brief in (False, True))
    assert brief[0] == pytest.approx(whole[0], abs=0.15) and whole[0] > 1.5


def test_the_search_returns_to_pushes_that_fell_but_the_test_does_not(monkeypatch):
    seen, luck = {True: [], False: []}, np.random.default_rng(0)

    def weak_spot(packed, gains, crouch, reference, pushes, brief):
        seen[brief] += [delay < 0.2 for _, delay in pushes]
        return [[4.0 * (delay < 0.2 and luck.random() < 0.5), 1] for _, delay in pushes]

    monkeypatch.setattr(tuning, "run_pushes", weak_spot)
    monkeypatch.setattr(tuning, "reference_poses", lambda *_: None)
    with ThreadPoolExecutor(1) as executor:
        complete(tuning.tune_gains(Subject("A", *walker()), 0, 20, executor))
    assert np.mean(seen[True]) > 0.4 and np.mean(seen[False]) == pytest.approx(0.2, abs=0.06)


@pytest.mark.parametrize("factor", [1.8, 0.6])
def test_the_search_finds_a_known_optimum_and_is_tested_on_other_pushes(factor, monkeypatch):
    seen = []

    def bowl(packed, gains, crouch, reference, pushes, brief):
        seen.append(pushes)
        return [[0, 100 * math.log(gains.lunge / Gains().lunge / factor) ** 2]] * len(pushes)

    monkeypatch.setattr(tuning, "run_pushes", bowl)
    monkeypatch.setattr(tuning, "reference_poses", lambda *_: None)
    with ThreadPoolExecutor(1) as executor:
        tuned = complete(tuning.tune_gains(Subject("A", *walker()), 0, 16, executor))
    assert tuned.values["lunge"] == pytest.approx(factor * Gains().lunge, rel=0.1)
    assert tuned.objective[1] < tuned.objective[0] / 10
    tested = tuned.pushes // len(seen[-1]) * 2
    assert not set(sum(seen[-tested:], ())) & set(sum(seen[:-tested], ()))


def test_a_preset_keeps_its_gains_and_replaces_only_a_preset(tmp_path):
    path, preset = tmp_path / "gains.json", Preset({"capture_gain": 2.0}, {"character": "歩"})
    Preset().save(path)
    preset.save(path)
    assert load_preset(path) == preset and preset.gains == Gains(capture_gain=2.0)
    path.write_text("my notes")
    with pytest.raises(SettingError, match="is no preset"):
        preset.save(path)


@pytest.mark.parametrize(
    "change, message",
    [
        ({"version": 2}, "newer"),
        ({"format": "other"}, "not a Surefoot gains preset"),
        ({"gains": {"luck": 1}}, "luck"),
        ({"gains": {"capture_gain": math.nan}}, "capture_gain to nan"),
        ({"gains": []}, "damaged"),
    ],
)
def test_a_bad_preset_is_refused(change, message):
    with pytest.raises(SettingError, match=message):
        parse_preset(json.dumps(json.loads(Preset().to_json()) | change), "It")
