"""Play actions on a rig out of the user's sight, and put everything back afterwards."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any

import numpy as np

from ...host import bpy
from ...physics.maths import Array
from ...runtime.background import holding
from . import actions
from .actions import Address
from .provenance import remembered_slot
from .values import changed, get_value, set_value

CHANNELS = {"location": 3, "rotation_quaternion": 4, "rotation_euler": 3, "rotation_axis_angle": 4, "scale": 3}
# The settings with which the active action plays alone and in full.
PLAIN_PLAYBACK = {"action_blend_type": "REPLACE", "action_influence": 1.0, "action_extrapolation": "HOLD"}


def read_matrices(collection: Any, name: str) -> Array:
    flat = np.empty(len(collection) * 16, np.float32)
    collection.foreach_get(name, flat)
    return flat.reshape(-1, 4, 4).transpose(0, 2, 1).astype(float)


@contextmanager
def out_of_edit_mode(rig: Any) -> Iterator[None]:
    """Blender does not pose an armature whose bones are being edited, nor give the vertices of such a mesh."""
    editing = rig.mode == "EDIT" or bpy.context.mode == "EDIT_MESH"
    if editing:
        bpy.ops.object.mode_set(mode="OBJECT")
    try:
        yield
    finally:
        if editing:
            bpy.ops.object.mode_set(mode="EDIT")


class Stage:
    """A scene of its own, so that changing frame costs one rig's time and the user's frame never moves."""

    def __init__(self, rig: Any, scene: Any, undo: ExitStack) -> None:
        self._rig, self._scene, self._undo = rig, scene, undo
        self._kept: dict[Address, None] = {}
        self._changes: dict[Hashable, Callable[[], AbstractContextManager[Any]]] = {}

    @property
    def rig(self) -> Any:
        """As staged. After a yield, ask for it again before reading its pose."""
        self._set_up()
        return self._rig

    @property
    def scene(self) -> Any:
        self._set_up()
        return self._scene

    def _set_up(self) -> None:
        """A copy that is the stage's own never leaves it."""

    def set(self, path: str, index: int, value: float) -> None:
        """Change an animatable value until the stage closes."""
        if get_value(self.rig, path, index) != value:
            self._keep(path, index)
            set_value(self.rig, path, index, value)

    def meanwhile(self, name: Hashable, change: Callable[[], AbstractContextManager[Any]]) -> None:
        """Keep up a change to another object whenever the rig is staged. One of each name is made."""
        if name not in self._changes:
            self._set_up()
            self._undo.enter_context(change())
            self._changes[name] = change

    def play(self, action: Any) -> None:
        for curve in actions.curves_of(self.rig, action) if action else ():
            if curve.data_path.rpartition(".")[2] not in CHANNELS:
                self._keep(curve.data_path, curve.array_index)
        actions.assign(self.rig, action)

    def evaluate(self, frame: float) -> Any:
        """The evaluated rig."""
        whole = int(np.floor(frame))
        self.scene.frame_set(whole, subframe=float(frame - whole))
        return self.rig.evaluated_get(self.depsgraph)

    @property
    def depsgraph(self) -> Any:
        return self.scene.view_layers[0].depsgraph

    def _keep(self, path: str, index: int) -> None:
        value = get_value(self.rig, path, index)
        if value is not None:
            self._undo.callback(set_value, self.rig, path, index, value)
            self._kept[path, index] = None


def _saved_pose(rig: Any) -> Callable[[], None]:
    """Calling the result brings the present pose back."""
    bones = {name: np.empty(len(rig.pose.bones) * size, np.float32) for name, size in CHANNELS.items()}
    for name, values in bones.items():
        rig.pose.bones.foreach_get(name, values)
    own = {name: tuple(getattr(rig, name)) for name in CHANNELS}

    def restore() -> None:
        for name, values in bones.items():
            rig.pose.bones.foreach_set(name, values)
            setattr(rig, name, own[name])
        rig.update_tag(refresh={"OBJECT", "DATA"})

    return restore


@contextmanager
def _pose_kept(rig: Any) -> Iterator[None]:
    restore = _saved_pose(rig)
    try:
        yield
    finally:
        # The user's action is back by now. It must play first, or it would later overwrite their unkeyed changes.
        bpy.context.view_layer.update()
        restore()
        bpy.context.view_layer.update()


@contextmanager
def _animation_kept(rig: Any) -> Iterator[None]:
    had_data = rig.animation_data is not None
    data = rig.animation_data or rig.animation_data_create()
    with ExitStack() as undo:
        if not had_data:
            undo.callback(rig.animation_data_clear)
        undo.enter_context(changed(data, use_tweak_mode=False))
        undo.enter_context(changed(data, use_nla=False, **PLAIN_PLAYBACK))
        action = data.action
        slot, last = (data.action_slot, data.last_slot_identifier) if actions.has_slots() else (None, "")
        try:
            yield
        finally:
            data.action = action
            if actions.has_slots():
                if action:
                    data.action_slot = slot
                data.last_slot_identifier = last


@contextmanager
def stilled(subject: Any) -> Iterator[None]:
    """An object with its animation off, so that it stays wherever it is put meanwhile."""
    own = {name: tuple(getattr(subject, name)) for name in CHANNELS}
    try:
        with _animation_kept(subject):
            subject.animation_data.action = None
            yield
    finally:
        for name, values in own.items():
            setattr(subject, name, values)


class _Borrowed(Stage):
    """The user's own rig. It is given back whenever the window has a turn, and taken again when it is next needed."""

    def __init__(self, rig: Any) -> None:
        super().__init__(rig, None, ExitStack())
        self._left: tuple[dict[Address, float], Callable[[], None]] | None = None
        self._action: Any = None  # that was playing when the rig was given back
        self._slot = remembered_slot(rig)

    def play(self, action: Any) -> None:
        if action is None and self._scene is None and self._left:
            self._action = None
            return
        self.rig.animation_data.action = None
        if actions.has_slots():
            self.rig.animation_data.last_slot_identifier = self._slot
        if action:
            super().play(action)

    def give_back(self) -> None:
        if self._scene is not None:
            rig = self._rig
            self._left = {address: get_value(rig, *address) for address in self._kept}, _saved_pose(rig)
            self._action, self._scene = rig.animation_data.action, None
            self._undo.close()

    def _set_up(self) -> None:
        if self._scene is not None:
            return
        rig, undo = self._rig, self._undo
        undo.enter_context(out_of_edit_mode(rig))
        undo.enter_context(_pose_kept(rig))
        undo.enter_context(changed(rig.data, pose_position="POSE"))
        undo.enter_context(changed(rig, hide_viewport=False))
        undo.enter_context(_animation_kept(rig))
        self._scene = bpy.data.scenes.new("Surefoot")
        undo.callback(bpy.data.scenes.remove, self._scene)
        self._scene.collection.objects.link(rig)
        for change in self._changes.values():
            undo.enter_context(change())
        if self._left:
            values, restore_pose = self._left
            self.play(None)
            self.play(self._action)
            for address, value in values.items():
                self.set(*address, value)
            restore_pose()


@contextmanager
def staged(rig: Any) -> Iterator[Stage]:
    """The rig with its NLA tracks off. Mode, action and unkeyed pose are as found afterwards, and at every yield."""
    stage = _Borrowed(rig)
    with stage._undo, holding(stage.give_back):
        stage._set_up()
        yield stage
