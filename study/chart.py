"""Plain charts as SVG: panels side by side, which share a vertical axis that starts at zero."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from .markup import Markup, tag

COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7")  # Okabe and Ito's, which colour-blind readers can tell apart
_WIDTH, _HEIGHT = 860, 330
_LEFT, _RIGHT, _TOP, _BOTTOM, _GAP = 64, 10, 52, 50, 24  # margins, and between panels
_LETTER, _CAP = 7.0, 3.0  # the width of a letter, and half that of an error bar's end


def round_ticks(low: float, high: float, count: int = 5) -> list[float]:
    """About so many round numbers, from at or below `low` to at or above `high`."""
    rough = (high - low or 1.0) / count
    decade = 10.0 ** math.floor(math.log10(rough))
    step = next(decade * each for each in (1, 2, 5, 10) if decade * each >= rough)
    return [step * each for each in range(math.floor(low / step), math.ceil(high / step) + 1)]


def _element(name: str, *content: str, **attributes: Any) -> Markup:
    shown = {key.replace("_", "-"): f"{v:.1f}" if isinstance(v, float) else str(v) for key, v in attributes.items()}
    return tag(name, *content, **shown)


class Chart:
    """Marks go on the latest `panel`, in the data's own units."""

    def __init__(self, label: str, highest: float, legend: Sequence[str], panels: int = 1) -> None:
        self._ticks, self._across = round_ticks(0, highest or 1), (0.0, 1.0)
        self._width = (_WIDTH - _LEFT - _RIGHT - _GAP * (panels - 1)) / panels
        self._left = _LEFT - self._width - _GAP
        self._parts = [_element("rect", width=_WIDTH, height=_HEIGHT, fill="white")]
        self._text(label, -(_TOP + _HEIGHT - _BOTTOM) / 2, 14, transform="rotate(-90)")
        for tick in self._ticks:
            self._text(f"{tick:g}", _LEFT - 6, self._y(tick) + 4, text_anchor="end")
        left = (_WIDTH - sum(_LETTER * len(name) + 36 for name in legend)) / 2
        for colour, name in zip(COLOURS, legend, strict=False):
            self._parts.append(_element("rect", x=left, y=8, width=14, height=12, fill=colour))
            self._text(name, left + 19, 19, text_anchor="start")
            left += _LETTER * len(name) + 36

    def panel(self, ticks: Mapping[float, str], margin: float, label: str = "", title: str = "") -> None:
        self._left, self._across = self._left + self._width + _GAP, (min(ticks) - margin, max(ticks) + margin)
        for tick in self._ticks:
            self.line([(end, tick) for end in self._across], "#e6e6e6" if tick else "black")
        for place, name in ticks.items():
            self._text(name, self._x(place), _HEIGHT - _BOTTOM + 18)
        self._text(title, self._left + self._width / 2, _TOP - 8)
        self._text(label, self._left + self._width / 2, _HEIGHT - 10)

    def line(self, points: Sequence[tuple[float, float]], colour: str = "black") -> None:
        spelt = " ".join(f"{self._x(x):.1f},{self._y(y):.1f}" for x, y in points)
        self._parts.append(_element("polyline", points=spelt, fill="none", stroke=colour))

    def bar(self, middle: float, width: float, low: float, high: float, colour: str) -> None:
        left, right, top = self._x(middle - width / 2), self._x(middle + width / 2), self._y(high)
        self._parts.append(_element("rect", x=left, y=top, width=right - left, height=self._y(low) - top, fill=colour))

    def span(self, place: float, low: float, high: float, colour: str = "black") -> None:
        """An error bar, or a box plot's whiskers."""
        cap = _CAP * (self._across[1] - self._across[0]) / self._width
        self.line([(place + aside, y) for y in (low, high) for aside in (0, -cap, cap, 0)], colour)

    def dot(self, x: float, y: float, colour: str, radius: float = 3.0) -> None:
        self._parts.append(_element("circle", cx=self._x(x), cy=self._y(y), r=radius, fill=colour))

    def svg(self) -> bytes:
        look = {"font_family": "sans-serif", "font_size": 13, "text_anchor": "middle"}
        box = f"0 0 {_WIDTH} {_HEIGHT}"
        return _element("svg", *self._parts, xmlns="http://www.w3.org/2000/svg", viewBox=box, **look).encode()

    def _text(self, text: str, x: float, y: float, **more: str) -> None:
        self._parts.append(_element("text", text, x=x, y=y, **more))

    def _x(self, value: float) -> float:
        low, high = self._across
        return float(self._left + self._width * (value - low) / (high - low or 1))

    def _y(self, value: float) -> float:
        return float(_HEIGHT - _BOTTOM - (_HEIGHT - _BOTTOM - _TOP) * max(value, 0) / self._ticks[-1])
