"""Any gravity as the standard one, with time running at another rate. That is exact, by dynamic similarity.

Under a share s of Earth's gravity, a body moves as it would on Earth with its torques divided by s, and with its times
multiplied by its tempo, √s. So the controllers know only one gravity.
"""

from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from ..body.body import Body
from ..motion.take import Take
from ..navigation.route import Course, Route

T = TypeVar("T")

# The power of time in each quantity that has one, by its name in a request, a take or a report.
_POWERS = {
    **dict.fromkeys(("time", "duration", "seconds", "after_fall", "reaction", "interval", "period", "fall_time"), 1),
    **dict.fromkeys(("lift_off", "flight_time", "settling_time", "air_time", "stumbles", "stray_time"), 1),
    **dict.fromkeys(("delay", "lost", "up", "end", "zero", "least"), 1),
    **dict.fromkeys(("speed", "top_speed", "braking_speed", "fastest", "turn_rate", "impulse", "assist_impulse"), -1),
    **dict.fromkeys(("velocities", "centre_velocities"), -1),
    **dict.fromkeys(("ground_force", "forces", "loads", "most_snow_work"), -2),
}
_SCHEDULES = ("speed", "stride", "crouch", "strength")
_HOLDERS = (
    "pushes",
    "colliders",
    "pace",
    "jumps",
    "poses",
    "running",
    "facing",
    "report",
    "gates",
    "flights",
    "limbs",
    "corrections",
    "get_up",
    "clip",
    "falls",
    "cues",
    "beats",
    "gait",
    "towards",
    "ground",
    "platforms",
    "manners",
    "look_at",
    "idle",
    "upper_body",
)
_TIMED = ("events", "blows")


@dataclass(frozen=True)
class _RetimedCourse:
    course: Course
    factor: float

    def __call__(self, time: float, place: complex) -> Route:
        return self.course(time / self.factor, place)


def on_earth(body: Body) -> Body:
    return replace(body, gravity=1.0, muscle=body.muscle / body.gravity)


def retimed(value: T, factor: float) -> T:
    """A request, a gait, a clip, a take or a trace, with all of its times multiplied by a factor."""
    given: Any = value
    if isinstance(given, tuple | list):
        given = type(given)(retimed(each, factor) for each in given)
    elif isinstance(given, dict):
        given = given | _changes(given, factor)
    elif hasattr(given, "__dataclass_fields__"):
        given = replace(given, **_changes(vars(given), factor))
    result: T = given
    return result


def _changes(fields: dict[str, Any], factor: float) -> dict[str, Any]:
    changes: dict[str, Any] = {}
    for name, value in ((name, value) for name, value in fields.items() if value is not None):
        scale = factor ** _POWERS.get(name, 0)
        if name in _SCHEDULES and isinstance(value, np.ndarray):
            changes[name] = np.asfortranarray(value * (factor, scale))
        elif name in _POWERS:
            changes[name] = [each * scale for each in value] if isinstance(value, list) else value * scale
        elif name in _HOLDERS:
            changes[name] = retimed(value, factor)
        elif name in _TIMED:
            changes[name] = tuple((time * factor, text) for time, text in value)
        elif name in ("runs", "assisted"):
            changes[name] = [(start * factor, end * factor) for start, end in value]
        elif name == "spans":
            changes[name] = tuple(each._replace(start=each.start * factor, end=each.end * factor) for each in value)
        elif name == "speeds":
            changes[name] = tuple(each / factor for each in value)
        elif name == "places" and np.shape(value)[1:] == (3,) and "pace" in fields:
            changes[name] = value * (factor, 1, 1)
        elif name == "course":
            changes[name] = _RetimedCourse(value, factor)
    return changes


def as_felt(take: Take, body: Body) -> Take:
    """The take of a body that was simulated `on_earth`, in its own gravity."""
    simulated = replace(take.body or body, gravity=body.gravity, muscle=body.muscle)
    return replace(retimed(take, 1 / body.tempo), body=simulated)
