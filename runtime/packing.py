"""Values as pieces of bytes for another process, which then does the very same sums with them."""

import io
import pickle
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

PACKAGE = __name__.rsplit(".", 2)[0]
WORKERS_PACKAGE = PACKAGE.rpartition(".")[2]  # the packages above an extension exist only inside Blender
_APART = 2**18  # bytes from which an array is a piece of its own, so that no one piece takes long


@dataclass(frozen=True)
class Foreign:
    """Stands in a worker for something of Blender's."""

    index: int

    def __reduce__(self) -> tuple[Any, ...]:
        return Foreign, (self.index,)


def _strided(values: Any, strides: tuple[int, ...]) -> Any:
    """An array's layout in memory can change the last bit of a product, and pickle alone would not keep it."""
    spans = [(count - 1) * stride for count, stride in zip(values.shape, strides, strict=True)]
    memory = np.empty(sum(map(abs, spans)) + values.itemsize, np.uint8)
    array: Any = np.ndarray(values.shape, values.dtype, memory, -sum(min(each, 0) for each in spans), strides)
    array[...] = values
    return array


class _Packer(pickle.Pickler):
    foreign: list[Any]

    def reducer_override(self, value: Any) -> Any:
        if type(value) is np.ndarray and not (value.flags.forc or value.dtype.hasobject):
            return _strided, (np.ascontiguousarray(value), value.strides)
        if hasattr(type(value), "bl_rna"):
            self.foreign.append(value)
            return Foreign, (len(self.foreign) - 1,)
        return NotImplemented


class _Unpacker(pickle.Unpickler):
    theirs: str
    foreign: list[Any] | None

    def find_class(self, module: str, name: str) -> Any:
        if f"{module}.".startswith(f"{self.theirs}."):
            module = PACKAGE + module.removeprefix(self.theirs)
        if (module, name) == (__name__, Foreign.__name__) and self.foreign is not None:
            return self.foreign.__getitem__
        return super().find_class(module, name)


def pack(value: Any, foreign: list[Any]) -> list[Any]:
    """The first piece tells how many follow it. What is Blender's stays behind, in `foreign`."""
    stream, arrays = io.BytesIO(), list[memoryview]()

    def inside(buffer: pickle.PickleBuffer) -> bool:
        if buffer.raw().nbytes >= _APART:
            arrays.append(buffer.raw())
        return buffer.raw().nbytes < _APART

    packer = _Packer(stream, 5, buffer_callback=inside)
    packer.foreign = foreign
    packer.dump(value)
    return [len(arrays).to_bytes(4) + pickle.dumps((PACKAGE, stream.getvalue())), *arrays]


def is_whole(pieces: Sequence[Any]) -> bool:
    return bool(pieces) and len(pieces) > int.from_bytes(pieces[0][:4])


def unpack(pieces: Sequence[bytearray], foreign: list[Any] | None = None) -> Any:
    return loads(pieces[0][4:], pieces[1:], foreign)


def dumps(value: Any) -> bytes:
    """A plain pickle, which `loads` can read whatever this package is called there."""
    return pickle.dumps((PACKAGE, pickle.dumps(value)))


def loads(content: bytes | bytearray, arrays: Sequence[bytearray] = (), foreign: list[Any] | None = None) -> Any:
    theirs, stream = pickle.loads(content)
    unpacker = _Unpacker(io.BytesIO(stream), buffers=arrays)
    unpacker.theirs, unpacker.foreign = theirs, foreign
    return unpacker.load()
