"""What one bake leaves for the next. Keys are digests of content, so an entry is never stale, only unused."""

import sys
import threading
from collections import OrderedDict
from typing import Any

MOST_BYTES = 64 * 2**20
MOST_BESIDES = 20 * 2**20  # bytes besides the largest entry, so that one long take fits but many do not pile up
MOST_ENTRIES = 64


class Memory:
    """The least recently used entries go first. Nobody may change a value once it is kept."""

    def __init__(self, most_bytes: int = MOST_BYTES) -> None:
        self._most_bytes = most_bytes
        self._entries: OrderedDict[bytes, tuple[Any, int]] = OrderedDict()
        self._lock = threading.RLock()  # a script may give a study an executor of threads

    def __reduce__(self) -> str:
        """In a worker, that process's own stands for it."""
        return "SHARED"

    @property
    def size(self) -> int:
        with self._lock:
            return sum(size for _, size in self._entries.values())

    def recall(self, key: bytes) -> Any:
        """None if there is no such entry."""
        with self._lock:
            if key not in self._entries:
                return None
            self._entries.move_to_end(key)
            return self._entries[key][0]

    def keep(self, key: bytes, value: Any, size: int) -> None:
        if size > self._most_bytes:
            return
        with self._lock:
            self._entries.pop(key, None)
            self._entries[key] = value, size
            while self._is_over():
                self._entries.popitem(last=False)

    def _is_over(self) -> bool:
        sizes = [size for _, size in self._entries.values()]
        return sum(sizes) > min(self._most_bytes, max(sizes) + MOST_BESIDES) or len(sizes) > MOST_ENTRIES

    def clear(self) -> None:
        with self._lock:
            self._entries.clear()


SHARED = Memory()


def return_freed() -> None:
    """The GNU C library keeps what numpy has freed, and Blender's own allocator cannot use that."""
    if sys.platform == "linux":
        import ctypes

        if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
            trim(0)
