"""After a fall: try to get up, a bounded number of times, and then carry on or lie still.

Each try is rehearsed, with no later push or collider, in one way after another until one works.
"""

import numpy as np

from ...runtime.progress import Steps
from ..behaviours.fall import Fall
from ..body.joints import natural_strength
from ..body.model import Model
from ..body.segments import FOOT, FOREARM, SHIN, THIGH, UPPER_ARM
from ..control.dynamics import JOINTS
from ..simulation.character import Character, Conditions
from ..simulation.sequence import Sequence, Stage
from ..simulation.simulation import Simulation
from .getting_up import Approach, GetUp, Trouble

MOST_TRIES = 3  # that are shown
_BUDGET = 42.0  # simulated seconds of rehearsal for each fall, for the standard body; a count, so that results repeat
_WEAK = 0.6  # of the body's own strength
_UNEVEN = 0.2  # legs by which the ground under it may depart from a plane, before it first tries to roll off
_STOUT = 1.6  # legs from the soles to the centre of mass
_PLAIN = [Approach(), Approach(0, True, True), Approach(1), Approach(1, True), Approach(0, True, True, True)]
_CLEARING = [Approach(0, True, True, clears=0), Approach(0, True, True, clears=1)]
_STYLED = [Approach(styled=True), Approach(styled=True, patient=True)]
OWN_WAY = "It could not follow the Get-Up Clip from where it lay, so it gets up in its own way."


def falling(model: Model, conditions: Conditions, stages: list[Stage], resume: Stage) -> Sequence:
    """The stages, with a fall if one fails. If the character then gets up, it goes on by `resume`."""
    if conditions.get_up is None:
        return Sequence(stages, Fall(model))
    return Sequence(stages, Fall(model, conditions.get_up.delay), Recovery(resume))


class Recovery:
    """The stage that is begun whenever a fallen character has lain still, or has ended a try."""

    def __init__(self, resume: Stage) -> None:
        self._resume, self._tries, self._spent, self._trouble = resume, 0, 0.0, Trouble.ROLLING

    def __call__(self, simulation: Simulation, character: Character) -> Steps[None]:
        attempt = character.behaviour
        if isinstance(attempt, GetUp) and attempt.trouble:
            self._trouble = attempt.trouble
            character.switch(Fall(character.model))
        elif isinstance(attempt, GetUp):
            self._tries, self._spent = 0, 0.0
            character.recover(attempt.up)
            yield from simulation.begin(self._resume, character)
        elif self._tries == MOST_TRIES:
            character.resign(
                f"It cannot {self._trouble.value} in {MOST_TRIES} tries, and stays down. {_why(character)}"
            )
        else:
            self._tries += 1
            yield from self._try(simulation, character)

    def _try(self, simulation: Simulation, character: Character) -> Steps[None]:
        approaches, began = _approaches(character), simulation.time
        chosen = approaches[(self._tries - 1) % len(approaches)]

        def begin(approach: Approach) -> GetUp:
            attempt = GetUp(character.model, character.conditions, character.ground, simulation.world.tick, approach)
            character.switch(attempt)
            return attempt

        if len(simulation.characters) > 1:  # a rehearsal would foresee the others
            begin(chosen)
            return
        kept, eventful, hopeless = False, simulation.eventful, set[object]()
        with simulation.branch() as branch:
            for approach in approaches:
                if self._spent > _BUDGET * character.model.body.size**0.5 or hopeless & set(approach.beginnings):
                    continue
                with simulation.unforeseen():
                    attempt = begin(approach)
                    yield from simulation.run(lambda: character.done)
                self._spent += simulation.time - began
                if not (kept := not attempt.trouble and not eventful):
                    branch.rewind()
                if not attempt.trouble:
                    chosen = approach
                    break
                hopeless.add(approach.beginnings[list(Trouble).index(attempt.trouble)])
        if not kept:
            begin(chosen)
        if approaches[0].styled and not chosen.styled:
            character.warn(began, OWN_WAY)


def _approaches(character: Character) -> list[Approach]:
    """The likeliest first."""
    body, joints, rising = character.model.body, character.now.positions[JOINTS], character.conditions.get_up
    heights = np.nan_to_num(character.ground.heights(joints[:, :2], float(joints[:, 2].min())), nan=joints[:, 2].min())
    plane = np.column_stack([joints[:, :2] - joints[0, :2], np.ones(len(joints))])
    uneven = np.ptp(heights - plane @ np.linalg.lstsq(plane, heights, rcond=None)[0]) > _UNEVEN * body.leg
    found = [_PLAIN[1], *_CLEARING, _PLAIN[0], *_PLAIN[2:]] if uneven else [*_PLAIN, *_CLEARING]
    return [*_STYLED * bool(rising and rising.clip), *found]


def _why(character: Character) -> str:
    body, muscles = character.model.body, character.muscles / natural_strength(character.model.body)
    if muscles.max() < _WEAK:
        return "It has too little Strength. Raise that."
    if muscles[list(UPPER_ARM + FOREARM)].min() < _WEAK:
        return "Its arms are too weak to rise with. Raise their strength under Limbs."
    if muscles[list(THIGH + SHIN + FOOT)].min() < _WEAK:
        return "Its legs are too weak to stand on. Raise their strength under Limbs."
    if character.contacts.others:
        return "Something pins it, or is in its way. Move that, or make it lighter."
    if body.centre_height > _STOUT * body.leg:
        return "Its limbs are too short for its trunk and head. Give it a Get-Up Clip, or a weaker push."
    return "The ground may be too steep, uneven or slippery there. Move the fall, or raise the Grip."
