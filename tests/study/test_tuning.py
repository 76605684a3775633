import json
import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from outings import walker

from surefoot.errors import SettingError
from surefoot.physics.control.gains import Gains
from surefoot.physics.scenarios import drain
from surefoot.physics.study import tuning
from surefoot.physics.study.preset import Preset, load_preset, parse_preset
from surefoot.physics.study.walking import Subject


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


@pytest.mark.parametrize("factor", [1.8, 0.6])
def test_the_search_finds_a_known_optimum_and_is_tested_on_other_pushes(factor, monkeypatch):
    seen = []

    def bowl(packed, gains, crouch, reference, pushes):
        seen.append(pushes)
        return [[0, 100 * math.log(gains.capture_gain / Gains().capture_gain / factor) ** 2]] * len(pushes)

    monkeypatch.setattr(tuning, "run_pushes", bowl)
    monkeypatch.setattr(tuning, "reference_poses", lambda *_: None)
    with ThreadPoolExecutor(1) as executor:
        tuned = drain(tuning.tune_gains(Subject("A", *walker()), 0, 16, executor))
    assert tuned.values["capture_gain"] == pytest.approx(factor * Gains().capture_gain, rel=0.1)
    assert tuned.objective[1] < tuned.objective[0] / 10
    tested = tuned.pushes // len(seen[0]) * 2
    assert not set(seen[-tested:]) & set(seen[:-tested])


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
