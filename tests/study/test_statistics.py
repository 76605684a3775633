import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from studies import CROUCH_EFFECTS, HUMAN, PUSH_SLOPE, as_csv, made_up, needs_people, saved

import surefoot
from surefoot import cli
from surefoot.errors import SettingError
from surefoot.study import columns, findings
from surefoot.study.costs import costs_of
from surefoot.study.regression import fit
from surefoot.study.report import make_report
from surefoot.study.sample import read_sample
from surefoot.study.statistics import analyse, by_sex


def balanced(subjects=8, seed=1):
    random = np.random.default_rng(seed)
    table = random.normal(size=(subjects, 3)) + 3 * random.normal(size=(subjects, 1)) + (0, 1, 2)
    return table, np.tile(np.eye(3), (subjects, 1)), np.repeat(np.arange(subjects), 3)


def test_a_balanced_mixed_model_is_the_repeated_measures_anova():
    table, design, subjects = balanced()
    residuals = table - table.mean(axis=0) - table.mean(axis=1, keepdims=True) + table.mean()
    f = 8 * table.mean(axis=0).var(ddof=1) / ((residuals**2).sum() / 14)
    test = fit(table.ravel(), design, subjects).test(np.diff(np.eye(3), axis=0))
    assert test == pytest.approx((f, 2, 14, stats.f.sf(f, 2, 14)), rel=1e-3)


def test_one_subject_is_the_plain_anova():
    table, design, subjects = balanced()
    test = fit(table.ravel(), design, 0 * subjects).test(np.diff(np.eye(3), axis=0))
    assert (test.f, test.p) == pytest.approx(tuple(stats.f_oneway(*table.T)))


@pytest.mark.parametrize("seed", range(4))
def test_an_unbalanced_fit_is_that_of_statsmodels(seed):
    model = pytest.importorskip("statsmodels.regression.mixed_linear_model").MixedLM
    table, design, subjects = balanced(seed=seed)
    arguments = table.ravel()[2:], design[2:], subjects[2:]
    ours, theirs = fit(*arguments, reml=False), model(*arguments).fit(reml=False)
    assert (ours.aic, ours.bic) == pytest.approx((theirs.aic, theirs.bic), abs=1e-3)
    ours, theirs = fit(*arguments), model(*arguments).fit(method="powell", ftol=1e-9)
    assert ours.coefficients == pytest.approx(theirs.fe_params, abs=1e-4)
    variances = ours.subject_deviation**2, ours.residual_deviation**2
    assert variances == pytest.approx((theirs.cov_re[0, 0], theirs.scale), rel=1e-3)


@pytest.mark.parametrize("names, spread", [("ABCDEF", 50), ("AB", 0), ("A", 0)])
def test_known_effects_are_found_whichever_way_they_go(names, spread, tmp_path):
    analysis = analyse(read_sample(saved(tmp_path, as_csv(made_up(400, names, spread=spread)))))
    group = analysis.groups[2]
    assert (analysis.falls, group.model.fit.subjects) == (20, len(names)) and group.sample[columns.STEP].max() == 3
    assert group.model.slopes["push"].value == pytest.approx(PUSH_SLOPE, abs=0.04)
    pair, plain = group.model.comparisons[0, 30], group.model.contrast([0], [30])
    assert pair.low < plain.low < -CROUCH_EFFECTS[2] < plain.high < pair.high and pair.p == pytest.approx(6 * plain.p)
    verdicts = [each.verdict for each in findings.detour_findings(group)]
    assert verdicts[:5] == [findings.HOLDS] * 3 + [findings.OPPOSITE, findings.NOT_SHOWN]
    assert min(group.candidates, key=lambda each: each.bic).factors == ("push", "timing")


def test_an_effect_of_crouch_on_men_alone_is_an_interaction(tmp_path):
    rows = [row | {"sex": 1 + (row[""] in "ABC")} for row in made_up(600) if not row["fell"]]
    for gain, significant in ((0, False), (100, True)):
        detours = [
            row | {columns.DETOUR: row[columns.DETOUR] - gain * (row["sex"] == 1 <= row["crouch"])} for row in rows
        ]
        tests = by_sex(read_sample(saved(tmp_path, as_csv(detours, (*columns.TRIALS, "sex")))))
        assert (tests["gait type × sex"].p < 0.01) == significant and tests["gait type"].p < 0.01


@needs_people
def test_the_peoples_file_gives_the_published_figures():
    first, second = analyse(read_sample(HUMAN)).groups.values()
    assert (first.size, second.size) == (228, 450)
    assert [round(first.model.tests[name].f, 2) for name in ("crouch", "push", "timing")] == [17.49, 13.42, 14.35]
    assert round(second.model.comparisons[0, 20].t, 2) == 3.2
    assert round(first.stride_model.slopes["timing"].value, 3) == -1.045


@pytest.mark.parametrize("best, verdict", [(1.0, findings.HOLDS), (0.0, findings.OPPOSITE)])
def test_the_cost_is_that_of_the_best_stride_that_kept_its_speed(best, verdict):
    rows = [
        {"crouch": crouch, "asked_speed": 1000 * v, "asked_stride": stride, columns.STRIDE: stride, "fell": 0}
        | {
            columns.SPEED: 1000 * v * kept,
            "cost": (v - best) ** 2 + more + crouch / 10,
            "cost_error": 0.001,
            "strides": 3,
        }
        for crouch in (0, 2)
        for v in (0.5, 1.0, 1.5)
        for stride, more, kept in ((800, 0.3, 1), (1000, 0.2, 1), (1200, 0.1, 0.5))
    ]
    costs = costs_of("A", rows)
    shape, moderate, deep = findings.cost_findings(costs)
    assert costs.failed == 6 and {point.stride for point in costs.curves[0]} == {1.0}
    assert (shape.verdict, moderate.verdict, deep.verdict) == (verdict, findings.HOLDS, findings.UNTESTED)
    assert moderate.estimate.value == pytest.approx(0.2)


def test_the_report_is_one_file_in_which_names_are_text(tmp_path):
    name = '<img src=x onerror="alert(1)">$\\frac'
    people = saved(tmp_path, as_csv(made_up(80)), "a&b.csv")
    page = make_report([saved(tmp_path, as_csv(made_up(80, [name])))], people).path.read_text(encoding="utf-8")
    assert "&lt;img src=x" in page and "<img src=x" not in page and "a&amp;b.csv" in page
    assert re.findall(r'(?:src|href)="([^:]*)', page) == ["data"] * 2 and "<script" not in page
    for words in ("Table 1", "Table 2", "Table 3", "Figure 5", "Figure 6", "Figure 7", "plain linear", "4 (5.0%)"):
        assert words in page
    with pytest.raises(SettingError, match="no study's report"):
        make_report([tmp_path], out=people)


def test_the_command_names_a_missing_file(tmp_path, capsys):
    assert cli.main(["report", str(tmp_path)]) == 1 and "trials.csv' cannot be read" in capsys.readouterr().err


def test_the_add_ons_folder_reports_too_few_trials_without_blender_or_bullet(tmp_path):
    saved(tmp_path, as_csv(made_up(6, "A")))
    for absent in ("bpy", "pybullet", "statsmodels", "matplotlib"):
        (tmp_path / f"{absent}.py").write_text("raise ImportError")
    (folder := tmp_path / "add-ons" / "surefoot").mkdir(parents=True)
    for name in ("study", "physics", "runtime", "__init__.py", "__main__.py", "cli.py", "errors.py"):
        source = Path(surefoot.__file__).parent / name
        (shutil.copytree if source.is_dir() else shutil.copy)(source, folder / name)
    command, environment = [sys.executable, folder, "report", tmp_path], os.environ | {"PYTHONPATH": str(tmp_path)}
    done = subprocess.run(command, capture_output=True, text=True, env=environment)
    assert done.returncode == 1 and "6 trials are too few" in done.stderr
    assert "too few" in (tmp_path / "report.html").read_text(encoding="utf-8")
