"""What scripts and saved files rely on. A line of released.txt may be added, but never changed or removed."""

from pathlib import Path

import bpy
from puppet import overridden

import surefoot

SETTINGS = ("surefoot", "surefoot_jump", "surefoot_snow", "surefoot_push")


def described(owner, struct):
    """A line for each property: its type and default, and for a choice, each item's stored number."""
    yield owner
    for each in (each for each in struct.properties if each.is_runtime):
        name = f"{owner}.{each.identifier}"
        default = each.default_array[:] if getattr(each, "is_array", False) else getattr(each, "default", "")
        yield f"{name} {each.type} {f'{default:g}' if isinstance(default, float) else default}".strip()
        yield from (f"{name} {item.identifier}={item.value}" for item in getattr(each, "enum_items", ()))
        if each.type == "COLLECTION":
            yield from described(name + "[]", each.fixed_type)


def offered():
    for name in dir(bpy.ops.surefoot):
        yield from described("ops." + name, getattr(bpy.ops.surefoot, name).get_rna_type())
    for name in SETTINGS:
        yield from described(name, bpy.types.Object.bl_rna.properties[name].fixed_type)


def test_every_released_operator_and_setting_is_as_it_was(rig):
    released = Path(__file__).with_name("released.txt").read_text(encoding="utf-8").splitlines()
    assert set(released) - set(offered()) == set()


def test_each_rig_keeps_its_own_scenario_through_a_save_without_the_add_on(rig, tmp_path):
    path = str(tmp_path / "shot.blend")
    bpy.ops.surefoot.add_mannequin()
    rig.surefoot.scenario, rig.surefoot.show_forces, rig.surefoot_jump.hops = "JUMP", False, 3
    bpy.ops.wm.save_as_mainfile(filepath=path)
    surefoot.unregister()
    bpy.ops.wm.open_mainfile(filepath=path)
    bpy.ops.wm.save_mainfile()
    surefoot.register()
    bpy.ops.wm.open_mainfile(filepath=path)
    rigs = bpy.data.objects["Mannequin"], bpy.data.objects["Mannequin.001"]
    kept = [(each.surefoot.scenario, each.surefoot.show_forces, each.surefoot_jump.hops) for each in rigs]
    assert kept == [("JUMP", False, 3), ("WALK", True, 1)]


def test_a_linked_character_keeps_its_takes_on_its_override(rig, tmp_path):
    library, shot = str(tmp_path / "library.blend"), str(tmp_path / "shot.blend")
    bpy.ops.wm.save_as_mainfile(filepath=library)
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    with bpy.data.libraries.load(library, link=True) as (_, wanted):
        wanted.objects = ["Mannequin"]
    own = overridden(wanted.objects[0])
    bpy.context.view_layer.objects.active, bpy.context.scene.frame_end = own, 5
    for _ in range(2):
        bpy.ops.surefoot.bake()
    own.surefoot.scenario = "SNOWBOARD"
    own.override_library.operations_update()
    for _ in range(2):
        bpy.ops.wm.save_as_mainfile(filepath=shot)
        bpy.ops.wm.open_mainfile(filepath=shot)
    own = bpy.context.view_layer.objects.active
    assert (own.surefoot.scenario, own.animation_data.action.name) == ("SNOWBOARD", "Mannequin Surefoot Walk 2")
    bpy.ops.surefoot.play_take(take="Mannequin Surefoot Walk")
    bpy.ops.surefoot.drop_take()
    assert own.animation_data.action.library
