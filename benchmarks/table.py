"""Figures printed beside their targets, and the command line that the benchmarks share."""

import argparse
import math
from dataclasses import dataclass

import rigs
from trial import Case, Figures


@dataclass(frozen=True)
class Row:
    label: str
    key: str  # in the figures; its value is a number, or a number and what it belongs to
    unit: str = ""
    scale: float = 1.0  # from the figure to `unit`, in which the limits are
    low: float = -math.inf
    high: float = math.inf
    optional: bool = False  # it does not apply to every case

    def target(self) -> str:
        if math.isinf(self.low):
            return "" if math.isinf(self.high) else f"≤ {self.high:g}"
        return f"≥ {self.low:g}" if math.isinf(self.high) else f"{self.low:g} to {self.high:g}"

    def show(self, figures: Figures) -> bool:
        """Print the row. Returns whether it met its target; a figure that could not be taken has not."""
        if self.key not in figures:
            if self.optional or not self.target():
                return True
            met, value, owner = False, math.nan, ""
        else:
            value, owner = figures[self.key] if isinstance(figures[self.key], list) else (figures[self.key], "")
            value *= self.scale
            met = self.low <= value <= self.high
        line = f"  {self.label:<34}{value:8.2f} {self.unit:<6}{self.target():<12}{'' if met else 'MISS':<6}{owner}"
        print(line.rstrip(), flush=True)
        return met


def walk_rows(seconds: float, style: float) -> list[Row]:
    """What both benchmarks ask of every walk. `style` is the limit in degrees."""
    return [
        Row("Walks without a fall", "walked", "s", low=seconds - 0.1),
        Row("Style error, thighs and shins", "legs", "°", high=style),
        Row("Style error, arms and trunk", "upper", "°", high=style),
        Row("Style error, worst segment", "segment", "°", high=2 * style),
        Row("Bones from simulated joints", "joints", "cm", 100, high=1),
        Row("Foot on the ground", "contact", "%", 100, low=40),
        Row("Speed", "speed", "m/s"),
    ]


def show(title: object, rows: list[Row], figures: Figures, verbose: bool) -> int:
    """Print one case. Returns the number of misses."""
    print(f"\n{title}")
    misses = sum(not row.show(figures) for row in rows)
    if verbose and "errors" in figures:
        print("  segments:", ", ".join(f"{name} {error:.1f}" for name, error in figures["errors"].items()))
    if verbose or misses:
        for warning in figures.get("warnings", []):
            print("  !", warning)
    return misses


def options(description: str | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--rigs", nargs="+", default=[""], help="only the cases whose titles contain one of these")
    parser.add_argument("--seconds", type=float, default=60, help="the length of each take")
    parser.add_argument("--verbose", action="store_true", help="also print each segment's error, and all warnings")
    return parser.parse_args()


def chosen(cases: list[Case], words: list[str]) -> list[Case]:
    """The cases asked for whose files are here. A word that is a whole title picks only that case."""
    titles = [str(case) for case in cases]
    picked = []
    for case, title in zip(cases, titles, strict=True):
        if not any(word == title if word in titles else word in title for word in words):
            continue
        if all(rigs.available(name) for name in (case.rig, case.source) if name):
            picked.append(case)
        else:
            print(f"Not run: {case}. Its file is not in {rigs.FOLDER}; set SUREFOOT_RIGS.")
    return picked


def finish(misses: int) -> int:
    print(f"\n{misses} figures missed their targets")
    return int(misses > 0)
