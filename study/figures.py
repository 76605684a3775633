"""Figures 5 to 7 of Lee et al. (2015), as SVG. No name from a file is drawn in them."""

from collections.abc import Mapping

import numpy as np

from ..physics.maths import Array
from .chart import COLOURS, Chart, round_ticks
from .columns import CROUCHES, DETOUR
from .costs import Costs, combined
from .regression import estimate
from .sample import LAST_STEP
from .statistics import GAIT_TYPES, SEXES, Analysis, gait_types

_WIDTH = 0.8  # of the place that one category has
_FENCE = 1.5  # interquartile ranges from a box, beyond which a trial is drawn by itself


def _offset(index: int, count: int) -> float:
    return (index - (count - 1) / 2) * _WIDTH / count


def _box(chart: Chart, values: Array, place: float, width: float, colour: str) -> None:
    low, median, high = np.percentile(values, [25, 50, 75])
    near = (values >= low - _FENCE * (high - low)) & (values <= high + _FENCE * (high - low))
    chart.span(place, values[near].min(), values[near].max())
    chart.bar(place, width, low, high, colour)
    chart.line([(place - width / 2, median), (place + width / 2, median)])
    for value in np.unique(values[~near].round()):
        chart.dot(place, value, colour, 1.5)


def detours_by_crouch(sources: Mapping[str, Analysis]) -> bytes:
    groups = [group for analysis in sources.values() for group in analysis.groups.values()]
    highest = max(group.sample[DETOUR].max(initial=0) for group in groups)
    chart = Chart("Detour (mm)", highest, list(sources), len(LAST_STEP))
    for number in LAST_STEP:
        chart.panel({place: f"{each}°" for place, each in enumerate(CROUCHES)}, 0.6, "Crouch", f"Group {number}")
        for index, analysis in enumerate(sources.values()):
            for place, crouch in enumerate(CROUCHES):
                if len(detours := analysis.groups[number].detours(crouch)):
                    width = 0.8 * _WIDTH / max(len(sources), 2)
                    _box(chart, detours, place + _offset(index, len(sources)), width, COLOURS[index])
    return chart.svg()


def detours_by_gait_type(sources: Mapping[str, Analysis], number: int) -> bytes | None:
    series = {}
    for label, analysis in sources.items():
        sample = analysis.groups[number].sample
        if len(sample) and (types := gait_types(sample)) is not None:
            parts = {f"{label}: {word.lower()}": sample["sex"] == sex for sex, word in SEXES.items()}
            for name, chosen in (parts if sample.has("sex") else {label: types >= 0}).items():
                series[name] = [sample[DETOUR][chosen & (types == each)] for each in range(len(GAIT_TYPES))]
    bars = [
        (place + _offset(index, len(series)), detours.mean(), _margin(detours), COLOURS[index])
        for index, cells in enumerate(series.values())
        for place, detours in enumerate(cells)
        if len(detours)
    ]
    if not bars:
        return None
    chart = Chart(f"Mean detour in Group {number} (mm)", max(mean + more for _, mean, more, _ in bars), list(series))
    chart.panel(dict(enumerate(GAIT_TYPES)), 0.5)
    for place, mean, margin, colour in bars:
        chart.bar(place, _WIDTH / max(len(series), 2), 0, mean, colour)
        if margin:
            chart.span(place, mean - margin, mean + margin)
    return chart.svg()


def _margin(values: Array) -> float:
    """Of the mean's 95% interval."""
    count = len(values)
    return estimate(0.0, float(values.std(ddof=1)) / count**0.5, count - 1).high if count > 2 else 0.0


def cost_of_transport(costs: Costs) -> bytes:
    points = [point for curve in costs.curves.values() for point in curve]
    speeds = [point.speed for point in points] or [0.0]
    highest = max((combined([(1, point)]).high for point in points), default=0.0)
    chart = Chart("Cost of transport", highest, [f"Crouch {each}°" if each else "Upright" for each in costs.curves])
    chart.panel({tick: f"{tick:g}" for tick in round_ticks(min(speeds), max(speeds))}, 0.03, "Speed (m/s)")
    for colour, curve in zip(COLOURS, costs.curves.values(), strict=False):
        chart.line([(point.speed, point.cost) for point in curve], colour)
        for point in curve:
            high = combined([(1, point)]).high
            chart.span(point.speed, 2 * point.cost - high, high, colour)
            chart.dot(point.speed, point.cost, colour)
    return chart.svg()
