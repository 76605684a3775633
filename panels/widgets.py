"""Pieces of layout that several panels use."""

import textwrap
from typing import Any

from ..scene import previews
from ..scene.pushes import shove
from ..scene.settings import active_rig

CHARACTER = 6.0  # pixels, at a UI scale of one
MARGIN = 85  # pixels of the sidebar that are taken by its tabs, padding and an icon


class InSidebar:
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Surefoot"


class UnderMain(InSidebar):
    """A sub-panel for the active character."""

    bl_parent_id = "SUREFOOT_PT_main"
    bl_options = {"DEFAULT_CLOSED"}
    scenarios: tuple[str, ...] = ()  # in which it shows; with none, in all

    @classmethod
    def poll(cls, context: Any) -> bool:
        rig = active_rig(context)
        return rig is not None and (not cls.scenarios or rig.surefoot.scenario in cls.scenarios)


def paragraph(layout: Any, context: Any, text: str, icon: str = "BLANK1") -> None:
    """Blender's labels do not wrap."""
    width = context.region.width / (context.preferences.system.ui_scale or 1)
    column = layout.column(align=True)
    column.scale_y = 0.85
    for number, line in enumerate(textwrap.wrap(text, max(int((width - MARGIN) / CHARACTER), 12))):
        column.label(text=line, icon="BLANK1" if number else icon, translate=False)


def add_push_button(layout: Any, rig: Any) -> None:
    button = layout.operator("surefoot.add_push", icon="EMPTY_SINGLE_ARROW")
    if preview := previews.of(rig).preview:
        button.impulse = shove(preview.leg)


def labelled(layout: Any, text: str, share: float = 0.38) -> Any:
    """A row to the right of a label."""
    split = layout.split(factor=share)
    label = split.row()
    label.alignment = "RIGHT"
    label.label(text=text)
    return split.row(align=True)


def setting(layout: Any, settings: Any, name: str, unset: str = "Automatic") -> Any:
    """One labelled row. A value that can be left automatic gets a tick box, and shows `unset` until it is given."""
    row = labelled(layout, settings.bl_rna.properties[name].name)
    if hasattr(settings, "use_" + name):
        row.prop(settings, "use_" + name, text="")
        row = row.row(align=True)
        if not getattr(settings, "use_" + name):
            row.active = False
            row.label(text=unset)
            return row
    row.prop(settings, name, text="", placeholder=unset)
    return row
