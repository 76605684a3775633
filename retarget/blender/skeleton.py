"""An armature and its motion as plain arrays, so that recognising and measuring need no Blender."""

from dataclasses import dataclass

from ...physics.maths import Array


@dataclass(frozen=True)
class Skeleton:
    """Matrices are bone to world, in scene units. Parents come before their children."""

    names: tuple[str, ...]
    parents: tuple[int, ...]  # -1 for a root
    rest: Array  # (bones, 4, 4)
    lengths: Array  # (bones,) head to tail in the world; only a hint, as importers invent tails
    deforms: Array  # (bones,) bool: the bone's Deform flag
    skin: Array  # (bones,) how much mesh follows the bone: summed vertex weights, bone-parented meshes included
    poses: Array  # (samples, bones, 4, 4) as Blender evaluates them; no samples if there is no action
