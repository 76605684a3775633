"""What every operator on the active character has in common."""

from collections.abc import Iterable
from typing import Any

import bpy
from bpy.props import StringProperty

from .. import installation
from ..errors import SettingError, SurefootError
from ..scene.settings import active_rig, plain
from ..scene.walk_properties import CLIPS, life_properties
from .job import Job


class OnRig:
    """A mixin for operators, which give it `act`, and may give it `obstacle`."""

    bl_options = {"UNDO"}
    report: Any
    properties: Any

    def act(self, context: Any, rig: Any) -> None:
        raise NotImplementedError

    def refuse(self, rig: Any, error: SurefootError) -> None:
        self.report({"ERROR"}, str(error))

    @classmethod
    def obstacle(cls, rig: Any) -> str | None:
        """Why this operator in particular cannot run now."""
        return None

    @classmethod
    def why_not(cls, context: Any) -> str | None:
        """What its disabled button says."""
        # Blender would leave the button that was clicked disabled for as long as the pointer stayed on it.
        if (job := Job.foremost()) and job.starter is not cls:
            return "Surefoot is busy. Wait, or press Esc"
        rig = active_rig(context)
        return "Select the character's armature or mesh" if rig is None else cls.obstacle(rig)

    @classmethod
    def poll(cls: Any, context: Any) -> bool:
        if reason := cls.why_not(context):
            cls.poll_message_set(reason)
        return reason is None

    def execute(self, context: Any) -> set[Any]:
        Job.interrupt()
        rig = active_rig(context)
        try:
            self.act(context, rig)
        except SurefootError as error:
            self.refuse(rig, error)
            return {"CANCELLED"}
        redraw()
        return {"FINISHED"}


def load_api() -> Any:
    """`api`, or an error that names the zip to install."""
    installation.require()
    from .. import api

    return api


def redraw(scene_too: bool = True) -> None:
    """The sidebars, and perhaps the 3D views and the timelines."""
    for window in bpy.context.window_manager.windows:
        for area in window.screen.areas:
            for region in area.regions if area.type in ("VIEW_3D", "DOPESHEET_EDITOR") else ():
                if scene_too or region.type == "UI":
                    region.tag_redraw()


def select(context: Any, subject: Any) -> None:
    """Hand an object to the user. In another mode, the selection is not theirs to lose."""
    if context.mode == "OBJECT":
        for each in context.selected_objects:
            each.select_set(False)
        subject.select_set(True)
        context.view_layer.objects.active = subject


def object_names(*purposes: str) -> dict[str, Any]:
    """Properties that take objects by name, as an operator cannot hold the objects themselves."""
    return {
        name: StringProperty(
            name=name.replace("_", " ").title(), description=f"The name of the {name} object", options={"SKIP_SAVE"}
        )
        for name in purposes
    }


def life_options(*clips: str) -> dict[str, Any]:
    """The properties of `LIFE`, and of any more of `CLIPS`."""
    named = {
        name: StringProperty(name=CLIPS[name][0], description="The name of an action", options={"SKIP_SAVE"})
        for name in ("get_up_clip", *clips)
    }
    return life_properties(options={"SKIP_SAVE"}) | object_names("look_at") | named


def given(operator: Any, names: Iterable[str]) -> dict[str, Any]:
    """Those of its properties that the caller set, to use in place of the rig's settings."""
    properties = operator.properties
    values = {name: plain(properties, name) for name in names if properties.is_property_set(name)}
    for name, value in values.items():
        if properties.bl_rna.properties[name].type == "STRING":
            collection = bpy.data.actions if name.endswith(("cycle", "clip", *CLIPS)) else bpy.data.objects
            if value and value not in collection:
                raise SettingError(f"This file has no '{value}' to use as the {name}. Check its spelling.")
            values[name] = collection.get(value)
    return values
