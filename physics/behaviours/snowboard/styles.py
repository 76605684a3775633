"""Other ways to ride the same line, for a stretch that has gone wrong."""

from dataclasses import dataclass, replace

from .gains import SteeringGains
from .trims import TakeOffTrim

_THOROUGH = 0.3  # see `SteeringGains.converged`


@dataclass(frozen=True)
class Style:
    """Factors on the usual way."""

    speed: float = 1.0
    line: float = 1.0  # how much the line and its gates count
    form: float = 1.0  # and the usual lean and skid of a turn
    calm: float = 1.0  # and slow, smooth moves
    patience: float = 0.0  # m that a stop is put off, for the standard body
    trim: TakeOffTrim = TakeOffTrim()  # of a take-off

    def applied(self, gains: SteeringGains) -> SteeringGains:
        if replace(self, trim=TakeOffTrim()) == STYLES[0]:
            return gains
        return replace(
            gains,
            converged=_THOROUGH,
            line_care=gains.line_care * self.line,
            gate_care=gains.gate_care * self.line,
            lean_care=gains.lean_care * self.form,
            heading_care=gains.heading_care * self.form,
            tipping=gains.tipping * self.calm,
            angulation=gains.angulation * self.calm,
            catching=gains.catching / self.calm,
            catch=gains.catch * self.speed,
        )


STYLES = (
    Style(),
    Style(speed=0.85, line=1.3),
    Style(speed=0.8, form=1.8),
    Style(speed=1.1, form=0.6, calm=1.5, patience=4),
    Style(speed=0.75, form=1.5, calm=2, patience=8),
    Style(speed=0.9, line=2, form=0.6, patience=12),
    Style(line=0.5, calm=2.5),
    Style(speed=0.7, line=1.5, patience=16),
    Style(speed=1.2, line=1.5, form=1.5, calm=0.7, patience=6),
    Style(speed=0.8, line=0.6, form=0.7, calm=1.5, patience=20),
)
