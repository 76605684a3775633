"""Figures 5 to 7 of Lee et al. (2015). No name from a file is drawn in them."""

import io
from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from scipy import stats

from .columns import CROUCHES, DETOUR
from .costs import Costs, combined
from .sample import LAST_STEP
from .statistics import GAIT_TYPES, SEXES, Analysis, gait_types

COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7")  # Okabe and Ito's, which colour-blind readers can tell apart
_WIDTH = 0.8  # of the place that one category has


def _figure(panels: int, label: str) -> tuple[Figure, Any]:
    figure = Figure(figsize=(8.6, 3.3), layout="constrained")
    axes = figure.subplots(1, panels, sharey=True, squeeze=False)[0]
    for each in axes:
        each.spines[["top", "right"]].set_visible(False)
        each.grid(axis="y", color="#e6e6e6")
        each.set_axisbelow(True)
    axes[0].set_ylabel(label)
    return figure, axes


def _legend(figure: Figure, labels: list[str]) -> None:
    handles = [Patch(color=colour, label=label) for colour, label in zip(COLOURS, labels, strict=False)]
    figure.legend(handles=handles, loc="outside upper center", ncols=len(labels) or 1, frameon=False)


def _offset(index: int, count: int) -> float:
    return (index - (count - 1) / 2) * _WIDTH / count


def detours_by_crouch(sources: Mapping[str, Analysis]) -> Figure:
    figure, axes = _figure(len(LAST_STEP), "Detour (mm)")
    for number, panel in zip(LAST_STEP, axes, strict=True):
        for index, analysis in enumerate(sources.values()):
            for place, crouch in enumerate(CROUCHES):
                if len(detours := analysis.groups[number].detours(crouch)):
                    panel.boxplot(
                        detours,
                        positions=[place + _offset(index, len(sources))],
                        widths=0.8 * _WIDTH / max(len(sources), 2),
                        patch_artist=True,
                        boxprops={"facecolor": COLOURS[index]},
                        medianprops={"color": "black"},
                        flierprops={"markersize": 2, "markeredgecolor": COLOURS[index]},
                    )
        panel.set_xticks(range(len(CROUCHES)), [f"{crouch}°" for crouch in CROUCHES])
        panel.set(title=f"Group {number}", xlabel="Crouch", xlim=(-0.6, len(CROUCHES) - 0.4))
    axes[0].set_ylim(bottom=0)
    _legend(figure, list(sources))
    return figure


def detours_by_gait_type(sources: Mapping[str, Analysis], number: int) -> Figure | None:
    series = {}
    for label, analysis in sources.items():
        sample = analysis.groups[number].sample
        if len(sample) and (types := gait_types(sample)) is not None:
            parts = {f"{label}: {word.lower()}": sample["sex"] == sex for sex, word in SEXES.items()}
            for name, chosen in (parts if sample.has("sex") else {label: types >= 0}).items():
                series[name] = [sample[DETOUR][chosen & (types == each)] for each in range(len(GAIT_TYPES))]
    if not series:
        return None
    figure, (panel,) = _figure(1, f"Mean detour in Group {number} (mm)")
    for index, cells in enumerate(series.values()):
        for place, detours in enumerate(cells):
            if count := len(detours):
                margin = stats.t.ppf(0.975, count - 1) * stats.sem(detours) if count > 2 else None
                where, width = place + _offset(index, len(series)), _WIDTH / max(len(series), 2)
                panel.bar(where, detours.mean(), width, yerr=margin, color=COLOURS[index], error_kw={"linewidth": 0.8})
    panel.set_xticks(
        range(len(GAIT_TYPES)), [name.replace(" and ", " and\n").replace("e s", "e\ns") for name in GAIT_TYPES]
    )
    panel.set_ylim(bottom=0)
    _legend(figure, list(series))
    return figure


def cost_of_transport(costs: Costs) -> Figure:
    figure, (panel,) = _figure(1, "Cost of transport")
    for colour, marker, curve in zip(COLOURS, "os^D", costs.curves.values(), strict=False):
        speeds, values = np.array([(point.speed, point.cost) for point in curve]).T
        margins = [combined([(1, point)]).high - point.cost for point in curve]
        panel.errorbar(speeds, values, margins, color=colour, marker=marker, markersize=4, capsize=2)
    panel.set(xlabel="Speed (m/s)", ylim=(0, None))
    _legend(figure, [f"Crouch {crouch}°" if crouch else "Upright" for crouch in costs.curves])
    return figure


def as_svg(figure: Figure) -> bytes:
    """The same figure gives the same bytes."""
    content = io.BytesIO()
    with rc_context({"svg.hashsalt": "surefoot", "svg.fonttype": "path"}):
        figure.savefig(content, format="svg", metadata={"Date": None, "Creator": None})
    return content.getvalue()
