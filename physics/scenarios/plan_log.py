"""A record of all that a walker asked its planner, which shows how much of a walk an edit leaves unchanged.

The path, the pace and the deadline reach a walker only as the planner's answers. So the old questions are put to the
new planner: up to the first answer that differs, the walk is the same, however far ahead the planner looks.
"""

import copy
import math
from collections.abc import Sequence
from functools import partialmethod
from typing import Any, NamedTuple, cast

from ...runtime.digest import digest
from ..behaviours.walk.footsteps import FootstepPlanner, Progress
from ..behaviours.walk.gait import Gait
from ..behaviours.walk.pace import Pace
from ..behaviours.walk.walker import Walker
from ..body.body import Body
from ..navigation.route import Course, FixedCourse, Route
from ..world.ground import Ground


class RouteNumber(NamedTuple):
    """Stands for a route, by the order in which the course gave it."""

    number: int


class Question(NamedTuple):
    method: str
    arguments: tuple[Any, ...]
    answer: Any


class LoggedPlanner(FootstepPlanner):
    def __init__(self, body: Body, gait: Gait, ground: Ground, course: Course, pace: Pace, deadline: float) -> None:
        super().__init__(body, gait, ground, copy.copy(course), pace, deadline)  # a course may remember its last route
        self.questions: list[Question] = []
        self.routes: list[Route] = []
        self._numbers: dict[Route, RouteNumber] = {}

    def _ask(self, method: str, *arguments: Any) -> Any:
        answer = getattr(FootstepPlanner, method)(self, *arguments)
        self.questions.append(Question(method, tuple(map(self.numbered, arguments)), self.numbered(answer)))
        return answer

    route = partialmethod(_ask, "route")
    set_off = partialmethod(_ask, "set_off")
    plan = partialmethod(_ask, "plan")
    advance = partialmethod(_ask, "advance")
    in_place = partialmethod(_ask, "in_place")

    def brief(self) -> bytes | None:
        """A digest of what it was told beyond the body, the gait and the ground; None if the route changes."""
        return digest(self._course.route, self._pace, self.deadline) if type(self._course) is FixedCourse else None

    def adopt(self, earlier: Walker) -> Walker:
        """A walker that is where an earlier one was, with this planner, which has caught up with its own."""
        heir, log = earlier.copy(), cast(LoggedPlanner, earlier.planner)
        heir.planner, heir.route = self, self.routes[log.numbered(earlier.route).number]
        heir.footfalls = tuple(
            each._replace(route=self.routes[log.numbered(each.route).number]) for each in heir.footfalls
        )
        return heir

    def numbered(self, value: Any) -> Any:
        if not isinstance(value, Route):
            return value
        if value not in self._numbers:
            self._numbers[value] = RouteNumber(len(self.routes))
            self.routes.append(value)
        return self._numbers[value]

    def _routed(self, value: Any) -> Any:
        return self.routes[value.number] if isinstance(value, RouteNumber) else value

    def agreement(self, questions: Sequence[Question], ending: float | None, unchanged: bool) -> int:
        """How many of an earlier walk's questions would get the same answers. It began with those asked so far.

        If the take ends on arrival, `ending` is the metres short of an onward route's end from which it may.
        The planner need not be asked if it is known to be `unchanged`.
        """
        trial = copy.copy(self)
        trial._course, trial.questions = copy.copy(self._course), []
        trial.routes, trial._numbers = self.routes.copy(), self._numbers.copy()
        for count, (method, numbered, answer) in enumerate(questions):
            arguments = [trial._routed(each) for each in numbered]
            if ending is not None and _may_end(arguments, ending):
                return count
            doubtful = count >= len(self.questions) and not unchanged
            if doubtful and digest(trial.numbered(trial._ask(method, *arguments))) != digest(answer):
                return count
        return len(questions)

    def catch_up(self, questions: Sequence[Question]) -> None:
        """Go on as if these had been asked, all of which it agrees with."""
        for question in questions[len(self.questions) :]:
            if question.method == "route":
                self.route(*question.arguments)
            else:
                self.questions.append(question)


def _may_end(arguments: list[Any], ending: float) -> bool:
    end = min((each.end for each in arguments if isinstance(each, Route) and each.onward), default=math.inf)
    return any(each.arrived or each.distance + ending >= end for each in arguments if isinstance(each, Progress))
