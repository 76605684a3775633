"""The cost of transport against speed, at the best stride for each speed."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from . import columns
from .columns import CROUCHES, SPEED, STRIDE, SUBJECT
from .folder import read_rows
from .regression import Estimate, estimate

_KEPT_PACE = 0.1  # the share by which a walk may miss its speed


class Point(NamedTuple):
    speed: float  # m/s, as asked
    stride: float  # m
    cost: float
    error: float  # standard, over strides
    strides: int
    at_edge: bool  # whether it is the shortest or the longest stride tried


def combined(terms: Iterable[tuple[float, Point]]) -> Estimate:
    """A weighted sum of costs, with Welch's degrees of freedom."""
    terms = list(terms)
    parts = [(max((weight * point.error) ** 2, 1e-18), max(point.strides - 1, 1)) for weight, point in terms]
    variance = sum(part for part, _ in parts)
    df = variance**2 / sum(part**2 / free for part, free in parts)
    return estimate(sum(weight * point.cost for weight, point in terms), variance**0.5, df)


@dataclass(frozen=True)
class Costs:
    subject: str
    curves: dict[int, list[Point]]  # by crouch in degrees, in order of speed
    walks: int
    failed: int  # walks that fell or missed their speed

    def rises(self) -> tuple[Estimate, Estimate] | None:
        """Upright: the cost at the slowest and at the fastest speed, less the least between them."""
        if len(curve := self.curves.get(0, [])) < 3:
            return None
        least = min(curve[1:-1], key=lambda point: point.cost)
        return combined([(1, curve[0]), (-1, least)]), combined([(1, curve[-1]), (-1, least)])

    def pairs(self, crouch: int) -> list[tuple[Point, Point]]:
        """Crouched and upright, at each speed that both reach."""
        upright = {point.speed: point for point in self.curves.get(0, [])}
        return [(point, upright[point.speed]) for point in self.curves.get(crouch, []) if point.speed in upright]

    def surcharge(self, crouch: int) -> Estimate | None:
        """The mean cost when crouched, less that upright."""
        pairs = self.pairs(crouch)
        terms = [(sign / len(pairs), point) for pair in pairs for sign, point in zip((1, -1), pair, strict=True)]
        return combined(terms) if terms else None


def read_costs(path: Path) -> list[Costs]:
    by_subject = defaultdict(list)
    for row in read_rows(path, columns.ENERGY).values():
        by_subject[row[SUBJECT]].append(row)
    return [costs_of(name, rows) for name, rows in by_subject.items()]


def costs_of(subject: str, rows: Sequence[Mapping[str, Any]]) -> Costs:
    tried, curves, failed = defaultdict(list), defaultdict(list), 0
    for row in rows:
        tried[row["crouch"], row["asked_speed"]].append(row)
    for (crouch, speed), walks in sorted(tried.items()):
        good = [row for row in walks if not row["fell"] and abs(row[SPEED] / speed - 1) <= _KEPT_PACE]
        failed += len(walks) - len(good)
        if good:
            best, strides = min(good, key=lambda row: row["cost"]), [row["asked_stride"] for row in walks]
            at_edge = best["asked_stride"] in (min(strides), max(strides))
            point = Point(speed / 1000, best[STRIDE] / 1000, best["cost"], best["cost_error"], best["strides"], at_edge)
            curves[CROUCHES[crouch]].append(point)
    return Costs(subject, dict(curves), len(rows), failed)
