"""How the common rig families name their bones."""

PARTS = "root pelvis abdomen chest neck head shoulder upper_arm forearm hand thigh shin foot toe".split()
# A pattern for central bones, one for sided bones, the two sides, and the word for each of PARTS.
FAMILIES = {
    "mixamo": (
        "mixamorig:{}", "mixamorig:{side}{}", ("Left", "Right"),
        "Root Hips Spine Spine2 Neck Head Shoulder Arm ForeArm Hand UpLeg Leg Foot ToeBase",
    ),
    "humanik": (
        "Character1_{}", "Character1_{side}{}", ("Left", "Right"),
        "Reference Hips Spine Spine1 Neck Head Shoulder Arm ForeArm Hand UpLeg Leg Foot ToeBase",
    ),
    "rigify": (
        "DEF-{}", "DEF-{}.{side}", "LR",
        "root spine spine.001 spine.003 spine.004 spine.006 shoulder upper_arm forearm hand thigh shin foot toe",
    ),
    "unreal": (
        "{}", "{}_{side}", "lr",
        "root pelvis spine_01 spine_03 neck_01 head clavicle upperarm lowerarm hand thigh calf foot ball",
    ),
    "vrm": (
        "J_Bip_C_{}", "J_Bip_{side}_{}", "LR",
        "Root Hips Spine UpperChest Neck Head Shoulder UpperArm LowerArm Hand UpperLeg LowerLeg Foot ToeBase",
    ),
    "cmu": (
        "{}", "{side}{}", "lr",
        "world root lowerback thorax lowerneck head clavicle humerus radius wrist femur tibia foot toes",
    ),
    "biped": (
        "Bip01 {}", "Bip01 {side} {}", "LR",
        "Footsteps Pelvis Spine Spine2 Neck Head Clavicle UpperArm Forearm Hand Thigh Calf Foot Toe0",
    ),
    "daz": (
        "{}", "{side}{}", "lr",
        "Genesis hip abdomenLower chestUpper neckLower head Collar ShldrBend ForearmBend Hand ThighBend Shin Foot Toe",
    ),
    "character creator": (
        "CC_Base_{}", "CC_Base_{side}_{}", "LR",
        "BoneRoot Hip Waist Spine02 NeckTwist01 Head Clavicle Upperarm Forearm Hand Thigh Calf Foot ToeBase",
    ),
    "smpl": (
        "m_avg_{}", "m_avg_{side}_{}", "LR",
        "root Pelvis Spine1 Spine3 Neck Head Collar Shoulder Elbow Wrist Hip Knee Ankle Foot",
    ),
    "mmd": ("{}", "{side}{}", "左右", "全ての親 下半身 上半身 上半身2 首 頭 肩 腕 ひじ 手首 足 ひざ 足首 つま先"),
    "home-made": (
        'Bob\'s "{}"', 'Bob\'s "{}" [{side}]', ("left", "right"),
        "base bum belly ribs neck head collar arm elbow hand leg knee foot toes",
    ),
    "russian": (
        "{}", "{}.{side}", "ЛП",
        "корень таз живот грудь шея голова ключица плечо предплечье кисть бедро голень стопа носок",
    ),
}  # fmt: skip


def family_name(family, key, swap_sides=False):
    """The family's name for a mannequin bone such as `thigh.L`, or a helper of one such as `thigh twist.L`."""
    central, sided, sides, words = FAMILIES[family]
    stem, side = (key[:-2], "LR".index(key[-1])) if key[-2:] in (".L", ".R") else (key, None)
    part, *rest = stem.split()
    word = "_".join([dict(zip(PARTS, words.split(), strict=True)).get(part, part), *rest])
    return central.format(word) if side is None else sided.format(word, side=sides[side ^ swap_sides])
