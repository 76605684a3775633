"""Give a plain rig the IK that people make by hand.

`add_ik(rig, roles, kind)` works on any armature with thighs, shins and feet. `KINDS` lists the kinds. The rig's action
gets keys on the new controls, so that it plays much as before.
"""

from functools import partial

import bpy
import numpy as np
from mathutils import Matrix, Vector

from surefoot.retarget.blender import actions


class Limb:
    """An arm or a leg that is being rigged. Places are in the armature's space, at rest."""

    def __init__(self, rig, roles, side, arm, follows):
        self.rig, self.side, self.follows = rig, side, follows
        parts = ("upper_arm", "forearm", "hand", "") if arm else ("thigh", "shin", "foot", "toe")
        self.upper, self.lower, self.end, self.toe = (roles.get(f"{part}_{side}") for part in parts)
        self.pelvis, head = roles["pelvis"], lambda role: self.head(roles[role])
        self.top = [self.pelvis, *(bone.name for bone in rig.data.bones[self.pelvis].parent_recursive)][-1]
        self.top = None if self.top == self.pelvis else self.top
        self.up = (head("thigh_l") + head("thigh_r") - head("foot_l") - head("foot_r")) / 2
        self.ahead = (head("thigh_l") - head("thigh_r")).cross(self.up).normalized() * self.up.length
        self.bend, self.label = self.ahead * (-1 if arm else 1), f"{parts[2]}.{side}"

    def head(self, name):
        return self.rig.data.bones[name].head_local.copy()

    def edit(self, change):
        bpy.context.view_layer.objects.active = self.rig
        bpy.ops.object.mode_set(mode="EDIT")
        change(self.rig.data.edit_bones)
        bpy.ops.object.mode_set(mode="OBJECT")

    def bone(self, name, head, along=None, parent=None, follows=None, like=None, connected=False):
        """A new bone that points `along`, or is turned `like` a matrix. In the action it `follows` a bone."""
        name = f"{name} {self.label}"

        def add(bones):
            bone = bones.new(name)
            bone.head, bone.tail, bone.use_deform = head, head + (along or self.up / 8), False
            if like is not None:
                bone.matrix = Matrix.Translation(head) @ like.to_3x3().to_4x4()
            bone.parent, bone.use_connect = bones.get(parent or ""), connected

        self.edit(add)
        if follows:
            self.follows[name] = follows
        return name

    def target(self, parent=None, **turned):
        return self.bone("target", self.head(self.end), parent=parent, follows=self.end, **turned)

    def empty(self, name, place, follows, parent=None):
        empty = bpy.data.objects.new(f"{name} {self.label}", None)
        bpy.context.collection.objects.link(empty)
        empty.parent, empty.rotation_mode = parent, "QUATERNION"
        empty.matrix_world = self.rig.matrix_world @ place
        self.follows[empty] = follows
        return empty

    def constrain(self, owner, kind, target=None, **settings):
        constraint = self.rig.pose.bones[owner].constraints.new(kind)
        if target:
            self.aim(constraint, "", target)
        for name, value in settings.items():
            setattr(constraint, name, value)
        return constraint

    def aim(self, constraint, kind, target):
        setattr(constraint, f"{kind}target", self.rig if isinstance(target, str) else target)
        if isinstance(target, str):
            setattr(constraint, f"{kind}subtarget", target)

    def between(self, last):
        """The bones from `last` up to the top of the limb."""
        names = [last, *(bone.name for bone in self.rig.data.bones[last].parent_recursive)]
        return names[: names.index(self.upper) + 1]

    @property
    def tip(self):
        """The shin, or the last of its twist bones."""
        above = [bone.name for bone in self.rig.data.bones[self.end].parent_recursive]
        return above[0] if self.lower in above else self.lower

    @property
    def rest(self):
        return self.rig.data.bones[self.end].matrix_local.copy()

    def ik(self, owner, target, pole=True, parent=None, **settings):
        """`pole` may also be an object. The pole angle is the one that leaves the rest pose alone."""
        last = owner if settings.get("use_tail", True) else self.rig.data.bones[owner].parent.name
        count = settings.pop("chain_count") if "chain_count" in settings else len(self.between(last))
        ik = self.constrain(owner, "IK", target, chain_count=count, **settings)
        if pole:
            place = self.head(self.lower) + self.bend * 0.6
            pole = self.bone("pole", place, parent=parent, follows=self.upper) if pole is True else pole
            ik = self.rig.pose.bones[owner].constraints[-1]
            self.aim(ik, "pole_", pole)
            root = self.rig.data.bones[self.upper]
            line = (self.rig.data.bones[last].tail_local - root.head_local).normalized()
            normal = root.matrix_local.to_3x3().inverted() @ line.cross(place - root.head_local)
            side = Vector((normal.z, 0, -normal.x))
            side *= np.sign(side.dot(root.matrix_local.to_3x3().inverted() @ self.bend))
            ik.pole_angle = np.arctan2(side.z, side.x)

    def join(self):
        """IK reaches with a bone's tail, which importers put anywhere."""
        tip, end = self.tip, self.head(self.end)
        if (self.rig.data.bones[tip].tail_local - end).length > 1e-3 * self.up.length:
            return self.bone("reach", self.head(tip), end - self.head(tip), parent=tip)
        return tip


def plain(limb, pole=True, parent="top", **settings):
    """The foot keeps its own keys, and the target points down."""
    parent = getattr(limb, parent or "", None)
    limb.ik(limb.join(), limb.target(parent, along=-limb.up / 6), pole, parent, **settings)


def copied(limb, pole=True):
    """The foot copies the target's rotation, and the pole hangs from the target."""
    target = limb.target(limb.top, like=limb.rest)
    limb.ik(limb.join(), target, pole, target)
    limb.constrain(limb.end, "COPY_ROTATION", target)


def inverted(limb, space="LOCAL_WITH_PARENT"):
    """The tutorials' leg: the target points back, and the foot copies it with two axes inverted."""
    target = limb.target(like=limb.rest @ Matrix.Rotation(np.pi, 4, "X"))
    limb.ik(limb.join(), target)
    limb.rig.data.bones[limb.end].use_inherit_rotation = False
    limb.constrain(
        limb.end, "COPY_ROTATION", target, owner_space=space, target_space=space, invert_y=True, invert_z=True
    )


def mapped(limb):
    """A Transformation constraint turns the foot by half of what its target turns."""
    target = limb.target(limb.top, like=limb.rest)
    limb.ik(limb.join(), target)
    ranges = {
        f"{end}_{bound}_{axis}_rot": sign * size
        for end, size in (("from", 3.0), ("to", 1.5))
        for bound, sign in (("min", -1), ("max", 1))
        for axis in "xyz"
    }
    spaces = {"owner_space": "LOCAL", "target_space": "LOCAL", "mix_mode_rot": "REPLACE"}
    limb.constrain(limb.end, "TRANSFORM", target, map_from="ROTATION", map_to="ROTATION", **spaces, **ranges)


def loose_foot(limb, own_target=True):
    """The foot is the target itself, or hangs from it."""
    tip, end = limb.join(), limb.end
    target = end if own_target else limb.target(limb.top, along=-limb.ahead / 6)
    parent = limb.top if own_target else target

    def loosen(bones):
        bones[end].use_connect, bones[end].parent = False, bones.get(parent or "")

    limb.edit(loosen)
    limb.follows[end] = end
    limb.ik(tip, target)
    if not own_target:
        limb.constrain(end, "COPY_LOCATION", tip, head_tail=1.0)


def on_foot(limb, use_tail):
    """The constraint is on the foot. With its tail, the chain has three bones, as a digitigrade leg's does."""
    place = limb.rig.data.bones[limb.end if use_tail else limb.tip].tail_local.copy()
    limb.ik(limb.end, limb.bone("target", place, follows=limb.end), use_tail=use_tail)


def helper(limb):
    """The constraint is on a heel bone that deforms nothing."""
    heel = limb.bone("heel", limb.head(limb.end), -limb.ahead / 10, limb.tip)
    limb.ik(heel, limb.bone("target", limb.head(limb.end) - limb.ahead / 10, follows=limb.tip))


def reverse_foot(limb):
    """Pivots at the heel, the toes' tip and the ball, which the foot and the toes track."""
    bones = limb.rig.data.bones
    ankle, ball = limb.head(limb.end), bones[limb.end].tail_local.copy()
    tip = bones[limb.toe].tail_local.copy() if limb.toe else ball + limb.ahead / 12
    main = limb.bone("main", ankle - limb.up / 12, limb.ahead / 4, limb.top, limb.end)
    heel = limb.bone("heel", ankle - limb.up / 12 - limb.ahead / 14, parent=main)
    toes = limb.bone("tip", tip, ball - tip, heel)
    roll = limb.bone("ball", ball, ankle - ball, toes, connected=True)
    target = limb.bone("target", ankle, parent=roll, like=limb.rest)
    limb.ik(limb.join(), target, parent=main)
    limb.constrain(limb.end, "COPY_ROTATION", target)
    limb.constrain(limb.end, "DAMPED_TRACK", roll)
    if limb.toe:
        limb.constrain(limb.toe, "DAMPED_TRACK", toes)
    for name in (heel, roll):
        limits = {"use_limit_x": True, "min_x": -1, "max_x": 1, "use_limit_y": True, "use_limit_z": True}
        limb.constrain(name, "LIMIT_ROTATION", owner_space="LOCAL", **limits)


def stretchy(limb):
    copied(limb)
    for name in limb.between(limb.tip):
        limb.rig.pose.bones[name].ik_stretch = 0.1


def hinged(limb, pole=True):
    """The solver may turn the knee about one axis only, and the target stays over a floor."""
    copied(limb, pole)
    shin = limb.rig.pose.bones[limb.lower]
    axis = np.abs(shin.bone.matrix_local.to_3x3().inverted() @ limb.up.cross(limb.ahead)).argmax()
    shin.lock_ik_x, shin.lock_ik_y, shin.lock_ik_z = (each != int(axis) for each in range(3))
    floor = limb.bone("floor", limb.head(limb.end) - limb.up / 20, like=Matrix())
    limb.constrain(f"target {limb.label}", "FLOOR", floor)


def knee_target(limb):
    """In place of a pole, the thigh has an IK of its own."""
    copied(limb, pole=False)
    thigh = limb.rig.data.bones[limb.upper]
    knee = limb.bone("knee", thigh.head_local.lerp(thigh.tail_local, 1.5), parent=limb.pelvis, follows=limb.upper)
    limb.constrain(limb.upper, "IK", knee, chain_count=1)


def adopted(limb):
    """The target has no parent, but a Child Of constraint."""
    plain(limb, parent=None)
    parent = limb.top or limb.pelvis
    inverse = (limb.rig.matrix_world @ limb.rig.data.bones[parent].matrix_local).inverted()
    limb.constrain(f"target {limb.label}", "CHILD_OF", parent, inverse_matrix=inverse, set_inverse_pending=False)


def empties(limb, parented=False):
    target = limb.empty("target", limb.rest, limb.end, limb.rig if parented else None)
    place = Matrix.Translation(limb.head(limb.lower) + limb.bend * 0.6)
    bpy.context.view_layer.update()
    limb.ik(limb.join(), target, limb.empty("pole", place, limb.upper, target if parented else None))
    limb.constrain(limb.end, "COPY_ROTATION", target)


def second_chain(limb, tracking=False):
    """As Auto-Rig Pro and the first Rigify: the body copies a hidden chain, and only the controls have shapes."""
    bones, own, hip = limb.rig.data.bones, (limb.upper, limb.lower), limb.rig.data.bones[limb.upper].parent.name
    joints = [limb.head(name) for name in (*own, limb.end)]
    rests = [bones[name].matrix_local.copy() for name in own]
    thigh = limb.bone("ik thigh", joints[0], joints[1] - joints[0], hip, limb.upper)
    shin = limb.bone("ik shin", joints[1], joints[2] - joints[1], thigh, limb.lower, connected=True)
    main = limb.target(limb.top, along=limb.ahead / 4)
    roll = limb.bone("roll", joints[2] + limb.ahead / 8 - limb.up / 14, -limb.ahead / 8, main)
    ankle = limb.bone("ankle", joints[2], parent=roll, like=limb.rest)
    for name, parent, joint, rest in zip(own, (thigh, shin), joints, rests, strict=False):
        limb.constrain(name, "COPY_TRANSFORMS", limb.bone(f"for {name}", joint, parent=parent, like=rest))
    if tracking:  # the thigh leaves its twist out
        constraints = limb.rig.pose.bones[own[0]].constraints
        constraints.remove(constraints[-1])
        limb.constrain(own[0], "DAMPED_TRACK", shin)
    limb.constrain(limb.end, "COPY_ROTATION", ankle)
    limb.upper, limb.lower = thigh, shin
    limb.ik(shin, ankle, parent=limb.top)
    limb.follows[f"pole {limb.label}"] = own[0]
    shape = bpy.data.objects.get("Shape") or bpy.data.objects.new("Shape", bpy.data.meshes.new("Shape"))
    for name in filter(None, (main, f"pole {limb.label}", limb.top)):
        limb.rig.pose.bones[name].custom_shape = shape


def hock(limb):
    """A digitigrade leg's usual rig: a hidden chain spans the leg, and carries the target of the thigh and the shin."""
    bones = limb.rig.data.bones
    hip, ankle, ball = limb.head(limb.upper), limb.head(limb.end), bones[limb.end].tail_local.copy()
    knee = (hip + ball) / 2 + limb.ahead / 5
    paw, parent = limb.bone("target", ball, parent=limb.top, follows=limb.end), bones[limb.upper].parent.name
    thigh = limb.bone("span 1", hip, knee - hip, parent)
    shin = limb.bone("span 2", knee, ball - knee, thigh, connected=True)
    limb.constrain(shin, "IK", paw, chain_count=2)
    limb.ik(limb.join(), limb.bone("hock", ankle, parent=shin, follows=limb.lower))
    limb.constrain(limb.end, "IK", paw, chain_count=1)


KINDS = {
    "plain": plain,
    "no pole": partial(plain, pole=False, parent=None),
    "under the pelvis": partial(plain, parent="pelvis"),
    "up to the root": partial(plain, pole=False, parent=None, chain_count=0),
    "copied": copied,
    "inverted": inverted,
    "inverted locally": partial(inverted, space="LOCAL"),
    "mapped": mapped,
    "foot is target": loose_foot,
    "foot under target": partial(loose_foot, own_target=False),
    "on the foot": partial(on_foot, use_tail=True),
    "no tail": partial(on_foot, use_tail=False),
    "helper": helper,
    "reverse foot": reverse_foot,
    "stretchy": stretchy,
    "hinged": hinged,
    "hinged, no pole": partial(hinged, pole=False),
    "knee target": knee_target,
    "child of": adopted,
    "empties": empties,
    "parented empties": partial(empties, parented=True),
    "hock": hock,
    "second chain": second_chain,
    "tracked chain": partial(second_chain, tracking=True),
}


def add_ik(rig, roles, kind, arms=None):
    """`roles` is the bone map, and `arms` a kind for them too. Gives the controls: names of bones, and objects."""
    scene, action, follows = bpy.context.scene, rig.animation_data and rig.animation_data.action, {}
    poses = {}
    for frame in np.arange(action.frame_range[0], action.frame_range[1] + 1e-3).tolist() if action else ():
        scene.frame_set(int(frame), subframe=frame % 1)
        poses[frame] = {bone.name: bone.matrix.copy() for bone in rig.pose.bones}
    rig.data.pose_position = "REST"
    for side in "lr":
        KINDS[kind](Limb(rig, roles, side, False, follows))
        if arms and f"hand_{side}" in roles:
            KINDS[arms](Limb(rig, roles, side, True, follows))
    bpy.context.view_layer.update()
    rests = {each: rig.matrix_world.inverted() @ each.matrix_world for each in follows if not isinstance(each, str)}
    rig.data.pose_position = "POSE"
    for frame, pose in poses.items():
        scene.frame_set(int(frame), subframe=frame % 1)
        for control, bone in follows.items():
            change = pose[bone] @ rig.data.bones[bone].matrix_local.inverted()
            if isinstance(control, str):
                control = rig.pose.bones[control]
                control.matrix = wanted = change @ control.bone.matrix_local
                if control.constraints:
                    bpy.context.view_layer.update()
                    control.matrix = wanted @ control.matrix.inverted() @ wanted
            else:
                control.matrix_world = rig.matrix_world @ change @ rests[control]
            mode = control.rotation_mode.lower()
            for channel in ("location", f"rotation_{'euler' if len(mode) == 3 else mode}"):
                control.keyframe_insert(channel, frame=frame)
            bpy.context.view_layer.update()
    scene.frame_set(scene.frame_start)
    return list(follows)


def add_drivers(rig, source):
    """As a retargeting add-on leaves a rig: each bone follows its namesake in another armature."""
    for bone in rig.pose.bones:
        for channel, size in (("rotation_quaternion", 4), ("location", 3)):
            for index in range(size):
                driver = bone.driver_add(channel, index).driver
                driver.type = "AVERAGE"
                read = driver.variables.new().targets[0]
                read.id, read.data_path = source, f"{actions.bone_path(bone.name)}.{channel}[{index}]"
