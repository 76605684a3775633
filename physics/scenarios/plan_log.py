"""A record of all that a walker asked its planner, which shows how much of a walk an edit leaves unchanged.

The path, the pace and the deadline reach a walker only as the planner's answers. So the old questions are put to the
new planner: up to the first answer that differs, the walk is the same, however far ahead the planner looks.
"""

import copy
import functools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple, cast

from ...runtime.digest import digest
from ..behaviours.walk.footsteps import Footsteps, Progress
from ..behaviours.walk.walker import Walker
from ..navigation.route import Course, FixedCourse, Route

_COURSE = "course"


class RouteNumber(NamedTuple):
    """Stands for a route, by the order in which the course gave it."""

    number: int


class Question(NamedTuple):
    method: str
    arguments: tuple[Any, ...]
    answer: Any


class PlanLog:
    """Stands in for a walker's course and its `Footsteps`."""

    def __init__(self, footsteps: Footsteps, course: Course) -> None:
        self._footsteps, self._course = footsteps, copy.copy(course)  # a course may remember its last route
        self.questions: list[Question] = []
        self.routes: list[Route] = []
        self._numbers: dict[Route, RouteNumber] = {}

    def __getattr__(self, method: str) -> Any:
        return functools.partial(self._ask, method)

    def _ask(self, method: str, *arguments: Any) -> Any:
        answer = (self._course if method == _COURSE else getattr(self._footsteps, method))(*arguments)
        self.questions.append(Question(method, tuple(map(self.numbered, arguments)), self.numbered(answer)))
        return answer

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
        trial = PlanLog(self._footsteps, self._course)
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
            if question.method == _COURSE:
                self._ask(_COURSE, *question.arguments)
            else:
                self.questions.append(question)


def _may_end(arguments: list[Any], ending: float) -> bool:
    end = min((each.end for each in arguments if isinstance(each, Route) and each.onward), default=math.inf)
    return any(each.arrived or each.distance + ending >= end for each in arguments if isinstance(each, Progress))


class LoggedWalker(Walker):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.log = PlanLog(self._footsteps, self._course)
        self._footsteps, self._course = cast(Footsteps, self.log), getattr(self.log, _COURSE)

    def brief(self) -> bytes | None:
        """A digest of what the planner was told beyond the body, the gait and the ground; None if the route changes."""
        course = self.log._course
        return digest(course.route, self._pace, self.log._footsteps.deadline) if type(course) is FixedCourse else None

    def succeed(self, earlier: "LoggedWalker") -> "LoggedWalker":
        """A walker that is where an earlier one was, with this one's planner, which has caught up with it."""
        heir, routes = cast(LoggedWalker, earlier.copy()), self.log.routes
        heir.log, heir._footsteps, heir._course, heir._pace = self.log, self._footsteps, self._course, self._pace
        heir.route = routes[earlier.log.numbered(earlier.route).number]
        heir.footfalls = tuple(
            each._replace(route=routes[earlier.log.numbered(each.route).number]) for each in earlier.footfalls
        )
        return heir
