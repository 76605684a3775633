"""Linear models with a random intercept for each subject, and tests on their coefficients."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import optimize
from scipy.special import fdtrc, stdtr, stdtrit  # scipy.stats is too slow to import in a window

from ..errors import TableError
from ..physics.maths import Array, stable

LEVEL = 0.05  # of significance, two-tailed
SPARE = 5  # degrees of freedom that a fit must leave

_LOG_RATIOS = (-15.0, 15.0)


class Estimate(NamedTuple):
    value: float
    low: float  # the 95% interval
    high: float
    t: float
    p: float


class Test(NamedTuple):
    f: float
    df: int
    residual_df: int
    p: float


def estimate(value: float, error: float, df: float, comparisons: int = 1) -> Estimate:
    """The interval and p are widened by Bonferroni's rule for a number of `comparisons`."""
    margin = -float(stdtrit(df, LEVEL / 2 / comparisons)) * error
    t = value / max(error, 1e-12)
    return Estimate(value, value - margin, value + margin, t, min(2 * comparisons * float(stdtr(df, -abs(t))), 1.0))


@dataclass(frozen=True)
class Fit:
    coefficients: Array
    covariance: Array
    df: int  # within subjects
    subjects: int  # with one, this is the plain linear model
    subject_deviation: float
    residual_deviation: float
    aic: float  # these two are comparable between models only if the fit is not by REML
    bic: float

    def estimate(self, weights: Array, comparisons: int = 1) -> Estimate:
        error = float(weights @ self.covariance @ weights) ** 0.5
        return estimate(float(weights @ self.coefficients), error, self.df, comparisons)

    def test(self, weights: Array, between: bool = False) -> Test:
        """That all these rows of weights give zero. An effect `between` subjects has only them to go by."""
        values, df = weights @ self.coefficients, max(self.subjects - 1 - len(weights), 1) if between else self.df
        f = float(values @ np.linalg.solve(weights @ self.covariance @ weights.T, values)) / len(weights)
        return Test(f, len(weights), df, float(fdtrc(len(weights), df, f)))


def fit(outcome: Array, design: Array, subjects: Array, reml: bool = True) -> Fit:
    """`design` (n, p) includes the intercept."""
    groups = np.unique(subjects, return_inverse=True)[1]
    (count, width), members = design.shape, groups == np.arange(groups.max(initial=0) + 1)[:, None]
    if count < (needed := width + len(members) - 1 + SPARE):
        raise TableError(f"{count} trials are too few to fit this model, which needs {needed}. Run more trials.")
    # Columns in millimetres and in codes differ by orders of magnitude.
    scales = np.maximum(np.abs(design).max(axis=0), 1e-12)
    scaled = design / scales
    if np.linalg.matrix_rank(scaled, tol=1e-7) < width:
        raise TableError("Some of the factors never vary, or always vary together. Add trials in which they differ.")
    if np.sum((outcome - scaled @ np.linalg.lstsq(scaled, outcome, rcond=None)[0]) ** 2) <= 1e-12 * float(
        outcome @ outcome
    ):
        raise TableError("The detours have no scatter, so nothing can be tested. Check that column.")
    sizes, table = members.sum(axis=1), np.column_stack([scaled, outcome])
    means = (members @ table / sizes[:, None])[groups]

    def solve(ratio: float) -> tuple[Array, Array, float, float]:
        """Generalised least squares, given the variance between subjects over that within them."""
        whitened = table - (1 - stable.power(1 + sizes * ratio, -0.5))[groups, None] * means
        inverse = np.linalg.inv(whitened[:, :-1].T @ whitened[:, :-1])
        coefficients = inverse @ (whitened[:, :-1].T @ whitened[:, -1])
        squares = float(np.sum((whitened[:, -1] - whitened[:, :-1] @ coefficients) ** 2))
        deviance = count * (stable.log(2 * np.pi * squares / count) + 1) + stable.log1p(sizes * ratio).sum()
        return coefficients, inverse, squares, float(deviance)

    def misfit(log_ratio: float) -> float:
        """Twice the negative log of the profiled likelihood, less a constant (Bates et al. 2015)."""
        _, inverse, squares, deviance = solve(stable.exp(log_ratio))
        return deviance - reml * float(width * stable.log(squares) + np.linalg.slogdet(inverse)[1])

    mixed = len(members) > 1
    ratio = stable.exp(optimize.minimize_scalar(misfit, bounds=_LOG_RATIOS).x) if mixed else 0.0
    # This is the covariance that the paper tested with. It does not count the doubt in the variances.
    coefficients, inverse, squares, deviance = solve(ratio)
    within, free = squares / (count - width * reml), width + 1 + mixed
    return Fit(
        coefficients / scales,
        within * inverse / np.outer(scales, scales),
        count - len(members) - int(np.linalg.matrix_rank(scaled - means[:, :-1], tol=1e-7)),
        len(members),
        float(ratio * within) ** 0.5,
        within**0.5,
        deviance + 2 * free,
        deviance + float(stable.log(count)) * free,
    )
