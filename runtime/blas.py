"""One BLAS thread while Surefoot computes. With more, a product is summed in another order, and the keys differ."""

import functools
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, TypeVar

T = TypeVar("T")

_guard, _limit, _users = threading.Lock(), ExitStack(), list[None]()


@functools.cache
def _libraries() -> Any:
    import scipy.linalg  # noqa: F401  (it has a BLAS of its own, which must be loaded to be found)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@contextmanager
def one_thread() -> Iterator[None]:
    """The count is the whole process's, and bakes may overlap in any order. The last to end gives it back."""
    with _guard:
        if not _users:
            _limit.enter_context(_libraries().limit(limits=1, user_api="blas"))
        _users.append(None)
    try:
        yield
    finally:
        with _guard:
            _users.pop()
            if not _users:
                _limit.close()


def on_one_thread(function: Callable[..., T], *arguments: Any) -> T:
    """A job for an executor whose processes are not ours."""
    with one_thread():
        return function(*arguments)
