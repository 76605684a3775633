"""The paper's findings, each as a quantity whose sign it predicts, and whether these trials bear that out."""

from collections.abc import Callable
from typing import NamedTuple

from .costs import Costs
from .regression import Estimate
from .statistics import Group

HOLDS, OPPOSITE, NOT_SHOWN, UNTESTED = "Holds", "Does not hold", "Not shown", "Not tested"


class Finding(NamedTuple):
    claim: str
    measure: str
    verdict: str
    estimate: Estimate | None
    digits: int = 1

    @property
    def interval(self) -> str:
        if self.estimate is None:
            return ""
        value, low, high = (f"{each:+.{self.digits}f}" for each in self.estimate[:3])
        return f"{value} ({low} to {high})"


def verdict(found: Estimate | None, sign: int) -> str:
    if found is None:
        return UNTESTED
    return NOT_SHOWN if found.low <= 0 <= found.high else HOLDS if sign * found.value > 0 else OPPOSITE


def _slope(name: str, step: float) -> Callable[[Group], Estimate | None]:
    def of(group: Group) -> Estimate | None:
        model = group.stride_model if name in ("stride", "frequency") else group.model
        if model is None:
            return None
        value, low, high, t, p = model.slopes[name]
        low, high = sorted((step * low, step * high))
        return Estimate(step * value, low, high, t if step > 0 else -t, p)

    return of


def _crouch(these: tuple[int, ...], those: tuple[int, ...]) -> Callable[[Group], Estimate | None]:
    return lambda group: group.model.contrast(these, those) if group.model else None


_CLAIMS = (
    ("A moderate crouch shortens the detour", "mm at 20° and 30°, against upright", -1, _crouch((20, 30), (0,))),
    ("A deep crouch gives some of that back", "mm at 60°, against 30°", 1, _crouch((60,), (30,))),
    ("A weaker push shortens the detour", "mm for 0.1 N·s/kg less", -1, _slope("push", -100)),
    ("A later push shortens the detour", "mm for 10% of the step later", -1, _slope("timing", 10)),
    ("Walking faster shortens the detour", "mm for 0.1 m/s more", -1, _slope("speed", 100)),
    ("A shorter stride shortens the detour", "mm for 0.1 m less", -1, _slope("stride", -100)),
    ("Quicker strides shorten the detour", "mm for 0.1 more a second", -1, _slope("frequency", 0.1)),
)


def detour_findings(group: Group) -> list[Finding]:
    return [Finding(claim, measure, verdict(of(group), sign), of(group)) for claim, measure, sign, of in _CLAIMS]


def cost_findings(costs: Costs) -> list[Finding]:
    # A U needs both of its arms, so the lower one decides.
    arms = costs.rises() or (None, None)
    index, arm = min(enumerate(arms), key=lambda each: each[1].low if each[1] else 0)
    end = ("slowest", "fastest")[index]
    measure = f"cost at the {end} speed, against the least between the ends"
    found = [Finding("The cost of transport is U-shaped in speed", measure, verdict(arm, 1), arm, 4)]
    for crouch in (30, 60):
        more = costs.surcharge(crouch)
        claim = f"A {crouch}° crouch costs more than walking upright"
        dearer = [crouched.cost > upright.cost for crouched, upright in costs.pairs(crouch)]
        measure = f"mean cost against upright; it is higher at {sum(dearer)} of {len(dearer)} speeds"
        found.append(Finding(claim, measure, verdict(more, 1), more, 4))
    return found
