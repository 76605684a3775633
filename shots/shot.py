"""`api.shot`."""

import pickle
from collections.abc import Mapping, Sequence
from typing import Any

from .. import arguments as check
from ..physics.navigation.course import place_on
from ..physics.scenarios.director import ShotRequest
from ..retarget.bake.root_motion import MODES
from ..retarget.blender.clock import first_frame
from ..retarget.blender.provenance import Origin
from ..retarget.measure.choice import choose_cycle
from ..retarget.measure.walks import BUILT_INS, suggesting_walks
from ..runtime.background import drained
from ..runtime.progress import Steps
from .beat_reader import BeatReader, titles_of
from .characters import read_walking_steps
from .conditions import Push, read_conditions
from .gaits import CycleEdits, heading_of_stand, read_gait
from .gravity import under_gravity
from .leaps import Jump
from .length import PATIENCE, SPARE, Length
from .manners import read_manners, time_down
from .places import WATCHED, Way, namer
from .prepared import Prepared, stepped
from .result import duration, longest_take, takes_start_frame
from .scenery import grounds_of, read_ground


@takes_start_frame
def prepare_shot_steps(
    rig: Any,
    *,
    beats: Sequence[Any] = (),
    cycle: Any = None,
    run_cycle: Any = None,
    idle: Any = None,
    frames: tuple[float, float] | None = None,
    source: Any = None,
    source_fps: float | None = None,
    seconds: float | None = None,
    obstacles: Sequence[Any] = (),
    ground: Any = None,
    pushes: Sequence[Push] = (),
    colliders: Sequence[Any] = (),
    strength: Any = None,
    limbs: Mapping[str, Any] | None = None,
    start_frame: int | None = None,
    reaction: float = 0.0,
    assist: float = 0.0,
    rehearse: bool = False,
    get_up: bool = False,
    get_up_delay: float = 0.2,
    get_up_clip: Any = None,
    theatrics: float = 0.5,
    look_at: Any = None,
    upper_body: Any = None,
    preset: Any = None,
    friction: float = 0.9,
    gravity: float | None = None,
    stature: float | None = None,
    root_motion: str = "AUTO",
    bones: Mapping[str, str] | None = None,
    source_bones: Mapping[str, str] | None = None,
) -> Steps[Prepared]:
    """Check the arguments of `shot`, and read the scene, which is left as found."""
    check.require_editable(rig)
    titled, span, rehearse = titles_of(beats), duration(seconds), check.flag("rehearse", rehearse)
    if source is not None and not (isinstance(source, str) and source in BUILT_INS):
        check.require_armature(source, "source")
    rate, root_motion = (
        check.optional("source_fps", source_fps, 1, 2000),
        check.choice("root_motion", root_motion, MODES),
    )
    asked = Origin(check.action("cycle", cycle), check.frame_pair("frames", frames), source, rate)
    bones, source_bones = check.bone_choices("bones", bones), check.bone_choices("source_bones", source_bones)
    shared = {"run_cycle": check.action("run_cycle", run_cycle), "source_bones": source_bones}
    shared["obstacles"] = check.several("obstacles", obstacles, check.MOST_OBSTACLES)
    for each in shared["obstacles"]:
        check.scene_object("obstacles", each)
    origin, chosen = yield from choose_cycle(rig, asked, bones, source_bones)
    with suggesting_walks(rig, origin):
        stature = check.optional("stature", stature, 0.1, 20, "metres")
        character = yield from read_walking_steps(rig, origin, stature=stature, bones=bones, source_bones=source_bones)
        body, felt = under_gravity(character.body, gravity)
        gait, running = yield from read_gait(character, body, CycleEdits(), False)
    watched, placement = span + WATCHED * (seconds is None), heading_of_stand(character, running)
    targets = [beat.target for _, beat in titled if isinstance(beat, Jump) and beat.target is not None]
    terrain, warnings = yield from read_ground(character, ground, targets, placement.position[2], watched)
    if terrain:
        placement = place_on(terrain, placement, body.leg, name=namer(character))
    reader, read = BeatReader(character, body, (gait, running), terrain, watched, shared), []
    for title, beat in titled:
        read.append((yield from reader.read(title, beat)))
    most = min(PATIENCE * reader.expected + SPARE + time_down(get_up, get_up_delay), longest_take())
    length = Length(reader.expected + 1, most, span) if seconds is None else Length(span, span)
    given = read_conditions(
        character, length.most, friction=friction, strength=strength, limbs=limbs, pushes=pushes,
        colliders=colliders, reaction=reaction, assist=assist, preset=preset,
    )  # fmt: skip
    character, conditions = yield from read_manners(
        reader.character, given.conditions, watched, get_up=get_up, get_up_delay=get_up_delay,
        get_up_clip=get_up_clip, theatrics=theatrics, look_at=look_at, idle=idle, upper_body=upper_body,
    )  # fmt: skip
    # As a worker would get them: an array's layout in memory can change the last bit of a product.
    body, gait, read = pickle.loads(pickle.dumps((body, gait, read)))
    request = ShotRequest(
        **vars(conditions),
        seconds=length.most,
        least=0.0 if seconds is None else span,
        after_fall=0.0 if seconds is None else span,
        placement=placement,
        ground=terrain,
        rehearse=rehearse,
        beats=tuple(read),
        name=namer(character),
    )
    told = [*chosen, *felt, *(() if running else gait.warnings), *warnings, *reader.warnings, *given.warnings]
    figures = {"floor": placement.position[2] / character.measured.scale}
    return Prepared(
        character, (body, gait, request), Way(placement), length, "NONE", root_motion, told, figures, given.props,
        grounds_of(ground), first_frame(), "Surefoot Shot", targets,
    )  # fmt: skip


shot_steps = stepped(
    prepare_shot_steps,
    "shot_steps",
    """Simulate a list of beats, one after another with no cut, and bake that to a new action. See docs/guide/shots.md.

    `shot` returns the result. `shot_steps` yields the fraction done on the way to it, and changes the scene only in
    its last step, so closing it cancels the bake.
    """,
)
shot = drained(shot_steps)
