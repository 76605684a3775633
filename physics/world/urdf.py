"""The model as a URDF document: the only way to give Bullet exact inertias and ball-joint limits together."""

from collections.abc import Iterable

import numpy as np
from scipy.spatial.transform import Rotation

from ..body.body import Sole, flesh_of, wrists_of
from ..body.joints import Y_FIRST
from ..body.model import Model
from ..body.segments import COUNT, FOOT, FOREARM, HINGES, NAMES, PARENTS
from ..maths import Array, stable

_QUARTER_TURN = Rotation.from_euler("z", np.pi / 2)  # of the inertial frame, for the joints that swing about Y first
_STUD = 0.004  # m, the radius of the studs at a sole's corners
_PLATE = 0.02  # m, the thickness of the plate between them, which meets edges and bumps
_PLATE_RISE = 0.008  # m above the sole, so that on rolling ground only the corners touch
_PLATE_CLEAR = 0.1  # of the sole's length: a rise at which Bullet foresees no contact with a floor, and solves none
_STOP_IMPULSE = 1e4  # N·m·s that a joint's stop can give in one step: in effect, any

_FIST = 0.022  # statures, the radius of a hand
_WAIST = 0.9  # of the smaller of two balls of flesh: the radius of what joins them

_MASSLESS = '<inertial><mass value="0"/><inertia ixx="0" iyy="0" izz="0" ixy="0" ixz="0" iyz="0"/></inertial>'
FLOOR = f"""<robot name="floor"><link name="floor">
{_MASSLESS}
<collision><geometry><plane normal="0 0 1"/></geometry></collision>
</link></robot>"""


def urdf(model: Model, flat: bool, fists: bool = False) -> str:
    """With `flat`, the ground is a level floor, so the soles' plates are raised. `fists` are two last links."""
    parts = [_link(model, segment, flat) for segment in range(COUNT)]
    parts += [_joint(model, segment) for segment in range(1, COUNT)]
    flesh = flesh_of(model.body)
    parts += [_flesh(NAMES[segment], flesh[flesh[:, 0] == segment, 1:]) for segment in range(COUNT)]
    for arm, wrist in zip(FOREARM * fists, wrists_of(model.body), strict=False):
        hand = np.outer((1, 3), (0, 0, -_FIST * model.body.stature)) + wrist
        parts.append(_flesh(NAMES[arm], np.column_stack([hand, np.full(2, _FIST * model.body.stature)]), "hand"))
    # Bullet breaks long lines, wherever that falls.
    return "\n".join(['<robot name="character">', *parts, "</robot>"])


def _numbers(values: Iterable[float]) -> str:
    return " ".join(f"{value:.12g}" for value in values)


def _origin(position: Array, rotation: Rotation | None = None) -> str:
    angles = (0, 0, 0) if rotation is None else rotation.as_euler("xyz")
    return f'<origin xyz="{_numbers(position)}" rpy="{_numbers(angles)}"/>'


def _shape(geometry: str, position: Array, rotation: Rotation | None = None) -> str:
    return f"<collision>{_origin(position, rotation)}<geometry><{geometry}/></geometry></collision>"


def _capsule(ends: Array, radius: float) -> str:
    x, y, z = axis = ends[1] - ends[0]
    # Tipping Z about X and then Y never reaches the gimbal lock of URDF's angles, as a capsule has no front.
    roll, pitch = (
        stable.arctan2(-y, np.hypot(x, z)),
        np.clip((stable.arctan2(x, z) + np.pi / 2) % np.pi - np.pi / 2, -1.57, 1.57),
    )
    if stable.cos(pitch) * z + stable.sin(pitch) * x < 0:
        roll = -roll
    geometry = f'capsule radius="{radius:.12g}" length="{np.linalg.norm(axis):.12g}"'
    return _shape(geometry, ends.mean(axis=0), Rotation.from_euler("xyz", (roll, pitch, 0)))


def _sole(sole: Sole, size: float, flat: bool) -> str:
    # A mesh has no inside: a small sphere that lands hard would pass through and be caught underneath. A peg cannot.
    tips = sole.corners + (0, 0, _STUD * size)
    roots = tips + _PLATE * size * (np.sign(tips.mean(axis=0) - tips) * (1, 0.5, 0) + (0, 0, 1.5))
    studs = [_capsule(np.array(ends), _STUD * size) for ends in zip(tips, roots, strict=True)]
    inset = 4 * _STUD * size
    extents = (max(sole.ball - sole.heel - inset, inset), max(2 * sole.half_width - inset, inset), _PLATE * size)
    rise = max(_PLATE_RISE * size, _PLATE_CLEAR * (sole.ball - sole.heel) * flat)
    centre = sole.corners.mean(axis=0) + (0, 0, rise + _PLATE / 2 * size)
    return "".join(studs) + _shape(f'box size="{_numbers(extents)}"', centre)


def _link(model: Model, segment: int, flat: bool) -> str:
    body = model.body
    xx, yy, zz = body.inertias[segment]
    # Bullet takes a ball joint's axes from the inertial frame.
    frame = _QUARTER_TURN if segment in Y_FIRST else None
    if frame is not None:
        xx, yy = yy, xx
    if segment in FOOT:
        shapes = _sole(body.soles[FOOT.index(segment)], body.size * max(body.footprint), flat)
    else:
        shapes = _capsule(body.capsules[segment], body.radii[segment])
    return (
        f'<link name="{NAMES[segment]}"><inertial>{_origin(body.centres[segment], frame)}'
        f'<mass value="{body.masses[segment]:.12g}"/>'
        f'<inertia ixx="{xx:.12g}" iyy="{yy:.12g}" izz="{zz:.12g}" ixy="0" ixz="0" iyz="0"/></inertial>{shapes}</link>'
    )


def _flesh(name: str, balls: Array, kind: str = "flesh") -> str:
    """A link of its own, so that it can collide with other things than its segment does."""
    shapes = [_shape(f'sphere radius="{ball[3]:.12g}"', ball[:3]) for ball in balls]
    if np.linalg.norm(balls[0, :3] - balls[1, :3]) > (radius := balls[:2, 3].min()):
        shapes.append(_capsule(balls[:2, :3], _WAIST * radius))
    return (
        f'<link name="{name}_{kind}">{_MASSLESS}\n{"".join(shapes)}</link>\n'
        f'<joint name="{name}_{kind}" type="fixed"><parent link="{name}"/><child link="{name}_{kind}"/></joint>'
    )


def _joint(model: Model, segment: int) -> str:
    middle, (x, y, z) = model.ranges.middles[segment], model.ranges.spans[segment]
    offset = model.body.offsets[segment]
    if segment in HINGES:
        kind, origin = "revolute", _origin(offset)
        limit = f'lower="{middle[1] - y:.12g}" upper="{middle[1] + y:.12g}"'
    else:
        # A ball joint's limits are symmetric, so its zero is put at the middle of its range. Bullet reads `lower`
        # as the swing about X and `upper` as the swing about Y.
        kind, origin = "spherical", _origin(offset, Rotation.from_rotvec(middle))
        x, y = (y, x) if segment in Y_FIRST else (x, y)
        limit = f'lower="{x:.12g}" upper="{y:.12g}" twist="{z:.12g}"'
    return (
        f'<joint name="{NAMES[segment]}" type="{kind}"><parent link="{NAMES[PARENTS[segment]]}"/>'
        f'<child link="{NAMES[segment]}"/>{origin}<axis xyz="0 1 0"/>'
        f'<limit {limit} effort="{_STOP_IMPULSE}" velocity="100"/></joint>'
    )
