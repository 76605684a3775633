"""The analyses of Lee et al. (2015), for simulated and human trials alike."""

import itertools
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ..errors import TableError
from ..physics.maths import Array
from .columns import CROUCHES, DETOUR, PUSH, SPEED, STRIDE, TIMING
from .regression import Estimate, Fit, Test, fit
from .sample import FREQUENCY, LAST_STEP, Sample

FACTORS = {
    "crouch": "crouch", "push": PUSH, "speed": SPEED, "timing": TIMING, "stride": STRIDE, "frequency": FREQUENCY,
    "height": "height", "weight": "weight", "BMI": "BMI",
}  # fmt: skip
WITH_SPEED, WITH_STRIDE = ("push", "speed", "timing"), ("push", "stride", "frequency", "timing")
GAIT_TYPES = ("Normal", "Slow", "Short", "Slow and short", "Double stance", "Crouch 20°", "Crouch 30°", "Crouch 60°")
SEXES = {1: "Men", 2: "Women"}

_OF_THE_BODY = ("height", "weight", "BMI")


@dataclass(frozen=True)
class MixedModel:
    """The detour in mm: an intercept for each crouch, and a slope for each other factor."""

    fit: Fit
    levels: tuple[int, ...]  # the crouches that there are trials of, in degrees
    factors: tuple[str, ...]

    @property
    def intercepts(self) -> dict[int, float]:
        return dict(zip(self.levels, self.fit.coefficients.tolist(), strict=False))

    @property
    def slopes(self) -> dict[str, Estimate]:
        return {name: self.fit.estimate(row) for name, row in zip(self.factors, self._slope_rows, strict=True)}

    @property
    def tests(self) -> dict[str, Test]:
        """Type III: each factor, given all the others."""
        tests = {name: self.fit.test(row[None]) for name, row in zip(self.factors, self._slope_rows, strict=True)}
        steps = np.diff(np.eye(len(self.fit.coefficients))[: len(self.levels)], axis=0)
        return ({"crouch": self.fit.test(steps)} if len(steps) else {}) | tests

    @property
    def comparisons(self) -> dict[tuple[int, int], Estimate]:
        """By how much the first crouch's detour exceeds the second's, corrected by Bonferroni for all the pairs."""
        pairs = list(itertools.combinations(self.levels, 2))
        return {(a, b): self.fit.estimate(self._mean([a]) - self._mean([b]), len(pairs)) for a, b in pairs}

    def contrast(self, these: Sequence[int], those: Sequence[int]) -> Estimate | None:
        """The mean over some crouches less that over others; None if one of them has no trials."""
        return self.fit.estimate(self._mean(these) - self._mean(those)) if {*these, *those} <= {*self.levels} else None

    def _mean(self, levels: Sequence[int]) -> Array:
        return np.array([(level in levels) / len(levels) for level in self.levels] + [0.0] * len(self.factors))

    @property
    def _slope_rows(self) -> Array:
        return np.eye(len(self.fit.coefficients))[len(self.levels) :]


class Candidate(NamedTuple):
    factors: tuple[str, ...]  # besides crouch
    aic: float
    bic: float


@dataclass(frozen=True)
class Group:
    sample: Sample
    model: MixedModel | None  # crouch, push, speed and timing
    stride_model: MixedModel | None  # with stride length and frequency in place of speed
    candidates: list[Candidate]  # in order of AIC
    by_sex: dict[str, Test]  # of gait type, sex, and their interaction; empty if the file cannot tell
    problems: list[str] = field(default_factory=list)  # why any of these is missing

    @property
    def size(self) -> int:
        return len(self.sample)

    def detours(self, crouch: int) -> Array:
        result: Array = self.sample[DETOUR][self.sample["crouch"] == CROUCHES.index(crouch)]
        return result


@dataclass(frozen=True)
class Analysis:
    sample: Sample
    groups: dict[int, Group]

    @property
    def trials(self) -> int:
        return len(self.sample)

    @property
    def falls(self) -> int:
        return int(self.sample["fell"].sum())

    @property
    def problems(self) -> list[str]:
        return [f"Group {number}: {problem}" for number, group in self.groups.items() for problem in group.problems]


def analyse(sample: Sample) -> Analysis:
    return Analysis(sample, {number: _group(sample.group(number)) for number in LAST_STEP})


def _group(sample: Sample) -> Group:
    problems: list[str] = []

    def attempt(part: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return part(sample, *arguments)
        except TableError as error:
            problems.append(str(error))
            return None

    if (first := attempt(model, WITH_SPEED)) is None:
        return Group(sample, None, None, [], {}, problems)
    return Group(sample, first, attempt(model, WITH_STRIDE), candidates(sample), attempt(by_sex) or {}, problems)


def model(sample: Sample, factors: Sequence[str], reml: bool = True) -> MixedModel:
    codes = np.unique(sample["crouch"]).astype(int) if len(sample) else np.zeros(1, int)
    design = np.column_stack([sample["crouch"][:, None] == codes, *(sample[FACTORS[name]] for name in factors)])
    levels = tuple(CROUCHES[code] for code in codes)
    return MixedModel(fit(sample[DETOUR], design, sample.subjects, reml), levels, tuple(factors))


def candidates(sample: Sample) -> list[Candidate]:
    """Crouch with each two to four of the gait's and the push's factors, and the paper's model with each of the body's.

    They are fitted by maximum likelihood, since REML likelihoods of different fixed effects cannot be compared.
    """
    pool = ("push", "speed", "stride", "frequency", "timing")
    choices = [each for size in (2, 3, 4) for each in itertools.combinations(pool, size)]
    if len(sample.names) > 2:
        choices += [(*WITH_SPEED, name) for name in _OF_THE_BODY if sample.has(FACTORS[name])]
    found = []
    for factors in choices:
        with suppress(TableError):
            fitted = model(sample, factors, reml=False).fit
            found.append(Candidate(factors, fitted.aic, fitted.bic))
    return sorted(found, key=lambda candidate: candidate.aic)


def gait_types(sample: Sample) -> Array | None:
    """An index into GAIT_TYPES for each trial; None if the file lacks the instructions."""
    if not sample.has("speed", "stride", "push_timing"):
        return None
    upright = np.where(sample["push_timing"] == 2, 4, sample["speed"] - 1 + 2 * (sample["stride"] - 1))
    return np.where(sample["crouch"] > 0, 4 + sample["crouch"], upright).astype(int)


def by_sex(sample: Sample) -> dict[str, Test]:
    """Over the gait types that both sexes walked."""
    types = gait_types(sample)
    if types is None or not sample.has("sex") or len(set(sample["sex"])) < 2:
        return {}
    shared = np.intersect1d(*(types[sample["sex"] == sex] for sex in SEXES))
    if len(shared) < 2:
        raise TableError("Men and women share too few gait types to be compared.")
    sample, types = sample.where(np.isin(types, shared)), types[np.isin(types, shared)]
    cells = np.column_stack([(types == each) & (sample["sex"] == sex) for each in shared for sex in SEXES])
    fitted, steps = fit(sample[DETOUR], cells.astype(float), sample.subjects), np.diff(np.eye(len(shared)), axis=0)
    return {
        "gait type": fitted.test(np.kron(steps, [1, 1])),
        "sex": fitted.test(np.kron(np.ones((1, len(shared))), [1, -1]), between=True),
        "gait type × sex": fitted.test(np.kron(steps, [1, -1])),
    }
