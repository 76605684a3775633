"""Characters in one world, where they bump, shove and trip each other."""

from collections.abc import Generator, Sequence
from dataclasses import replace

from ...runtime.digest import digest
from ...runtime.memory import Memory
from ...runtime.progress import mapped
from ..behaviours.walk.gait import Gait
from ..body.body import Body
from ..motion.take import Take
from ..simulation.simulation import Simulation
from ..world.bullet import World
from .director import Director, ShotRequest
from .roles import Outing, Role
from .shot import simulate_shot
from .similarity import as_felt, on_earth, retimed
from .walk import WalkRequest, WalkRole, simulate_walk

Part = tuple[Body, Gait, Outing]
UNREHEARSED = "A push is not rehearsed in a world that has other characters, as that would foresee them."


def simulate_parts(parts: Sequence[Part], memory: Memory | None = None) -> Generator[float, None, list[Take]]:
    """They share the first one's ground, friction and gravity. Yields the share of the longest time that is done."""
    if len(parts) == 1:
        body, gait, request = parts[0]
        if isinstance(request, ShotRequest):
            return [(yield from simulate_shot(body, gait, request, memory))]
        assert isinstance(request, WalkRequest)
        return [(yield from simulate_walk(body, gait, request, memory))]
    if (tempo := parts[0][0].tempo) != 1:
        earthly = [(on_earth(body), retimed(gait, tempo), retimed(request, tempo)) for body, gait, request in parts]
        return [as_felt(take, part[0]) for take, part in zip((yield from simulate_parts(earthly)), parts, strict=True)]
    roles, first = [_role(*part) for part in parts], parts[0][2]
    options = min((each.options for each in roles), key=lambda each: each.tick)
    plain = {
        name: all(getattr(each.options, name) for each in roles)
        for name in ("two_ticks", "reference_cache", "raised_plates")
    }
    colliders = tuple(
        {digest(each.name, each.vertices): each for _, _, request in parts for each in request.colliders}.values()
    )
    with World(roles[0].setting, first.friction, replace(options, settling=0.0, fists=True, **plain)) as world:
        simulation = Simulation(world, [each.enter(world) for each in roles], colliders)

        def after() -> None:
            for each in roles:
                each.after_tick(simulation.time)

        steps = simulation.run(lambda: all(each.over(simulation.time) for each in roles), after=after)
        yield from mapped(steps, lambda _: min(simulation.time / max(each.request.seconds for each in roles), 1.0))
    takes = [each.take(simulation, None) for each in roles]
    return [
        replace(take, warnings=take.warnings + (UNREHEARSED,) * bool(request.rehearse and request.pushes))
        for take, (_, _, request) in zip(takes, parts, strict=True)
    ]


def _role(body: Body, gait: Gait, request: Outing) -> Role:
    if isinstance(request, ShotRequest):
        return Director(body, gait, request)
    assert isinstance(request, WalkRequest)
    return WalkRole(body, gait, request)
