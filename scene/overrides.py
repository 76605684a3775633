"""Keeps the settings of a library override in the saved file.

Blender 5 stores an override's settings only if the linked object has the same group of them to compare with. So before
a save, the linked object gets empty groups. They exist only in memory, and its own file is never written.
"""

from typing import Any

import bpy

CLASSES = ()


@bpy.app.handlers.persistent
def _before_saving(*_: Any) -> None:
    groups = [name for name in bpy.types.Object.bl_rna.properties.keys() if name.startswith("surefoot")]
    for each in bpy.data.objects:
        if override := each.library is None and each.override_library:
            for name in filter(each.is_property_set, groups):
                linked = getattr(override.reference, name)
                linked.version = linked.version
                # An earlier comparison may have listed the whole group, which Blender cannot apply.
                for whole in [entry for entry in override.properties if entry.rna_path == name]:
                    override.properties.remove(whole)


def register() -> None:
    bpy.app.handlers.save_pre.append(_before_saving)


def unregister() -> None:
    bpy.app.handlers.save_pre.remove(_before_saving)
