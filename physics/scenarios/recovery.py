"""After a fall: try to get up, a bounded number of times, and then carry on or lie still.

Each try is rehearsed, with no later push or collider, in one way after another until one works.
"""

from ...runtime.progress import Steps
from ..behaviours.fall import Fall
from ..body.joints import natural_strength
from ..body.model import Model, with_ranges_for
from ..body.segments import FOOT, FOREARM, SHIN, THIGH, UPPER_ARM
from ..simulation.character import Character, Conditions
from ..simulation.lying import draped
from ..simulation.sequence import Sequence, Stage
from ..simulation.simulation import Simulation
from .getting_up import Approach, GetUp, Hindrance

MOST_TRIES, _MOST_TUMBLES = 3, 2  # that are shown: to get up, and to roll off something
_BUDGET = 36.0  # simulated seconds of rehearsal for each fall, for the standard body; a count, so that results repeat
_WEAK, _LIMP = 0.6, 0.15  # of the body's own strength: too little to rise, and too little to try
_STOUT = 1.6  # legs from the soles to the centre of mass
_PLAIN = [Approach(), Approach(0, True, True), Approach(1), Approach(1, True), Approach(0, True, True, True)]
_CLEARING = [Approach(patient=other, stout=True, clears=side) for other in (False, True) for side in (0, 1)]
_STYLED = [Approach(0, True, styled=True), Approach(0, True, True, styled=True), Approach(styled=True)]
OWN_WAY = "It could not follow the Get-Up Clip from where it lay, so it gets up in its own way."


def able_to_rise(model: Model, conditions: Conditions) -> Model:
    clip = conditions.get_up and conditions.get_up.clip
    return with_ranges_for(model, clip.rotations) if clip else model


def falling(model: Model, conditions: Conditions, stages: list[Stage], resume: Stage) -> Sequence:
    """The stages, with a fall if one fails. If the character then gets up, it goes on by `resume`."""
    if conditions.get_up is None:
        return Sequence(stages, Fall(model))
    return Sequence(stages, Fall(model, conditions.get_up.delay, eager=True), Recovery(resume))


class Recovery:
    """The stage that is begun whenever a fallen character has lain still, or has ended a try."""

    def __init__(self, resume: Stage) -> None:
        self._resume, self._tries, self._spent, self._trouble = resume, 0, 0.0, Hindrance.ROLLING
        self._tumbles = 0

    def __call__(self, simulation: Simulation, character: Character) -> Steps[None]:
        attempt, model = character.behaviour, character.model
        if not isinstance(attempt, GetUp):
            yield from self._try(simulation, character)
        elif attempt.approach.clears is not None:
            character.switch(Fall(model, eager=self._tumbles < _MOST_TUMBLES, landed=True))
        elif attempt.trouble:
            self._trouble = attempt.trouble
            character.switch(Fall(model))
        else:
            self._tries, self._tumbles, self._spent = 0, 0, 0.0
            character.recover(attempt.up)
            yield from simulation.begin(self._resume, character)

    def _try(self, simulation: Simulation, character: Character) -> Steps[None]:
        rising, began = character.conditions.get_up, simulation.time
        if character.muscles.max() < _LIMP * natural_strength(character.model.body):
            character.resign(f"It cannot get up, and stays down. {_why(character)}")
        elif _hanging(character) > 1 and self._tumbles < _MOST_TUMBLES:
            yield from self._tumble(simulation, character)
        elif self._tries == MOST_TRIES:
            character.resign(
                f"It cannot {self._trouble.value} in {MOST_TRIES} tries, and stays down. {_why(character)}"
            )
        else:
            styled = bool(rising and rising.clip)
            approaches = _STYLED * styled + _PLAIN
            chosen, cramped = yield from self._rehearse(simulation, character, approaches)
            if chosen is None and cramped and self._tumbles < _MOST_TUMBLES:
                self._spent /= 2
                return (yield from self._tumble(simulation, character))
            chosen, self._tries = chosen or approaches[self._tries], self._tries + 1
            _begin(simulation, character, chosen)
            if styled and not chosen.styled:
                character.warn(began, OWN_WAY)

    def _tumble(self, simulation: Simulation, character: Character) -> Steps[None]:
        """Roll off what it lies on, or away from what is in its way."""
        chosen, _ = yield from self._rehearse(simulation, character, _CLEARING)
        _begin(simulation, character, chosen or _CLEARING[self._tumbles])
        self._tumbles += 1

    def _rehearse(
        self, simulation: Simulation, character: Character, approaches: list[Approach]
    ) -> Steps[tuple[Approach | None, bool]]:
        """The first that works, and whether any of them ran into something."""
        began, hopeless, met, fallback = simulation.time, set[object](), set[object](), None
        if len(simulation.characters) > 1:  # others would be foreseen
            return None, False

        def over() -> bool:
            met.update(character.contacts.others)
            return character.done

        with simulation.branch() as branch:
            for approach in approaches:
                if self._spent > _BUDGET * character.model.body.size**0.5 or hopeless & set(approach.beginnings):
                    continue
                with simulation.unforeseen():
                    attempt = _begin(simulation, character, approach)
                    yield from simulation.run(over)
                self._spent += simulation.time - began
                works = not attempt.trouble and (approach.clears is None or _hanging(character) < 1)
                clear = approach.clears is None or not character.contacts.others
                branch.rewind()
                if works and clear:
                    return approach, bool(met)
                fallback = fallback or (approach if works else None)
                if attempt.trouble:
                    hopeless.add(approach.beginnings[list(Hindrance).index(attempt.trouble)])
        return fallback, bool(met)


def _begin(simulation: Simulation, character: Character, approach: Approach) -> GetUp:
    character.switch(
        attempt := GetUp(character.model, character.conditions, character.ground, simulation.world.tick, approach)
    )
    return attempt


def _hanging(character: Character) -> float:
    return draped(character.ground, character.model.body, character.now)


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
