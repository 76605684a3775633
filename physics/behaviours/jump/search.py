"""Finds a technique that meets a request, by trying jumps from one checkpoint.

The single-leg model gives the first dip. A jump that lands but misses is corrected by what it missed by. One that falls
is varied at random, and then made smaller. No trial meets a push or a collider; the best is run again with them.
"""

import math
from collections.abc import Generator
from dataclasses import dataclass, replace

import numpy as np

from ....runtime.progress import portion
from ...control.footholds import Footholds
from ...maths import Array
from ...simulation.character import Character
from ...simulation.simulation import Simulation
from .graph import DIP, LAND, RECOVER, STAND, Graph, rotations_of
from .jumper import Jumper, jumping_gains
from .plan import JumpParameters, Stand, plan_jump
from .pose_solver import PoseSolver
from .single_leg.reach import Reach
from .stands import firm, holds_after, stand_on
from .trial import JumpOutcome, attempt

_TRIALS = 11  # a count, not a time limit, so that the result is repeatable
# The misses that end the search, in m, m, rad, m, and as in `JumpOutcome`. Twice as much earns a warning.
_HEIGHT, _PLACE, _TURN, _SLIDE, _SPIN = 0.012, 0.03, math.radians(4), 0.015, 0.004
USUAL_HEIGHT, _STEP_OFF, _OVER = 0.3, 0.12, 0.13  # m: on the level, off a ledge, and above a higher landing
_LEAST_HEIGHT = 0.1  # m
_ARC = 0.2  # m of height that suits each m travelled
_TRAVEL = 0.09  # m of height that takes as much effort as the square of each m travelled
_OPTIMISM = 1.1  # of the predicted reach, up to which a jump is tried as asked
_RETREAT = 0.84  # of a jump that could not be landed
_SHALLOWEST, _DEEPEST = 0.15, 0.4  # m of dip
_SHORTFALL_COST, _FAULT_COST = 10, 0.3  # of the whole request given up, and of each tolerance missed by
_UNDONE = 0.6  # of what is left of the progress bar, after each trial
_SPREADS = {"dip": 0.12, "squat": 0.15, "tempo": 0.08, "bow": 0.25, "swing": 0.2, "stiffness": 0.25}  # of logarithms
_CLOSE_ENOUGH = 1.1  # times the ambition of a jump that landed, within which no greater one is tried
_MOST_CORRECTION, _AIM_GAIN = 0.05, 0.8  # m of height, and the share of a miss, that the next trial makes good
_SHORT = 2.5  # times the miss in height that ends the search


@dataclass(frozen=True)
class Goal:
    height: float | None  # m of rise; None is whatever suits the rest
    place: Array  # (3,) midway between the feet afterwards
    turn: float  # rad


@dataclass(frozen=True)
class Found:
    outcome: JumpOutcome
    planned: JumpOutcome  # with no push and no collider
    trials: int
    height: float  # m that was asked for, or chosen
    least: float  # m of rise that the plan needed, whatever was asked
    demand: float  # m of jump on the spot that would take the same effort
    short: bool  # whether it is lower, or lands further off, than asked


@dataclass(frozen=True)
class _Trial:
    ambition: float  # the share of the request that it set out to do
    parameters: JumpParameters
    outcome: JumpOutcome
    height: float  # m that it should have risen
    aim_miss: Array  # (2,)
    fault: float  # its worst miss of what it set out to do, in tolerances


class Search:
    def __init__(
        self, simulation: Simulation, character: Character, graph: Graph, reach: Reach, start: Stand, goal: Goal
    ) -> None:
        body, ground = character.model.body, character.ground
        self._simulation, self._character, self._ground = simulation, character, ground
        self._figure, self._footholds, self._size = PoseSolver(body), Footholds(body, ground), body.size
        self._start, self._goal, self._graph, self._reach = start, goal, graph, reach
        self._origin = start.holds[:, :3].mean(axis=0)
        self._far, climb = float(np.linalg.norm((goal.place - self._origin)[:2])), goal.place[2] - self._origin[2]
        usual = max(USUAL_HEIGHT * body.size + min(climb, 0), _STEP_OFF * body.size, climb + _OVER * body.size)
        self._height = float(max(usual, _ARC * self._far + min(climb, 0)) if goal.height is None else goal.height)
        self._lowest = max(self._height, climb + _OVER * body.size / 2)

    def _rise(self, ambition: float) -> float:
        """A jump that is cut short keeps the height that its distance needs."""
        return min(self._lowest, ambition * max(self._lowest, _ARC * self._far))

    def _demand(self, ambition: float) -> float:
        return self._rise(ambition) + _TRAVEL * (ambition * self._far) ** 2 / self._size

    def _end(self, ambition: float) -> Stand:
        """Where a share of the jump ends. With no footing there, or a goal too high, that is where it began."""
        start, turn = self._start, self._goal.turn * min(2 * ambition, 1)
        holds = holds_after(self._footholds, start, self._origin + ambition * (self._goal.place - self._origin), turn)
        climb = max(holds[:, 2].mean(), self._goal.place[2]) - self._origin[2]
        if ambition < 1 and (climb > self._rise(ambition) or not firm(self._figure, self._ground, holds)):
            holds = holds_after(self._footholds, start, self._origin, turn)
        return stand_on(self._figure, holds, start.heading + turn, self._graph[RECOVER].pose)

    def _first_guess(self, ambition: float) -> JumpParameters:
        height, demand = self._rise(ambition), self._demand(ambition)
        drop = self._origin[2] - self._end(ambition).holds[:, 2].mean()
        depths = {DIP: self._reach.dip_for(demand), LAND: self._reach.dip_for(demand + drop)}
        heights = [self._figure.over_feet(pose)[2] for pose in rotations_of(self._graph)]
        dip, squat = (
            max(heights[STAND] - heights[state] if self._graph[state].own else depth, _SHALLOWEST * self._size)
            for state, depth in depths.items()
        )
        return JumpParameters(height, dip, squat)

    def _try(self, ambition: float, parameters: JumpParameters) -> Generator[float, None, _Trial]:
        character, conditions, end, size = self._character, self._character.conditions, self._end(ambition), self._size
        gains = jumping_gains(conditions.gains, parameters.stiffness)
        plan = plan_jump(self._figure, self._ground, self._graph, self._start, end, parameters)
        jumper = Jumper(character.model, self._footholds, gains, conditions.friction, self._graph, plan)
        outcome = yield from attempt(self._simulation, character, jumper, self._start)
        height = plan.height if plan.height > parameters.height + 1e-6 else self._rise(ambition)
        miss = (end.holds[:, :3].mean(axis=0) - outcome.place)[:2]
        misses = (
            abs(outcome.rise - height) / (_HEIGHT * size),
            float(np.linalg.norm(miss)) / (_PLACE * size),
            abs(outcome.turn - end.heading + self._start.heading) / _TURN,
            outcome.slide / (_SLIDE * size),
            outcome.spin_drift / _SPIN,
        )
        return _Trial(ambition, parameters, outcome, height, miss, max(misses) if outcome.landed else math.inf)

    def _varied(self, parameters: JumpParameters, random: np.random.Generator) -> JumpParameters:
        values = {name: getattr(parameters, name) * math.exp(random.normal(0, by)) for name, by in _SPREADS.items()}
        for name in ("dip", "squat"):
            values[name] = min(values[name], _DEEPEST * self._size)
        return replace(parameters, **values)

    def _next(self, trials: list[_Trial], random: np.random.Generator) -> tuple[float, JumpParameters] | None:
        last = trials[-1]
        ambition, alike = last.ambition, [trial for trial in trials if trial.ambition == last.ambition]
        best = min(alike, key=lambda trial: trial.fault)
        if best.fault <= 1 or (len(alike) >= 4 and best.fault <= 2):
            above = min((trial.ambition for trial in trials if trial.ambition > ambition), default=None)
            if ambition == 1 or (above is not None and above < _CLOSE_ENOUGH * ambition):
                return None
            ambition = min(ambition / _RETREAT**0.5, 1) if above is None else (ambition + above) / 2
            return ambition, self._first_guess(ambition)
        strained = self._demand(ambition) > _RETREAT * self._reach.highest
        chances = 2 if ambition < 1 else 3 if strained else 4
        if len(alike) >= chances + (best.fault < math.inf):
            if any(trial.ambition < ambition and trial.fault <= 2 for trial in trials):
                return None
            ambition *= _RETREAT ** len({trial.ambition for trial in trials})
            return ambition, self._first_guess(ambition)
        if last.outcome.landed and (best is last or last.fault < 2) and last.outcome.slide < 2 * _SLIDE * self._size:
            lack = np.clip(last.height - last.outcome.rise, *np.multiply((-1, 1), _MOST_CORRECTION * self._size))
            x, y = last.parameters.aim + _AIM_GAIN * last.aim_miss
            return ambition, replace(last.parameters, height=last.parameters.height + lack, aim=(x, y))
        return ambition, self._varied(best.parameters, random)

    def run(self, seed: int) -> Generator[float, None, Found]:
        """Leaves the simulation at the end of the best jump."""
        simulation, random, size = self._simulation, np.random.default_rng(seed), self._size
        shares = np.linspace(0, 1, 1001)
        most = max(_OPTIMISM * self._reach.highest, _LEAST_HEIGHT * size)
        ambition = float(np.interp(most, [self._demand(share) for share in shares], shares))
        trials: list[_Trial] = []
        step: tuple[float, JumpParameters] | None = (ambition, self._first_guess(ambition))
        with simulation.branch() as branch:
            eventful = simulation.eventful
            with simulation.unforeseen(alone=self._character):
                while step is not None and len(trials) < _TRIALS:
                    branch.rewind()
                    left = _UNDONE ** len(trials)
                    trials.append((yield from portion(self._try(*step), 1 - left, 1 - left * _UNDONE)))
                    step = self._next(trials, random)
            best = min(
                trials, key=lambda trial: _SHORTFALL_COST * (1 - trial.ambition) + _FAULT_COST * max(trial.fault, 1)
            )
            real = best = best if best.outcome.landed else trials[-1]
            if eventful or best is not trials[-1]:
                branch.rewind()
                real = yield from portion(self._try(best.ambition, best.parameters), 1 - _UNDONE ** len(trials), 1)
        outcome = best.outcome
        off = np.linalg.norm(self._goal.place - outcome.place)
        short = outcome.rise < self._height - _SHORT * _HEIGHT * size or off > 3 * _PLACE * size
        return Found(real.outcome, outcome, len(trials), self._height, best.height, self._demand(1), bool(short))
