"""The benchmark characters, by name: the mannequin, generated Rigify rigs, and third-party files.

The files are looked for in $SUREFOOT_RIGS, or in shared/rigs beside the checkout. Bones, rates and periods are written
down here, so that no figure depends on what Surefoot itself recognises.
"""

import json
import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import bpy

FOLDER = Path(os.environ.get("SUREFOOT_RIGS", Path(__file__).resolve().parents[2] / "shared" / "rigs"))


def _bones(trunk: str, limbs: str, sides: tuple[str, str]) -> dict[str, str]:
    """Roles to bone names, from comma-separated names. In a limb's name, * is the side. A blank is a missing bone."""
    bones = dict(zip(("pelvis", "chest", "neck", "head"), trunk.split(","), strict=True))
    parts = dict(zip(("upper_arm", "forearm", "hand", "thigh", "shin", "foot", "toe"), limbs.split(","), strict=True))
    for suffix, side in zip(("_l", "_r"), sides, strict=True):
        bones |= {part + suffix: name.replace("*", side) for part, name in parts.items()}
    return {role: name for role, name in bones.items() if name}


WORDS, UPPER, LOWER = ("Left", "Right"), ("L", "R"), ("l", "r")
PLAIN_LIMBS = "upper_arm.*,forearm.*,hand.*,thigh.*,shin.*,foot.*,toe.*"
DEFORM_LIMBS = ",".join("DEF-" + name for name in PLAIN_LIMBS.split(","))
MOCAP_LIMBS = "*Arm,*ForeArm,*Hand,*UpLeg,*Leg,*Foot,*ToeBase"
UNREAL_LIMBS = "upperarm_*,lowerarm_*,hand_*,thigh_*,calf_*,foot_*,ball_*"
MANNEQUIN = _bones("pelvis,chest,neck,head", PLAIN_LIMBS, UPPER)
RIGIFY = _bones("DEF-spine,DEF-spine.002,DEF-spine.004,DEF-spine.006", DEFORM_LIMBS, UPPER)
QUATERNIUS = _bones("DEF-hips,DEF-spine.002,DEF-neck,DEF-head", DEFORM_LIMBS, UPPER)
CMU = _bones("Hips,Spine,Neck1,Head", MOCAP_LIMBS, WORDS)
HUMANIK = {role: "Character1_" + name for role, name in _bones("Hips,Spine1,Neck,Head", MOCAP_LIMBS, WORDS).items()}
UNREAL = _bones("pelvis,spine_02,neck_01,head", UNREAL_LIMBS, LOWER)
GODOT = _bones("pelvis,spine_02,neck_01,head", UNREAL_LIMBS.replace("_", "."), LOWER)
ROBOT = _bones("Hips,Torso,Neck,Head", "UpperArm.*,LowerArm.*,Palm2.*,UpperLeg.*,LowerLeg.*,Foot.*,", UPPER)
KNIGHT = _bones("hips,chest,,head", "upperarm.*,lowerarm.*,wrist.*,upperleg.*,lowerleg.*,foot.*,toes.*", LOWER)
VRM = _bones("Hips,Chest,Neck,Head", "* arm,* elbow,* wrist,* leg,* knee,* ankle,* toe", WORDS)
CESIUM = _bones(
    "Skeleton_torso_joint_1,torso_joint_3,Skeleton_neck_joint_1,Skeleton_neck_joint_2",
    "Skeleton_arm_joint_*__4_,Skeleton_arm_joint_*__3_,Skeleton_arm_joint_*__2_,"
    "leg_joint_*_1,leg_joint_*_2,leg_joint_*_3,leg_joint_*_5",
    UPPER,
) | {
    "upper_arm_r": "Skeleton_arm_joint_R",
    "forearm_r": "Skeleton_arm_joint_R__2_",
    "hand_r": "Skeleton_arm_joint_R__3_",
}


@dataclass(frozen=True)
class Entry:
    file: str
    bones: dict[str, str]
    action: str | None = None
    frames: tuple[float, float] | None = None
    period: float | None = None  # frames in one cycle, where the range holds more than one
    stature: float | None = None  # scene units, where the mesh is outside the range that is taken as metres
    armature: str | None = None  # where the file has several


FILES = {
    Path(entry.file).stem: entry
    for entry in (
        Entry("quaternius_mannequin.glb", QUATERNIUS, "Walk_Loop", (0, 32)),
        Entry("cmu_02_01_walk.bvh", CMU, "cmu_02_01_walk", (1, 343), period=132),
        Entry("cmu_08_02_fast_walk.fbx", CMU, "08_02|08_02|08_02", (2, 310), period=123),
        Entry("cmu_69_01_slow_walk.bvh", CMU, "cmu_69_01_slow_walk", (50, 118), period=35),
        Entry("humanik_walk_cycle.bvh", HUMANIK, "humanik_walk_cycle", (1, 132)),
        Entry("cesium_man.glb", CESIUM, "Anim_0", (1, 48)),
        Entry("mannequiny.glb", GODOT, "walk", (0.8, 24.8)),
        Entry("robot_expressive.glb", ROBOT, "Walking", (0, 23), stature=3.9),
        Entry("kaykit_knight.glb", KNIGHT, "Walking_A", (0, 25.6)),
        Entry("cryptovoxels.vrm", VRM),
        Entry("ik_rig_run.blend", UNREAL, "Run Anime", (1, 13)),
        Entry("cmu_09_11_run.fbx", CMU, "09_11|09_11|09_11", (2, 166), period=92),
        Entry("cmu_13_41_jump.bvh", CMU, "cmu_13_41_jump", (1, 370)),
        Entry("fox.glb", {}, "Walk", (0, 17)),
    )
}
LEG_ROLES = [part + side for side in ("_l", "_r") for part in ("thigh", "shin", "foot")]
GENERATED = ("mannequin", "rigify_ik", "rigify_fk")


@dataclass(frozen=True)
class Character:
    """A rig in the open scene, as its importer left it."""

    rig: Any
    bones: dict[str, str]  # role to name; "name>" stands for that bone's tail
    action: Any  # its cycle, which may not be the active action; None if it has no motion
    frames: tuple[float, float] | None
    fps: float  # the true rate of the action's frames
    period: float | None = None
    stature: float | None = None

    def play(self) -> None:
        """Make the cycle the active action."""
        data = self.rig.animation_data_create()
        data.action = self.action
        if bpy.app.version >= (4, 4):
            slots = [slot for slot in self.action.slots if slot.target_id_type == "OBJECT"]
            data.action_slot = next((slot for slot in slots if slot.name_display == self.rig.name), slots[0])


def add_folder(folder: Path) -> list[str]:
    """Add the files that the folder's index.json lists, and give their names. docs/benchmarks.md has its format."""
    names = []
    for row in json.loads((folder / "index.json").read_text(encoding="utf-8")):
        legs = row["legs"]
        if len(legs) == 3:
            legs = [name.format(S=WORDS[side], U=UPPER[side], l=LOWER[side]) for side in (0, 1) for name in legs]
        bones, frames = dict(zip(LEG_ROLES, legs, strict=True)), row["frames"] and tuple(row["frames"])
        names.append(Path(row["file"]).stem)
        file = str(folder.resolve() / row["file"])
        FILES[names[-1]] = Entry(file, bones, row["action"], frames, row.get("period"), armature=row.get("armature"))
    return names


def available(name: str) -> bool:
    return name in GENERATED or (FOLDER / FILES[Path(name).stem].file).exists()


def scene_fps() -> float:
    scene: Any = bpy.context.scene
    return float(scene.render.fps / scene.render.fps_base)


def set_fps(fps: float) -> None:
    scene: Any = bpy.context.scene
    scene.render.fps, scene.render.fps_base = round(fps), round(fps) / fps


def load(name: str, *, fresh: bool = True) -> Character:
    """Load into an empty file, or with `fresh=False` into the open one. The scene takes a motion file's own rate."""
    if fresh:
        bpy.ops.wm.read_factory_settings(use_empty=True)
    if name == "mannequin":
        from surefoot.mannequin import add_mannequin

        rig: Any = add_mannequin()
        action = rig.animation_data.action
        return Character(rig, MANNEQUIN, action, tuple(action.frame_range), scene_fps())
    if name in GENERATED:
        return Character(_rigify(fk=name == "rigify_fk"), RIGIFY, None, None, scene_fps())
    entry = FILES.get(name) or FILES[Path(name).stem]
    before = {each.name for each in bpy.data.objects}
    _import(FOLDER / entry.file)
    added = [each for each in bpy.data.objects if each.type == "ARMATURE" and each.name not in before]
    rig = next(each for each in added if entry.armature in (None, each.name))
    character = Character(rig, entry.bones, None, entry.frames, scene_fps(), entry.period, entry.stature)
    if entry.action is None:
        return character
    # Before 4.4 the glTF importer adds the object's name to each action's.
    action = bpy.data.actions.get(entry.action) or bpy.data.actions[f"{entry.action}_{rig.name}"]
    return replace(character, action=action)


def _import(path: Path) -> None:
    operators: Any = bpy.ops
    if path.suffix == ".bvh":
        operators.import_anim.bvh(filepath=str(path), update_scene_fps=True)
    elif path.suffix == ".fbx":
        operators.import_scene.fbx(filepath=str(path))
    elif path.suffix == ".blend":
        operators.wm.open_mainfile(filepath=str(path), use_scripts=False)
    else:
        operators.import_scene.gltf(filepath=str(path))


def _rigify(fk: bool) -> Any:
    operators: Any = bpy.ops
    operators.preferences.addon_enable(module="rigify")
    operators.object.armature_human_metarig_add()
    metarig: Any = bpy.context.object
    operators.pose.rigify_generate()
    rig = metarig.data.rigify_target_rig
    bpy.data.objects.remove(metarig)
    for side in UPPER:
        rig.pose.bones["thigh_parent." + side]["IK_FK"] = float(fk)
    rig.update_tag()
    return rig
