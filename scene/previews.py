"""The latest preview of each rig. It is not saved, and nothing here is part of an undo step."""

from dataclasses import dataclass
from typing import Any

import bpy

from ..errors import CycleError, SurefootError
from ..retarget.blender import actions
from ..retarget.blender.clock import scene_fps, stretch
from ..retarget.recognise.presets import PROPERTY as BONE_MAP
from .cycle import cycle_name
from .settings import KEYABLE, WALKING, plain, present
from .walk_properties import walk_properties

TAB = "Surefoot"
CLASSES = ()


@dataclass
class Seen:
    signature: Any = None  # of the rig, as it was read
    preview: Any = None
    refusal: str = ""  # why it could not be read, or why its last bake was refused
    lacks_cycle: bool = False  # whether the built-in walk would mend that

    def refuse(self, error: SurefootError | None) -> None:
        self.refusal, self.lacks_cycle = str(error or ""), isinstance(error, CycleError)


_seen: dict[int, Seen] = {}
_PLAIN = tuple(walk_properties())


def of(rig: Any) -> Seen:
    return _seen.setdefault(rig.session_uid, Seen())


def keep(rig: Any, seen: Seen) -> None:
    _seen[rig.session_uid] = seen


def shows_panel(area: Any) -> bool:
    if area.type != "VIEW_3D" or not area.spaces.active.show_region_ui:
        return False
    return any(region.type == "UI" and region.active_panel_category == TAB for region in area.regions)


def signature(rig: Any) -> Any:
    """It changes when a preview would, though not on an edit of keys or of a mesh's shape, and not with the frame."""
    settings, scene = rig.surefoot, bpy.context.scene
    keyed = {curve.data_path.removeprefix(actions.SETTINGS) for curve in actions.setting_curves(rig)}
    keyed |= {name for name in KEYABLE if rig.animation_data and rig.animation_data.drivers.find("surefoot." + name)}
    values = [(name in keyed or plain(settings, name), getattr(settings, "use_" + name, None)) for name in _PLAIN]
    places = [settings.source, settings.path, settings.target, settings.ground, *(r.object for r in settings.obstacles)]
    places += [settings.watch, *(settings.grounds.all_objects if settings.grounds else ())]
    beats = rig.surefoot_shot.beats if settings.scenario == "SHOT" else ()
    places += [each.target for each in beats]
    values += [(repr(getattr(each, name)), None) for each in beats for name in each.bl_rna.properties.keys()[1:]]
    return (
        rig.session_uid, settings.scenario in WALKING, cycle_name(rig), values, shape_of(rig),
        [(each and each.session_uid, shape_of(present(each))) for each in places], str(rig.get(BONE_MAP)),
        scene.frame_start, scene.frame_end, scene_fps(), stretch(), scene.unit_settings.scale_length,
        settings.use_start_frame and settings.start_frame,
        scene.use_gravity, scene.gravity[:], settings.run_cycle and settings.run_cycle.session_uid,
    )  # fmt: skip


def shape_of(subject: Any) -> Any:
    if subject is None:
        return None
    data = subject.animation_data
    played = [data.action, *(strip.action for strip in actions.strips_of(subject)[:1])] if data else []
    curves = (curve for action in filter(None, played) for curve in actions.curves_of(subject, action))
    moves = (data and data.drivers and subject.type != "ARMATURE") or any("." not in c.data_path for c in curves)
    place = None if moves else [tuple(row) for row in subject.matrix_basis]
    if subject.type == "CURVE":
        splines = subject.data.splines
        handles = [(p.co[:], p.handle_left[:], p.handle_right[:]) for each in splines for p in each.bezier_points]
        return place, handles, [(each.use_cyclic_u, [point.co[:] for point in each.points]) for each in splines]
    return place, len(getattr(subject.data, "bones", getattr(subject.data, "vertices", ())))


@bpy.app.handlers.persistent
def _on_load(*_: Any) -> None:
    _seen.clear()


def register() -> None:
    bpy.app.handlers.load_pre.append(_on_load)


def unregister() -> None:
    bpy.app.handlers.load_pre.remove(_on_load)
    _seen.clear()
