"""The plain keywords of `api.walk` as Blender properties, for both a rig's settings and the operator."""

from typing import Any

from bpy.props import BoolProperty, EnumProperty, FloatProperty, FloatVectorProperty

CYCLES = ("cycle", "run_cycle", "source")  # the keywords that pick a cycle
LIFE = ("get_up", "get_up_delay", "theatrics", "get_up_clip", "look_at")
CLIPS = {
    "get_up_clip": ("Get-Up Clip", "An action that rises from lying down. Leave it empty for the built-in way"),
    "idle": ("Idle", "An action to play while the character stands. Leave it empty for the built-in one"),
    "upper_body": ("Upper Body", "An action for the arms, chest and head to play over the gait, such as a wave"),
}
LOOPS = [
    ("NONE", "Off", "Bake the whole walk", 0),
    ("IN_PLACE", "In Place", "Bake one steady cycle on the spot, whose ends meet", 1),
    ("ROOT_MOTION", "Root Motion", "Bake one steady cycle that travels, whose ends meet", 2),
]
ROOT_MOTIONS = [
    ("AUTO", "Automatic", "Choose from how the rig and its cycle are built", 0),
    ("ROOT", "Root Bone", "The root bone travels along the floor", 1),
    ("HIPS", "Hips", "The hips travel, and any root bone stays behind", 2),
    ("OBJECT", "Object", "The armature object travels", 3),
]


def life_properties(**shared: Any) -> dict[str, Any]:
    """The keywords that every scenario on foot has."""
    return {
        "get_up": BoolProperty(name="Get Up", description="After a fall, get up and carry on", **shared),
        "get_up_delay": FloatProperty(
            name="Stay Down", description="How long the character lies still before it gets up",
            default=0.2, soft_min=0, soft_max=10, unit="TIME_ABSOLUTE", **shared,
        ),
        "theatrics": FloatProperty(
            name="Theatrics", description="How much trunk, arms and head show a hit: 0 is stoic, and 1 is theatrical",
            default=0.5, soft_min=0, soft_max=1, subtype="FACTOR", **shared,
        ),
    }  # fmt: skip


def walk_properties(**shared: Any) -> dict[str, Any]:
    """The limits are soft, because Blender would silently clamp a value that the API refuses with a reason."""

    def number(name: str, description: str, default: float, low: float, high: float, **more: Any) -> Any:
        return FloatProperty(
            name=name, description=description, default=default, soft_min=low, soft_max=high, **more, **shared
        )

    def frames(name: str, description: str, default: tuple[float, float]) -> Any:
        limits: dict[str, Any] = {"soft_min": 0, "soft_max": 10_000, "step": 100, "precision": 1}
        return FloatVectorProperty(name=name, description=description, size=2, default=default, **limits, **shared)

    contact = "The frames of the cycle's action on which the {} foot lands, and on which it lifts"
    return {
        "frames": frames("Frames", "The first and last frame of the action to look for the cycle in", (1, 25)),
        "source_fps": number("Frame Rate", "Frames a second of the cycle, if not the scene's", 30, 12, 240),
        "seconds": number(
            "Length", "How long to walk, in place of the scene's frame range", 10, 1, 120, unit="TIME_ABSOLUTE"
        ),
        "friction": number("Grip", "Friction between feet and ground: 0.9 is a shoe, and 0.1 is ice", 0.9, 0, 1.5),
        "stature": number("Stature", "The character's real height in metres, whatever its size here", 1.75, 0.5, 3),
        "strength": number("Strength", "How hard the joints can push: 0 is a ragdoll, and 1 is a person", 1, 0, 5),
        "source_scale": number("Source Scale", "A factor from the source's travel to this rig's", 1, 0.01, 100),
        "left_contact": frames("Left Foot", contact.format("left"), (1, 15)),
        "right_contact": frames("Right Foot", contact.format("right"), (13, 3)),
        "fade_in": number("Fade In", "Frames of the cycle over which a landing foot settles into its plant", 2, 0, 10),
        "fade_out": number("Fade Out", "Frames of the cycle over which a lifting foot leaves its plant", 2, 0, 10),
        "speed_gain": number("Speed Gain", "A factor on the cycle's own speed", 1, 0.5, 1.5),
        "speed": number("Speed (m/s)", "How fast to walk or run. It can be keyframed, and 0 is a pause", 1.3, 0, 6),
        "facing": number("Facing (°)", "The way to face as it goes: 0 is -Y, and 90 is +X", 0, -180, 180, step=100),
        "stride": number("Stride", "A factor on the cycle's stride. It can be keyframed", 1, 0.5, 1.3),
        "crouch": number("Crouch (°)", "The least bend of the standing knee. It can be keyframed", 0, 0, 60, step=100),
        "turn_rate": number("Turning (°/s)", "The fastest that the character turns", 90, 20, 240, step=100),
        "reaction": number("Reaction", "How long a push goes unnoticed", 0, 0, 0.5, unit="TIME_ABSOLUTE"),
        "assist": number(
            "Assist", "An unseen hand that holds the character up. At 0 the physics is real", 0, 0, 1, subtype="FACTOR"
        ),
        "mid_stride": BoolProperty(
            name="Mid-Stride", description="Start and end in motion, not standing, to cut into a shot", **shared
        ),
        "rehearse": BoolProperty(
            name="Rehearse", description="Retry a push that would fell the character, to find a recovery", **shared
        ),
        "loop": EnumProperty(name="Loop", description="Bake a seamless cycle, for a game", items=LOOPS, **shared),
        "mirror": BoolProperty(name="Mirror", description="Swap the cycle's left and right", **shared),
        "root_motion": EnumProperty(
            name="Root Motion", description="What carries the character's travel", items=ROOT_MOTIONS, **shared
        ),
    }
