"""The columns of a study's files. Names, codes and units are those of the human data of Lee et al. (2015)."""

CROUCHES = (0, 20, 30, 60)  # degrees, by the code in the column `crouch`
FROM_THE_LEFT = 1

SUBJECT = ""  # the human file gives its first column no name
DETOUR, STEP = "maximal_detour_distance", "maximal_detour_step"
PUSH, TIMING, SPEED, STRIDE = "push_force_normalized", "push_mid", "actual_speed", "actual_stride"

# In each file the last column is never blank, so a row that was cut short shows.
TRIALS = (
    SUBJECT, "trial", "weight", "height", "BMI", "left_leg_length", "right_leg_length",
    "crouch", "stride", "speed", "push_timing", "push_direction",
    STRIDE, SPEED, DETOUR, PUSH, STEP, "detour_first_step",
    "push_start", TIMING, "push_end", "push_duration",
    "push_force_not_normalized", "push_force_norm_height", "push_force_norm_leglength",
    "asked_stride", "asked_speed", "note", "fell",
)  # fmt: skip
ENERGY = (
    SUBJECT, "walk", "crouch", "asked_stride", "asked_speed", STRIDE, SPEED, "cost", "cost_error", "strides", "fell",
)  # fmt: skip
