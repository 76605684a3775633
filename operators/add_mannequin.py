"""Add the sample character."""

from typing import Any

import bpy

from .. import installation
from ..errors import SurefootError


class SUREFOOT_OT_add_mannequin(bpy.types.Operator):
    """Add a sample character with a walk cycle, at the 3D cursor"""

    bl_idname = "surefoot.add_mannequin"
    bl_label = "Add Mannequin"
    bl_options = {"REGISTER", "UNDO"}

    def execute(self, context: Any) -> set[Any]:
        try:
            installation.require()
        except SurefootError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        from ..mannequin import add_mannequin

        add_mannequin(location=context.scene.cursor.location[:])
        return {"FINISHED"}


CLASSES = (SUREFOOT_OT_add_mannequin,)
