"""The parts of report.html. Each takes the analyses by their labels, the simulated one first."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from . import figures
from .columns import CROUCHES, FROM_THE_LEFT
from .costs import Costs
from .findings import HOLDS, NOT_SHOWN, OPPOSITE, UNTESTED, Finding, cost_findings, detour_findings
from .markup import Markup, picture, table, tag
from .regression import LEVEL, Test
from .sample import LAST_STEP
from .statistics import WITH_SPEED, WITH_STRIDE, Analysis, Group, MixedModel

Sources = Mapping[str, Analysis]

_UNITS = {"push": "mm/s", "speed": "mm/s", "timing": "%", "stride": "mm", "frequency": "1/s"}
_STYLES = {HOLDS: "holds", OPPOSITE: "opposite"}
_SHORTLIST = 3  # models
_ABSENT = "–"


def _groups(sources: Sources) -> list[tuple[str, Group]]:
    return [
        (f"{label}, Group\N{NO-BREAK SPACE}{n}", analysis.groups[n])
        for n in LAST_STEP
        for label, analysis in sources.items()
    ]


def _p(p: float) -> str:
    return "p < 0.0001" if p < 1e-4 else f"p = {p:.4f}"


def _shaded(text: str, detail: str, p: float) -> Markup:
    return tag("td", text, tag("small", detail), class_="significant" * (p < LEVEL))


def _test(test: Test | None) -> Any:
    return _shaded(f"F({test.df}, {test.residual_df}) = {test.f:.2f}", _p(test.p), test.p) if test else _ABSENT


def _claim(finding: Finding) -> Markup:
    return tag("span", finding.claim, tag("small", finding.measure))


def _verdict(finding: Finding) -> Markup:
    return tag("td", tag("b", finding.verdict), tag("small", finding.interval), class_=_STYLES.get(finding.verdict, ""))


def findings(sources: Sources, costs: Sequence[Costs]) -> Iterator[Markup]:
    yield tag("h2", "Which of the paper's findings hold")
    label, analysis = next(iter(sources.items()))
    found = detour_findings(analysis.groups[2]) + (cost_findings(costs[0]) if len(costs) == 1 else [])
    yield tag("p", f"{label}, over all trials that recovered within three steps (Group 2):")
    listed = {
        verdict: "; ".join(each.claim[0].lower() + each.claim[1:] for each in found if each.verdict == verdict)
        for verdict in (HOLDS, OPPOSITE, NOT_SHOWN, UNTESTED)
    }
    yield tag(
        "ul", *(tag("li", tag("b", verdict + ": "), claims + ".") for verdict, claims in listed.items() if claims)
    )
    names, groups = zip(*_groups(sources), strict=True)
    rows = zip(*map(detour_findings, groups), strict=True)
    yield table(["The paper found", *names], ([_claim(row[0]), *map(_verdict, row)] for row in rows))
    if costs:
        rows = zip(*map(cost_findings, costs), strict=True)
        header = ["The paper found", *(each.subject for each in costs)]
        yield table(
            header,
            (
                [row[0].claim, *(tag("td", *_cost_cell(each), class_=_STYLES.get(each.verdict, "")) for each in row)]
                for row in rows
            ),
        )
    yield tag(
        "p",
        f"Each figure has its 95% interval. “{HOLDS}” means that all of the interval lies on the paper's side of zero, "
        f"“{OPPOSITE}” that all of it lies on the other, and “{NOT_SHOWN}” that it includes zero. Trials are put in "
        "groups by their outcome, so an effect in Group 1 need not be the effect on all trials.",
    )


def _cost_cell(finding: Finding) -> tuple[Markup, ...]:
    return tag("b", finding.verdict), tag("small", finding.interval), tag("small", finding.measure)


def counts(sources: Sources) -> Iterator[Markup]:
    def column(analysis: Analysis) -> dict[str, Any]:
        sample = analysis.sample
        stood, left = sample["fell"] == 0, sample["push_direction"] == FROM_THE_LEFT
        sizes = {
            "Fell": analysis.falls,
            "Group 1: the detour peaks in the first step": analysis.groups[1].size,
            "Group 2: it peaks by the third": analysis.groups[2].size,
            "Left out: it peaks later": int((stood & left).sum()) - analysis.groups[2].size,
            "Left out: pushed from the right": int((stood & ~left).sum()),
        }
        cells = {"Subjects": len(sample.names), "Trials": len(sample)}
        shares = {name: f"{size} ({size / len(sample):.1%})" for name, size in sizes.items()}
        falls = (int(sample["fell"][sample["crouch"] == code].sum()) for code in range(len(CROUCHES)))
        return cells | shares | {"Falls at 0°, 20°, 30° and 60°": ", ".join(map(str, falls))}

    yield tag("h2", "Trials and falls")
    columns = [column(analysis) for analysis in sources.values()]
    yield table(["", *sources], ([name, *(each[name] for each in columns)] for name in columns[0]))
    for label, analysis in sources.items():
        if len(analysis.sample.names) == 1:
            yield tag(
                "p", f"{label}: there is one subject, so these are plain linear models, with no random intercept."
            )
        else:
            yield tag("p", f"{label}: linear mixed models by REML, with a random intercept for each subject.")


def detours(sources: Sources) -> Iterator[Markup]:
    def cell(values: Any) -> str:
        spread = f" ± {np.std(values, ddof=1):.0f}" if len(values) > 1 else ""
        return f"{np.mean(values):.0f}{spread} ({len(values)})" if len(values) else _ABSENT

    yield tag("h2", "Figure 5. Detour by crouch")
    yield picture(figures.detours_by_crouch(sources), "Box plots of the detours in the table below")
    rows = ([name, *(cell(group.detours(crouch)) for crouch in CROUCHES)] for name, group in _groups(sources))
    yield table(["Mean ± SD in mm (trials)", *(f"{crouch}°" for crouch in CROUCHES)], rows)


def _models(named: list[tuple[str, MixedModel | None]], factors: Sequence[str]) -> Iterator[Markup]:
    def coefficients(model: MixedModel | None) -> list[Any]:
        if model is None:
            return [_ABSENT] * (len(CROUCHES) + len(factors) + 1)
        intercepts = [f"{model.intercepts[each]:.1f}" if each in model.levels else _ABSENT for each in CROUCHES]
        slopes = [
            tag("td", f"{each.value:+.3f}", tag("small", f"{each.low:+.3f} to {each.high:+.3f}"))
            for each in model.slopes.values()
        ]
        between = f"{model.fit.subject_deviation:.0f}" if model.fit.subjects > 1 else "none"
        return [*intercepts, *slopes, f"{between}, {model.fit.residual_deviation:.0f}"]

    yield tag("p", "The detour in mm is the crouch's intercept, plus each factor times its slope (95% interval below).")
    slopes = (f"{name.capitalize()} ({_UNITS[name]})" for name in factors)
    header = ["", *(f"{crouch}°" for crouch in CROUCHES), *slopes, "SD between subjects, within"]
    yield table(header, ([name, *coefficients(model)] for name, model in named))
    tested = ("crouch", *factors)
    rows = ([name, *(_test(model.tests.get(each) if model else None) for each in tested)] for name, model in named)
    yield table([f"F-tests; grey is p < {LEVEL}", *map(str.capitalize, tested)], rows)


def speed_model(sources: Sources) -> Iterator[Markup]:
    yield tag("h2", "Table 1. Crouch, push, speed and timing")
    yield from _models([(name, group.model) for name, group in _groups(sources)], WITH_SPEED)
    yield tag("h3", "Model choice")
    yield tag(
        "p",
        "Crouch was tried with each two to four of push, speed, stride, frequency and timing, and, with three subjects "
        "or more, the paper's model with height, weight or BMI. These fits are by maximum likelihood. Lower is better.",
    )
    rows = []
    for name, group in _groups(sources):
        least_bic = min(group.candidates, key=lambda each: each.bic, default=None)
        for rank, each in enumerate(group.candidates, 1):
            marks = {"least AIC": rank == 1, "least BIC": each is least_bic, "the paper's": each.factors == WITH_SPEED}
            if rank <= _SHORTLIST or any(marks.values()):
                said = ", ".join(mark for mark, applies in marks.items() if applies)
                factors = ", ".join(("crouch", *each.factors))
                rows.append([name * (rank == 1), rank, factors, f"{each.aic:.1f}", f"{each.bic:.1f}", said])
    yield table(["", "Rank", "Factors", "AIC", "BIC", ""], rows)


def comparisons(sources: Sources) -> Iterator[Markup]:
    def cell(group: Group, pair: tuple[int, int]) -> Any:
        if group.model is None or (found := group.model.comparisons.get(pair)) is None:
            return _ABSENT
        text = f"{found.value:+.0f} mm ({found.low:+.0f} to {found.high:+.0f})"
        return _shaded(text, f"t = {found.t:.2f}, {_p(found.p)}", found.p)

    yield tag("h2", "Table 2. One crouch against another")
    yield tag("p", "Differences of least-squares means. Intervals and p are corrected by Bonferroni for all the pairs.")
    names, groups = zip(*_groups(sources), strict=True)
    pairs = [(a, b) for a in CROUCHES for b in CROUCHES if a < b]
    yield table(["", *names], ([f"{a}° less {b}°", *(cell(group, (a, b)) for group in groups)] for a, b in pairs))


def stride_model(sources: Sources) -> Iterator[Markup]:
    yield tag("h2", "Table 3. Stride length and frequency")
    yield from _models([(name, group.stride_model) for name, group in _groups(sources)], WITH_STRIDE)


def gait_types(sources: Sources) -> Iterator[Markup]:
    yield tag("h2", "Figure 6. Detour by gait type")
    if (figure := figures.detours_by_gait_type(sources, 2)) is None:
        yield tag("p", "Not drawn: it needs trials in Group 2, with the columns stride, speed and push_timing.")
        return
    yield picture(figure, "Bars of the mean detour for each of eight gait types")
    yield tag(
        "p",
        "The lines are 95% intervals over trials. People were told to walk slowly or with short strides; a simulated "
        "upright trial takes the instruction under which people walked most like it.",
    )
    if tested := [(name, group.by_sex) for name, group in _groups(sources) if group.by_sex]:
        header = ["F-tests", *map(str.capitalize, tested[0][1])]
        yield table(header, ([name, *map(_test, tests.values())] for name, tests in tested))
    else:
        yield tag("p", "Gait type by sex is not tested: that needs a file with both men and women.")


def transport(costs: Sequence[Costs]) -> Iterator[Markup]:
    yield tag("h2", "Figure 7. Cost of transport")
    if not costs:
        yield tag("p", "Not measured: no energy.csv lies beside these trials.")
        return
    yield tag(
        "p",
        "Positive work at the joints, over weight and distance, at the cheapest stride tried for each speed. It is "
        "mechanical: holding a bent knee, or just being alive, does no work, though it costs a person energy. The "
        "intervals are over the strides of one simulated walk, so they show its steadiness, not how people vary.",
    )
    for each in costs:
        yield tag("h3", each.subject)
        yield picture(figures.cost_of_transport(each), "Lines of the costs in the table below")
        speeds = sorted({point.speed for curve in each.curves.values() for point in curve})
        rows = []
        for crouch, curve in each.curves.items():
            cells = {p.speed: f"{p.cost:.3f} ({p.stride:.2f}{'*' * p.at_edge})" for p in curve}
            rows.append([f"{crouch}°", *(cells.get(speed, _ABSENT) for speed in speeds)])
        yield table(["Cost (stride in m)", *(f"{speed:.2f} m/s" for speed in speeds)], rows)
        yield tag(
            "p",
            f"* The shortest or longest stride tried. Of {each.walks} walks, {each.failed} fell or missed their speed.",
        )
