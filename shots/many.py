"""`api.walk_many` and `api.shot_many`."""

import math
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Any

from .. import arguments as check
from ..errors import SettingError, SurefootError
from ..retarget.blender.keys import draft
from ..runtime.background import drained
from ..runtime.progress import Steps, mapped
from ..runtime.workers import usable_cores
from .company import Company
from .prepared import Prepared
from .result import Result
from .shot import prepare_shot_steps
from .walk import prepare_walk_steps

NO_WORKERS = "No worker process could be started, so the characters were simulated one after another."
_SAME_SCALE = 1e-6

Preparing = Callable[..., Steps[Prepared]]


def walk_many_steps(
    rigs: Sequence[Any], *, cores: int | None = None, collide: bool = False, avoid: bool = False, **shared: Any
) -> Generator[float, None, list[Result]]:
    """Bake a walk for each rig, side by side. See docs/guide/shots.md.

    An item of `rigs` may be a pair of a rig and keywords of its own, which win over the shared ones. If one character
    is refused, or the generator is closed, none is baked.
    """
    return (yield from _many(rigs, cores, collide, avoid, shared, lambda keywords: prepare_walk_steps))


def shot_many_steps(
    rigs: Sequence[Any], *, cores: int | None = None, collide: bool = False, avoid: bool = False, **shared: Any
) -> Generator[float, None, list[Result]]:
    """As `walk_many`, with the keywords of `shot` for each rig that is given `beats`."""

    def preparing(keywords: dict[str, Any]) -> Preparing:
        return prepare_shot_steps if "beats" in keywords else prepare_walk_steps

    return (yield from _many(rigs, cores, collide, avoid, shared, preparing))


walk_many, shot_many = drained(walk_many_steps), drained(shot_many_steps)


def _many(
    rigs: Any,
    cores: Any,
    collide: Any,
    avoid: Any,
    shared: dict[str, Any],
    preparing: Callable[[dict[str, Any]], Preparing],
) -> Steps[list[Result]]:
    asked = [with_keywords(item, shared) for item in check.several("rigs", rigs, check.MOST_CHARACTERS)]
    if not asked or len({rig for rig, _ in asked}) < len(asked):
        raise SettingError("rigs must list one or more armatures, each of them once.")
    most = usable_cores() if cores is None else int(check.number("cores", cores, 1, 1024))
    collide, avoid, bakes = check.flag("collide", collide), check.flag("avoid", avoid), {}
    # This process is one of the cores: it reads while the workers start, and then simulates too.
    with Company(len(asked), min(most, len(asked)) - 1, avoid) as company, ExitStack() as drafts:
        for rig, keywords in asked:
            with naming(rig):
                prepared = yield from preparing(keywords)(rig, **keywords)
                if (collide or avoid) and company.cast:
                    prepared = yield from _to_scale(prepared, company.cast[0], preparing(keywords), keywords)
            _require_own_props(prepared, company.cast, collide)
            company.add(prepared, avoid or not collide)
            yield company.share

        def fit(number: int) -> Steps[None]:
            with naming(asked[number][0]):
                bakes[number] = yield from mapped(
                    company.cast[number].fitted(company.takes[number]), lambda _: company.share
                )
                drafts.enter_context(draft(bakes[number][0].action))

        yield from company.gather(None if collide or avoid else fit)
        if avoid:
            yield from company.keep_clear()
        said = yield from company.bring_together() if collide else company.passings()
        for number in (each for each in range(len(asked)) if each not in bakes):
            yield from fit(number)
        said[0] += [NO_WORKERS] * company.alone
    props = set[str]()
    results = []
    for number, prepared in enumerate(company.cast):
        own = {name: each for name, each in prepared.props.items() if name not in props}
        results.append(replace(prepared, warnings=prepared.warnings + said[number], props=own).finish(*bakes[number]))
        props |= own.keys()
    return results


def with_keywords(item: Any, shared: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    paired = isinstance(item, tuple | list) and len(item) == 2 and isinstance(item[1], Mapping)
    rig, own = item if paired else (item, {})
    check.require_armature(rig)
    return rig, {**shared, **own}


def _to_scale(prepared: Prepared, first: Prepared, prepare: Preparing, keywords: dict[str, Any]) -> Steps[Prepared]:
    """In one world a scene unit must be the same number of metres for all."""
    own, ratio = prepared.character, first.character.measured.scale / prepared.character.measured.scale
    if math.isclose(ratio, 1, rel_tol=_SAME_SCALE):
        return prepared
    stature = own.body.stature * ratio
    again = yield from prepare(own.rig, **keywords | {"stature": stature})
    said = f"To share a world with '{first.character.rig.name}', it is taken to be {stature:.2f} m tall, "
    said += f"not {own.body.stature:.2f}."
    return replace(again, warnings=[*again.warnings, said])


def _require_own_props(latest: Prepared, earlier: list[Prepared], collide: bool) -> None:
    for other in earlier if latest.props and not collide else ():
        if both := sorted(other.props.keys() & latest.props.keys()):
            raise SettingError(
                f"The collider '{both[0]}' has a mass, and both '{other.character.rig.name}' and "
                f"'{latest.character.rig.name}' would move it. Give it to one of them, or let them collide."
            )


@contextmanager
def naming(rig: Any) -> Iterator[None]:
    try:
        yield
    except SurefootError as error:
        raise type(error)(f"Nothing was baked, because of '{rig.name}'. {error}") from error
