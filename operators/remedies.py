"""The buttons under a fall. Each changes one setting, and bakes again."""

from collections.abc import Callable
from typing import Any, NamedTuple

import bpy
from bpy.props import EnumProperty

from ..retarget.blender.provenance import current_bake
from ..runtime.progress import Steps
from ..scene.pushes import arrows_of
from ..scene.settings import CYCLED
from ..takes import record
from .bake import SUREFOOT_OT_bake, bake_steps
from .baking import Baking

WEAKER, STRONGER, MORE_HELP = 0.7, 1.5, 0.5  # two factors, and a step
MOST_STRENGTH = 5.0


class Remedy(NamedTuple):
    label: str
    description: str
    suits: Callable[[Any], Any]
    apply: Callable[[Any], None]


def _felling_push(rig: Any) -> Any:
    """The last one before the playing take's first fall."""
    marks = record.read(rig, action).outcome.markers if (action := current_bake(rig)) else []
    fall = min((frame for frame, name in marks if name.startswith("Fall")), default=None)
    pushes = [arrow.surefoot_push for arrow in arrows_of(rig) if rig.surefoot.scenario != "WALK"]
    return next((each for each in reversed(pushes) if each.enabled and fall is not None and each.frame <= fall), None)


def _rehearsal(rig: Any) -> Any:
    """The settings whose Rehearse could prevent this fall, if any could."""
    if rig.surefoot.scenario in CYCLED:
        return _felling_push(rig) and rig.surefoot
    return {"ANIMATION": rig.surefoot_track, "SNOWBOARD": rig.surefoot_snow}.get(rig.surefoot.scenario)


def _weaken(rig: Any) -> None:
    _felling_push(rig).impulse *= WEAKER


def _can_be_helped(rig: Any) -> bool:
    if rig.surefoot.scenario == "ANIMATION":
        return not rig.surefoot_track.auto_assist
    return rig.surefoot.scenario in CYCLED and rig.surefoot.assist < 1


def _help(rig: Any) -> None:
    if rig.surefoot.scenario == "ANIMATION":
        rig.surefoot_track.auto_assist = True
    else:
        rig.surefoot.assist = min(rig.surefoot.assist + MORE_HELP, 1)


def _strength(rig: Any) -> float:
    return float(rig.surefoot.strength if rig.surefoot.use_strength else 1)


def _strengthen(rig: Any) -> None:
    rig.surefoot.strength, rig.surefoot.use_strength = min(max(STRONGER * _strength(rig), 1), MOST_STRENGTH), True


REMEDIES = {
    "REHEARSE": Remedy(
        "Rehearse", "Search for a way to stay up, and bake again",
        lambda rig: _rehearsal(rig) and not _rehearsal(rig).rehearse,
        lambda rig: setattr(_rehearsal(rig), "rehearse", True),
    ),
    "GET_UP": Remedy(
        "Get Up", "Keep the fall, get up after it, and bake again",
        lambda rig: rig.surefoot.scenario != "SNOWBOARD" and not rig.surefoot.get_up,
        lambda rig: setattr(rig.surefoot, "get_up", True),
    ),
    "WEAKER_PUSH": Remedy(
        "Weaker Push", "Take 30% off the push that came before the fall, and bake again", _felling_push, _weaken
    ),
    "HELP": Remedy(
        "Help It", "Let an unseen hand hold the character up, which is not real physics, and bake again",
        _can_be_helped, _help,
    ),
    "STRONGER": Remedy(
        "Stronger", "Raise Strength by half, and bake again",
        lambda rig: rig.surefoot.scenario in ("JUMP", "SNOWBOARD") and _strength(rig) < MOST_STRENGTH, _strengthen,
    ),
}  # fmt: skip


class SUREFOOT_OT_remedy(Baking, bpy.types.Operator):
    """Change one setting so that the fall ends better, and bake again"""

    bl_idname = "surefoot.remedy"
    bl_label = "Mend Fall"
    bl_options = {"UNDO", "INTERNAL"}

    __annotations__ = {
        "kind": EnumProperty(
            name="Remedy",
            description="What to change",
            items=[(name, each.label, each.description) for name, each in REMEDIES.items()],
        )
    }

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return REMEDIES[properties.kind].description

    @classmethod
    def obstacle(cls, rig: Any) -> str | None:
        return SUREFOOT_OT_bake.obstacle(rig)

    def begin(self, rigs: list[Any]) -> None:
        if (remedy := REMEDIES[self.properties.kind]).suits(rigs[0]):
            remedy.apply(rigs[0])
        super().begin(rigs)

    def steps(self, rig: Any) -> Steps[Any]:
        return bake_steps(rig)


CLASSES = (SUREFOOT_OT_remedy,)
