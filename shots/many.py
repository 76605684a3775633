"""`api.walk_many`."""

from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from typing import Any

from .. import arguments as check
from ..errors import SettingError, SurefootError
from ..physics.motion.take import Take
from ..physics.scenarios.walk import simulate_walk
from ..retarget.bake.bake import Fitted
from ..retarget.blender.keys import draft
from ..runtime.background import drained
from ..runtime.memory import SHARED
from ..runtime.workers import JobResult, Workers, usable_cores
from .result import Result, simulate
from .walk import PreparedWalk, prepare_walk_steps

WAIT = 0.02  # s for a worker, before the caller gets its turn
NO_WORKERS = "No worker process could be started, so the characters were simulated one after another."


def walk_many_steps(
    rigs: Sequence[Any], *, cores: int | None = None, **shared: Any
) -> Generator[float, None, list[Result]]:
    """Bake a walk for each rig, side by side. Each is as `walk` would give it. See docs/api.md.

    An item of `rigs` may be a pair of a rig and keywords of its own, which win over the shared ones. If one character
    is refused, or the generator is closed, none is baked.
    """
    asked = [with_keywords(item, shared) for item in check.several("rigs", rigs, check.MOST_CHARACTERS)]
    if not asked or len({rig for rig, _ in asked}) < len(asked):
        raise SettingError("rigs must list one or more armatures, each of them once.")
    most = usable_cores() if cores is None else int(check.number("cores", cores, 1, 1024))
    walks: list[PreparedWalk] = []
    bakes, own = dict[int, tuple[Fitted, Take]](), dict[int, float]()
    # This process is one of the cores: it reads while the workers start, and then simulates too.
    with Workers(simulate_walk, min(most, len(asked)) - 1) as workers, ExitStack() as drafts:

        def done() -> float:
            return sum(min(walks[n].length.progress(share), 1) for n, share in (workers.shares | own).items()) / len(
                asked
            )

        for number, (rig, keywords) in enumerate(asked):
            with _naming(rig):
                walks.append((yield from prepare_walk_steps(rig, **keywords)))
            _require_own_props(walks)
            workers.submit(number, *walks[-1].job)
            yield done()
        while len(bakes) < len(walks):
            outcome = workers.outcome()
            if outcome is None and (claimed := workers.claim()) is not None:
                character, job = walks[claimed].character, walks[claimed].job
                with _naming(character.rig), closing(simulate(character, simulate_walk(*job, SHARED))) as steps:
                    try:
                        while True:
                            own[claimed] = next(steps)
                            yield done()
                    except StopIteration as finished:
                        outcome = JobResult(claimed, finished.value)
            if outcome := outcome or workers.outcome(WAIT):
                own[outcome.number] = 1.0
                with _naming(asked[outcome.number][0]):
                    if outcome.error:
                        raise outcome.error
                    bakes[outcome.number] = yield from walks[outcome.number].fitted(outcome.result)
                    drafts.enter_context(draft(bakes[outcome.number][0].action))
            yield done()
        alone = workers.failed_to_start and not workers.shares
    results = [walk.finish(*bakes[number]) for number, walk in enumerate(walks)]
    results[0].warnings.extend([NO_WORKERS] * alone)
    return results


walk_many = drained(walk_many_steps)


def with_keywords(item: Any, shared: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    paired = isinstance(item, tuple | list) and len(item) == 2 and isinstance(item[1], Mapping)
    rig, own = item if paired else (item, {})
    check.require_armature(rig)
    return rig, {**shared, **own}


def _require_own_props(walks: list[PreparedWalk]) -> None:
    *earlier, latest = walks
    for other in earlier if latest.props else ():
        if both := sorted(other.props.keys() & latest.props.keys()):
            raise SettingError(
                f"The collider '{both[0]}' has a mass, and both '{other.character.rig.name}' and "
                f"'{latest.character.rig.name}' would move it. Give it to one of them."
            )


@contextmanager
def _naming(rig: Any) -> Iterator[None]:
    try:
        yield
    except SurefootError as error:
        raise type(error)(f"Nothing was baked, because of '{rig.name}'. {error}") from error
