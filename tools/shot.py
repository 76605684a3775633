"""One film of the demo. Each tools/demo_<name>.py lists its own in SHOTS."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Shot:
    name: str
    bake: Callable[[Any], Any]  # given the mannequin in an empty scene: adds any props, bakes, and returns the result
    bearings: tuple[float, float] = (-55, 10)  # degrees about Z from +X: where the camera starts and ends
    tilt: float = 10  # degrees
    distance: float = 5.2  # m
    floor: bool = True  # False if the shot builds its own ground
