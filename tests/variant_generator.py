"""Seeded variants of the mannequin: the kinds of rig and cycle that strangers bring, with the right answers known.

Plain numbers; `variant_rigs.load_variant` puts one in a Blender scene.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation
from variant_names import FAMILIES, family_name

from surefoot.mannequin import Proportions, WalkStyle
from surefoot.mannequin.figure import SIDES, X, Y, Z, rest_pose, turn
from surefoot.mannequin.walk import FACE_MINUS_Y, walk_poses
from surefoot.retarget.blender.skeleton import Skeleton

# Factors on the mannequin's proportions.
BUILDS = {
    "adult": {},
    "child": {"stature": 0.65, "head": 1.5, "thigh": 0.9, "shin": 0.9},
    "big head": {"head": 2.6, "thigh": 0.75, "shin": 0.75, "neck": 0.6},
    "short legs": {"thigh": 0.6, "shin": 0.55, "girth": 1.1},
    "long legs": {"thigh": 1.3, "shin": 1.4, "girth": 0.85},
    "wide hips": {"hip_width": 1.9, "shoulder_width": 1.35, "girth": 1.4},
    "brute": {
        "shoulder_width": 1.6,
        "upper_arm": 1.3,
        "forearm": 1.4,
        "girth": 1.35,
        "hip_width": 1.3,
        "stature": 1.25,
    },
}
# Factors on the walk's style. The first four are spoilt after they are posed.
GAITS = {
    "natural": {},
    "sliding": {},
    "sinking": {},
    "bouncy": {},
    "stiff": {"swing_knee": 0.6, "heel_strike": 0.3, "arm_swing": 0.2, "pelvis_turn": 0.0, "sway": 0.0, "stride": 0.8},
    "slow": {"period": 1.45, "stride": 0.7},
    "fast": {"period": 0.82, "stride": 1.1, "arm_swing": 1.6},
    "swagger": {"pelvis_turn": 2.0, "pelvis_list": 2.0, "chest_turn": 3.0, "track": 1.5, "toe_out": 3.0},
}
CHOICES = {
    "rest": ("A", "T", "arms down", "splayed", "mid-stride"),
    "axes": ("along", "along", "rolled", "anywhere"),
    "twists": (None, None, "in line", "leaves"),
    "travel": (None, None, None, "pelvis", "root", "object"),
    "keys": ("one cycle", "one cycle", "no repeat", "several", "few"),
    "fps": (24, 25, 29.97, 30, 60, 120),
    "rotations": ("QUATERNION", "QUATERNION", "XYZ", "mixed"),
    "object": ("plain", "plain", "centimetres", "Y up", "giant", "parented"),
    "names": (*FAMILIES, "meaningless", "meaningless", "meaningless", "meaningless"),
}
CHANCES = {
    "mesh": 0.7, "swapped sides": 0.1, "hip helpers": 0.25, "long spine": 0.4, "end bones": 0.25, "dangles": 0.25,
    "controls": 0.25, "all deform": 0.5, "detached feet": 0.15, "no root": 0.3, "no toes": 0.2, "no fingers": 0.5,
    "no hands": 0.1, "no collars": 0.2, "no neck": 0.15, "no head": 0.07,
}  # fmt: skip
# Drawn only for a hand-made variant. IK is added in Blender, to a rig that has feet.
SIMPLE = {
    "no feet": ("foot", "toe", "shin twist"),
    "no knees": ("shin", "foot", "toe", "thigh twist"),
    "one trunk bone": ("abdomen", "chest"),
    "thighs from one point": (),
}
HANDMADE = {"skeleton": (None, None, *SIMPLE), "ik": (False, True)}
PLAIN = {"axes": "along", "detached feet": False, "controls": False, "twists": None, "object": "plain"}
FEW_KEYS = 8  # in a cycle


@dataclass
class Node:
    """A bone, in metres, in the space of a character who faces -Y."""

    parent: str | None
    rest: np.ndarray  # (4, 4)
    poses: np.ndarray  # (keys, 4, 4)
    length: float
    role: str | None = None
    deform: bool = True


@dataclass(frozen=True)
class Variant:
    seed: int
    traits: dict
    proportions: Proportions
    nodes: dict  # by key, parents first. A mannequin bone's key is its name
    names: dict  # by key
    skin: dict  # for each of the mannequin's bones: its rest matrix, and the key of the bone that now carries its mesh
    frames: np.ndarray  # of the keys
    speed: float  # m/s
    heading: float  # rad: the object's turn about Z

    @property
    def roles(self):
        return {node.role: self.names[key] for key, node in self.nodes.items() if node.role}

    def describe(self):
        return ", ".join(key if value is True else f"{key}: {value}" for key, value in self.traits.items() if value)

    def skeleton(self, world=None):
        """What reading the rig would give, near enough, with no Blender."""
        world, keys, nodes = np.eye(4) if world is None else world, list(self.nodes), self.nodes.values()
        skinned = {key for name, (_, key) in self.skin.items() if name != "root"} if self.traits["mesh"] else ()
        return Skeleton(
            tuple(self.names[key] for key in keys),
            tuple(keys.index(node.parent) if node.parent else -1 for node in nodes),
            world @ np.array([node.rest for node in nodes]),
            np.array([node.length for node in nodes]) * np.linalg.norm(world[:3, 0]),
            np.array([node.deform or self.traits["all deform"] for node in nodes]),
            np.array([100.0 * (key in skinned) for key in keys]),
            world @ np.stack([node.poses for node in nodes], axis=1),
        )


def make_variant(seed, body_seed=None, handmade=False, **fixed):
    """`fixed` overrides traits. Fitting a walk to a body is the slow part, so tests may share a `body_seed`."""
    rng, body_rng = (
        np.random.default_rng([seed, 0]),
        np.random.default_rng([seed if body_seed is None else body_seed, 1]),
    )
    traits = {"build": _pick(body_rng, ["adult"] * 3 + list(BUILDS)), "gait": _pick(body_rng, ["natural", *GAITS])}
    traits |= {name: _pick(rng, options) for name, options in CHOICES.items()}
    traits |= {name: bool(rng.random() < chance) for name, chance in CHANCES.items()}
    if handmade:
        traits |= {name: _pick(rng, options) for name, options in HANDMADE.items()} | PLAIN
    traits |= {name.replace("_", " "): value for name, value in fixed.items()}
    proportions = _varied(Proportions(), BUILDS[traits["build"]], body_rng, 0.06)
    if traits.get("skeleton") == "thighs from one point":
        track, proportions = 0.8 * proportions.hip_width / 1e-4, replace(proportions, hip_width=1e-4)
    style = _varied(WalkStyle(), GAITS[traits["gait"]], body_rng, 0.04)
    style = replace(style, period=style.period * np.sqrt(proportions.leg / Proportions().leg))
    if traits.get("skeleton") == "thighs from one point":
        style = replace(style, track=track)

    length = round(style.period * traits["fps"])
    frames = np.arange({"no repeat": length, "several": int(2.6 * length)}.get(traits["keys"], length + 1), dtype=float)
    if traits["keys"] == "few":
        frames = np.round(np.linspace(0, length, FEW_KEYS + 1))
    speed = style.stride * proportions.leg * traits["fps"] / length
    nodes = _mannequin(proportions, style, traits, frames / length, rng.random())
    if traits["travel"] in ("pelvis", "root"):
        for key, node in nodes.items():
            if key != "root" or traits["travel"] == "root":
                node.poses[:, 1, 3] -= speed * frames / traits["fps"]
    skin = {key: (node.rest.copy(), key) for key, node in nodes.items()}
    _add_helpers(nodes, traits, proportions.leg)
    _remove_bones(nodes, traits, skin)
    _turn_axes(nodes, traits["axes"], rng)
    nodes = _parents_first(nodes, rng)
    names = {
        key: f"Bone.{number:03}"
        if traits["names"] == "meaningless"
        else family_name(traits["names"], key, traits["swapped sides"])
        for key, number in zip(nodes, rng.permutation(len(nodes)), strict=True)
    }
    return Variant(seed, traits, proportions, nodes, names, skin, frames + 1, speed, rng.uniform(-np.pi, np.pi))


def _pick(rng, options):
    return options[rng.integers(len(options))]


def _varied(base, factors, rng, spread):
    fields = [name for name in base.__dataclass_fields__ if name != "duty"]
    return replace(base, **{n: getattr(base, n) * factors.get(n, 1) * np.exp(rng.normal(0, spread)) for n in fields})


def _mannequin(proportions, style, traits, cycles, start):
    phase = cycles + start
    if traits["gait"] == "sliding":  # the planted foot speeds up and slows down by half
        phase = phase + 0.5 * np.sin(4 * np.pi * phase) / (4 * np.pi)
    poses = walk_poses(proportions, style, phase)
    bounce = -np.cos(4 * np.pi * (phase - 0.05))
    lift = {"sinking": -0.03 - 0.015 * bounce, "bouncy": 0.03 * bounce}.get(traits["gait"], 0 * phase)
    poses = replace(poses, root=poses.root + np.outer(lift * proportions.leg, Z))

    spread = {"A": 45, "arms down": 8}.get(traits["rest"], 90)
    rest = rest_pose(replace(proportions, arm_spread=np.radians(spread)))
    if traits["rest"] == "splayed":
        legs = {"thigh.L": turn(X, np.radians([20])), "thigh.R": turn(X, np.radians([-20]))}
        rest = replace(rest, rotations=rest.rotations | legs)
    if traits["rest"] == "mid-stride":
        rest = walk_poses(proportions, style, np.array([0.08]))
    rest, poses = rest.matrices(proportions), poses.matrices(proportions)
    return {
        key: Node(
            bone.parent,
            FACE_MINUS_Y @ rest[key][0],
            FACE_MINUS_Y @ poses[key],
            float(np.linalg.norm(bone.tail - bone.head)),
            bone.role,
            deform=key != "root",
        )
        for key, bone in proportions.bones.items()
    }


def _riding(nodes, on, along=0.0, offset=(0, 0, 0), **fields):
    """A new bone fixed to another: `along` its length, plus an offset in the character's axes at rest."""
    carrier, shift = nodes[on], np.eye(4)
    shift[:3, 3] = along * carrier.length * Y + carrier.rest[:3, :3].T @ np.array(offset)
    return replace(Node(on, carrier.rest @ shift, carrier.poses @ shift, carrier.length / 2), **fields)


def _add_helpers(nodes, traits, leg):
    if traits["long spine"]:
        nodes["abdomen 5"] = _riding(nodes, "abdomen", 0.55)
        nodes["chest"].parent = "abdomen 5"
    if traits["end bones"]:
        nodes["head end"] = _riding(nodes, "head", 1)
    if traits["dangles"]:
        _add_chain(nodes, "tail", "", "pelvis", (0, 0.1 * leg, 0), (0, 0.15 * leg, -0.1 * leg), 5)
    if traits["controls"]:
        nodes["master"] = _riding(nodes, "root", parent=None, deform=False)
    for side, out in zip(SIDES, (leg, -leg), strict=True):
        if traits["twists"]:
            for bone, child in ("thigh", "shin"), ("shin", "foot"), ("upper_arm", "forearm"), ("forearm", "hand"):
                nodes[f"{bone} twist{side}"] = _riding(nodes, bone + side, 0.5)
                if traits["twists"] == "in line":
                    nodes[child + side].parent = f"{bone} twist{side}"
        if traits["hip helpers"]:
            nodes["buttock" + side] = _riding(nodes, "pelvis")
            nodes["thigh" + side].parent = "buttock" + side
        if traits["end bones"]:
            nodes["toe end" + side] = _riding(nodes, "toe" + side, 1)
        if traits["dangles"]:
            _add_chain(nodes, "skirt", side, "pelvis", (0.17 * out, 0, 0.05 * leg), (0.03 * out, 0, -0.2 * leg), 4)
            _add_chain(nodes, "hair", side, "head", (0.1 * out, 0.05 * leg, 0.15 * leg), (0.02 * out, 0, -0.2 * leg), 4)
        if traits["controls"]:
            nodes["foot IK" + side] = _riding(nodes, "foot" + side, parent="master", deform=False)
            nodes["toe IK" + side] = _riding(nodes, "toe" + side, parent="foot IK" + side, deform=False)
            nodes["hand IK" + side] = _riding(nodes, "hand" + side, parent=None, deform=False)
            nodes["shin pole" + side] = _riding(
                nodes, "master", offset=(0.1 * out, -0.6 * leg, 0.6 * leg), deform=False
            )
        if traits["detached feet"]:
            nodes["foot" + side].parent = "root"


def _add_chain(nodes, name, side, parent, start, step, count):
    for index in range(count):
        key = f"{name} {index}{side}"
        nodes[key] = _riding(nodes, parent, offset=step if index else start, length=float(np.linalg.norm(step)))
        parent = key


def _remove_bones(nodes, traits, skin):
    fingers = ("thumb", "index", "middle", "ring", "little")
    prefixes = {
        "no toes": ("toe",), "no fingers": fingers, "no hands": ("hand", "forearm twist", *fingers),
        "no collars": ("shoulder",), "no neck": ("neck",), "no head": ("head", "neck", "hair"), "no root": ("root",),
    }  # fmt: skip
    gone = tuple(prefix for trait, group in prefixes.items() if traits[trait] for prefix in group)
    gone += SIMPLE.get(traits.get("skeleton"), ())
    for key in [key for key in nodes if key.startswith(gone)]:
        node = nodes.pop(key)
        heir = node.parent
        if traits.get("skeleton") == "no knees" and key.startswith("shin."):
            nodes[heir].length += node.length
        for node in nodes.values():
            node.parent = heir if node.parent == key else node.parent
        skin |= {name: (rest, heir) for name, (rest, carrier) in skin.items() if carrier == key}


def _turn_axes(nodes, axes, rng):
    for node in nodes.values() if axes != "along" else ():
        spin = np.eye(4)
        spin[:3, :3] = (
            turn(Y, rng.uniform(-np.pi, np.pi)) if axes == "rolled" else Rotation.random(None, rng).as_matrix()
        )
        node.rest, node.poses = node.rest @ spin, node.poses @ spin
        node.length *= 1 if axes == "rolled" else rng.uniform(0.05, 1.5)


def _parents_first(nodes, rng):
    """Siblings come in any order, so that nothing can lean on left coming first."""
    order = [None]
    for parent in order:
        order += rng.permutation([key for key, node in nodes.items() if node.parent == parent]).tolist()
    return {key: nodes[key] for key in order[1:]}
