"""Pieces of layout that several panels use."""

import textwrap
from typing import Any

from ..scene.settings import active_rig

LABELS = 0.38  # of the width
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


def labelled(layout: Any, text: str, share: float = LABELS) -> Any:
    """A row to the right of a label."""
    split = layout.split(factor=share)
    label = split.row()
    label.alignment = "RIGHT"
    label.label(text=text)
    return split.row(align=True)


def setting(
    layout: Any, settings: Any, name: str, unset: str = "Automatic", label: str = "", share: float = LABELS
) -> Any:
    """One labelled row. A value that is left automatic is a ticked box named `unset`. Unticked, it can be typed."""
    row, given = labelled(layout, label or settings.bl_rna.properties[name].name, share), "use_" + name
    if not getattr(settings, given, True):
        row.prop(settings, given, text=unset, invert_checkbox=True)
        return row
    row.prop(settings, name, text="", placeholder=unset)
    if hasattr(settings, given):
        row.prop(settings, given, text="", icon="X", invert_checkbox=True)
    return row


def folded(layout: Any, name: str, title: str) -> Any:
    """A section that starts closed. None while it is."""
    header, body = layout.panel("surefoot_" + name, default_closed=True)
    header.label(text=title)
    return body and body.column()
