"""Walk seeded variants of the mannequin with no arguments but the length. Exits with 1 if too few walk."""

import argparse
import math
import sys
import traceback
from collections import Counter
from importlib import import_module
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from command import quiet, run

SHARE = 0.97  # of the variants must walk
UPRIGHT = 0.6  # of the hips' first height above the ankles: lower, and the character is not walking
LEAST_PACE = 0.7  # of the cycle's own speed: slower, and it is not the walk that was asked for


def _hips(rig: Any, roles: dict[str, str], frame: float) -> tuple[Any, float, float]:
    """Where the hips are, their height above the lower ankle, and the leg's length, as Blender evaluates them."""
    scene: Any = bpy.context.scene
    scene.frame_set(round(frame))
    legs = []
    for side in ("_l", "_r"):
        bones = [rig.pose.bones[roles[part + side]] for part in ("thigh", "shin", "foot") if part + side in roles]
        ends = [bone.head for bone in bones] + [bones[-1].tail] * (len(bones) < 3)
        legs.append([rig.matrix_world @ end for end in ends])
    joints = np.array(legs)
    hips = joints[:, 0].mean(axis=0)
    return hips, hips[2] - joints[:, -1, 2].min(), np.linalg.norm(np.diff(joints, axis=1), axis=2).sum() / 2


def attempt(variant: Any, rig: Any, seconds: float) -> tuple[str, str]:
    """The outcome, and what there is to say about it."""
    from surefoot import api

    try:
        result = api.walk(rig, seconds=seconds)
    except api.SurefootError as error:
        return "refused", str(error)
    except Exception:  # a fault of ours; the other variants should still run
        return "crashed", traceback.format_exc(limit=-2)
    if result.fell:
        return "fell", " ".join(result.warnings)
    first, last = result.action.frame_range
    # The middle third, since a take starts and ends standing.
    poses = [_hips(rig, variant.roles, frame) for frame in np.linspace(first, last, 4)]
    (_, height, leg), (start, _, _), (end, _, _), (_, last_height, _) = poses
    pace = np.linalg.norm((end - start)[:2]) / leg / (seconds / 3) / (variant.speed / variant.proportions.leg)
    walked = last_height > UPRIGHT * height and pace > LEAST_PACE
    return "walked" if walked else "stalled", f"at {pace:.0%} of the cycle's speed"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=100, help="how many variants")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--seeds", type=int, nargs="+", help="these seeds only")
    parser.add_argument("--seconds", type=float, default=15, help="the length of each take")
    parser.add_argument("--handmade", action="store_true", help="with simple skeletons and hand-made IK")
    given = parser.parse_args()
    # The generator belongs to the tests.
    sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
    load_variant = import_module("variant_rigs").load_variant

    outcomes: Counter[str] = Counter()
    for seed in given.seeds or range(given.first, given.first + given.count):
        with quiet():
            variant, rig = load_variant(seed, handmade=given.handmade)
            outcome, remark = attempt(variant, rig, given.seconds)
        outcomes[outcome] += 1
        print(f"{seed:4} {outcome:8} {variant.traits['build']}, {variant.traits['gait']}: {remark}", flush=True)
        if outcome != "walked":
            print(f"{'':14}{variant.describe()}", flush=True)
    needed = math.ceil(SHARE * outcomes.total())
    print(f"\n{', '.join(f'{count} {name}' for name, count in outcomes.most_common())}; {needed} must walk")
    return int(outcomes["walked"] < needed or outcomes["crashed"] > 0)


if __name__ == "__main__":
    run(main)
