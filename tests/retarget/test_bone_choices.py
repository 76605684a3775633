"""The bone map as the user meets it: functions, presets, operators and the panel."""

import json
from unittest.mock import MagicMock

import bpy
import pytest
from puppet import overridden
from variant_rigs import load_variant

import surefoot
from surefoot.errors import RigError, SettingError
from surefoot.panels.bones import draw_bones
from surefoot.retarget.recognise.bone_map import ROLES
from surefoot.retarget.recognise.choices import bone_map, load_bone_map, save_bone_map, set_bones, stored_choices
from surefoot.retarget.recognise.presets import KIND, PROPERTY, read_record

HEAD, NECK = "mixamorig:Head", "mixamorig:Neck"
SIDEBAR = MagicMock(**{"region.width": 300, "preferences.system.ui_scale": 1.0})


def character(names="mixamo"):
    return load_variant(0, names=names, mesh=False, no_head=False, no_neck=False, no_toes=False, swapped_sides=False)


@pytest.fixture
def rig():
    return character()[1]


@pytest.fixture
def ops(rig):
    surefoot.register()
    yield bpy.ops.surefoot
    surefoot.unregister()


def preset(**changes):
    return json.dumps({"format": KIND, "version": 1, "bones": {}} | changes)


def test_looking_changes_nothing():
    variant, rig = character("home-made")
    assert bone_map(rig) == variant.roles
    assert PROPERTY not in rig


def test_corrections_add_up_and_can_be_taken_back(rig):
    automatic = bone_map(rig)
    set_bones(rig, head=NECK)
    set_bones(rig, toe_l="")
    corrected = bone_map(rig)
    assert corrected["head"] == NECK
    assert set(automatic) - set(corrected) == {"toe_l", "neck"}
    set_bones(rig, head=None, toe_l=None)
    assert bone_map(rig) == automatic
    assert PROPERTY not in rig


def test_corrections_are_saved_with_the_file(rig, tmp_path):
    set_bones(rig, head=NECK)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    assert bone_map(bpy.data.objects["Variant"])["head"] == NECK
    assert json.loads(bpy.data.objects["Variant"][PROPERTY])["version"] == 1


def test_a_linked_rig_needs_an_override_and_then_keeps_its_corrections(rig, tmp_path):
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "library.blend"))
    bpy.ops.wm.read_factory_settings(use_empty=True)
    with bpy.data.libraries.load(str(tmp_path / "library.blend"), link=True) as (_, wanted):
        wanted.objects = ["Variant"]
    with pytest.raises(RigError, match="library override"):
        set_bones(wanted.objects[0], head=NECK)
    override = overridden(wanted.objects[0])
    set_bones(override, head=NECK)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    assert stored_choices(bpy.context.scene.objects["Variant"]) == {"head": NECK}


def test_renamed_bones_are_reported_and_can_be_mended_one_at_a_time(rig):
    set_bones(rig, head=HEAD, neck=NECK)
    rig.data.bones[HEAD].name, rig.data.bones[NECK].name = "top", "stalk"
    with pytest.raises(RigError, match=f"'{HEAD}' as the head, but the rig has no such bone"):
        bone_map(rig)
    set_bones(rig, head="top")
    set_bones(rig, neck="stalk")
    assert bone_map(rig)["head"] == "top"


@pytest.mark.parametrize("bones", [{"head": "nothing"}, {"wing": HEAD}, {"wing": None}, {"pelvis": ""}, {"neck": HEAD}])
def test_a_bad_correction_stores_nothing(rig, bones):
    set_bones(rig, head=HEAD)
    with pytest.raises(RigError):
        set_bones(rig, **bones)
    assert stored_choices(rig) == {"head": HEAD}


def test_a_preset_carries_the_map_to_a_rig_in_another_namespace(rig, tmp_path):
    set_bones(rig, head=NECK, toe_l="")
    saved = bone_map(rig)
    save_bone_map(rig, filepath=tmp_path / "map.json")
    other = character()[1]
    for bone in list(other.data.bones):
        bone.name = bone.name.replace(":", "1:")
    load_bone_map(other, filepath=tmp_path / "map.json")
    assert bone_map(other) == {role: name.replace(":", "1:") for role, name in saved.items()}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (preset()[:-5], "not JSON"),
        ("\udc80\udcff\udc81", "not JSON"),
        ("[]", "not a Surefoot bone map"),
        (preset(version="1"), "no format version"),
        (preset(version=2), "newer Surefoot"),
        (preset(bones=[HEAD]), "not a table"),
        (preset(bones={"head": 1}), "not a table"),
        (preset(bones={"wing": HEAD}), "'wing' is not one of"),
        (preset(bones={"head": "Skull"}), "no such bone"),
    ],
)
def test_a_bad_preset_is_named_and_changes_nothing(rig, tmp_path, text, words):
    set_bones(rig, head=NECK)
    (tmp_path / "map.json").write_bytes(text.encode(errors="surrogateescape"))
    with pytest.raises(RigError, match=words):
        load_bone_map(rig, filepath=tmp_path / "map.json")
    assert stored_choices(rig) == {"head": NECK}


def test_bad_paths_and_objects_are_refused(rig, tmp_path):
    with pytest.raises(SettingError, match="Cannot read"):
        load_bone_map(rig, filepath=tmp_path / "absent.json")
    with pytest.raises(SettingError, match="Cannot write"):
        save_bone_map(rig, filepath=tmp_path / "absent" / "map.json")
    with pytest.raises(RigError, match="armature"):
        bone_map(bpy.data.objects.new("Empty", None))


def test_the_operators_find_pick_save_reset_and_load(rig, ops, tmp_path):
    path = str(tmp_path / "map.json")
    assert ops.find_bones() == {"FINISHED"}
    assert read_record(rig).found == bone_map(rig)
    ops.set_bone(role="head", bone="BONE:" + NECK)
    ops.set_bone(role="toe_l", bone="NONE")
    assert stored_choices(rig) == {"head": NECK, "toe_l": ""}
    ops.set_bone(role="toe_l", bone="AUTOMATIC")
    ops.save_bone_map(filepath=path)
    ops.reset_bones()
    assert bone_map(rig)["head"] == HEAD
    ops.load_bone_map(filepath=path)
    assert bone_map(rig)["head"] == NECK
    assert "toe_l" in bone_map(rig)


def test_a_damaged_stored_map_is_shown_and_can_be_reset(rig, ops):
    rig[PROPERTY] = 7
    with pytest.raises(RuntimeError, match="damaged"):
        ops.find_bones()
    layout = MagicMock()
    draw_bones(layout, SIDEBAR, rig)
    assert "damaged" in " ".join(call.kwargs["text"] for call in layout.column().label.call_args_list)
    ops.reset_bones()
    assert ops.find_bones() == {"FINISHED"}


def test_the_panel_shows_each_role_and_marks_picks_and_missing_bones(rig, ops):
    set_bones(rig, head=HEAD, neck=NECK)
    ops.find_bones()
    rig.data.bones[NECK].name = "stalk"
    layout = MagicMock()
    draw_bones(layout, SIDEBAR, rig)
    icons = {call.kwargs["text"]: call.kwargs["icon"] for call in layout.column().split().operator.call_args_list}
    assert (icons[HEAD], icons[NECK], icons["mixamorig:Hips"]) == ("PINNED", "ERROR", "BONE_DATA")
    assert layout.column().split().operator.call_count == len(ROLES)
    known = bpy.types.UILayout.bl_rna.functions["operator"].parameters["icon"].enum_items.keys()
    assert {call.kwargs["icon"] for call in layout.mock_calls if "icon" in call.kwargs} <= set(known)
