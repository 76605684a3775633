"""The one humanoid topology that every simulated body has.

Each segment has a frame at its proximal joint. In the zero pose all frames are parallel: X forward, Y left, Z up.
The body then stands upright with straight legs, flat feet that point forward, and straight arms hanging down.
Knees and elbows are hinges about Y: a knee bends by a positive angle, an elbow by a negative one.
"""

GRAVITY = 9.81  # m/s²

NAMES = (
    "pelvis", "abdomen", "chest", "head",
    "upper_arm_l", "forearm_l", "upper_arm_r", "forearm_r",
    "thigh_l", "shin_l", "foot_l", "thigh_r", "shin_r", "foot_r",
)  # fmt: skip
COUNT = len(NAMES)
PARENTS = (-1, 0, 1, 2, 2, 4, 2, 6, 0, 8, 9, 0, 11, 12)

PELVIS, ABDOMEN, CHEST, HEAD = 0, 1, 2, 3
LEFT, RIGHT = 0, 1
# Each of these is indexed by side.
UPPER_ARM, FOREARM = (4, 6), (5, 7)
THIGH, SHIN, FOOT = (8, 11), (9, 12), (10, 13)
OUTWARD = (1.0, -1.0)  # the sign of Y on each side

HINGES = FOREARM + SHIN
MIRROR = (0, 1, 2, 3, 6, 7, 4, 5, 11, 12, 13, 8, 9, 10)
