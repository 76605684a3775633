"""A click on a modal operator, with no window: the caller sends the events."""

from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any

import bpy

from surefoot.operators.bake import bake_steps
from surefoot.operators.baking import Baking

RUNNING = {"RUNNING_MODAL"}


class Click(Baking):
    """It bakes as the panel's button does, unless it is given other steps."""

    def __init__(self, steps: Callable[[Any], Any] | None = None, rigs: Sequence[Any] = ()) -> None:
        self._take_steps, self._rigs = steps or bake_steps, list(rigs)
        self.reports: list[tuple[set[str], str]] = []
        self.timers: list[Any] = []
        self.result: Any = None
        manager = SimpleNamespace(
            event_timer_add=lambda *_, **__: self.timers.append(None),
            event_timer_remove=self.timers.remove,
            modal_handler_add=lambda _: None,
        )
        window = SimpleNamespace(modal_operators=[])
        self._context = SimpleNamespace(
            view_layer=bpy.context.view_layer, window_manager=manager, window=window, workspace=None
        )
        self.invoke(self._context, None)

    def steps(self, rig: Any) -> Any:
        return self._take_steps(rig)

    def rigs(self, context: Any) -> list[Any]:
        return self._rigs or super().rigs(context)

    def report(self, kinds: set[str], message: str) -> None:
        self.reports.append((kinds, message))

    def tell(self, rig: Any, result: Any) -> None:
        self.result = result
        if hasattr(result, "headline"):
            super().tell(rig, result)

    def send(self, event: str = "TIMER", ctrl: bool = False) -> set[Any]:
        return self.modal(self._context, SimpleNamespace(type=event, value="PRESS", ctrl=ctrl, oskey=False))

    def finish(self) -> set[Any]:
        while (outcome := self.send()) == RUNNING:
            pass
        return outcome
