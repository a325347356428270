"""How inner loops are compiled: cached where a folder can be written, and never interrupted half way."""

import hashlib
import inspect
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.runtime.nrt import rtsys
from numba.extending import is_jitted

__all__ = ["allocating_kernel", "float_kernel", "inlined_kernel", "kernel"]

_STOPPING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGALRM)


def _compile(function: Callable[..., Any], **options: Any) -> Any:
    dispatcher = numba.njit(nogil=True, no_cfunc_wrapper=True, **options)(function)  # type: ignore[call-overload]
    if dispatcher is not function:  # as it is under NUMBA_DISABLE_JIT
        dispatcher.compile = _signals_held()(dispatcher.compile)
        # numba would compile it again for every constant that another kernel passes.
        template = dispatcher.get_call_template
        dispatcher.get_call_template = lambda types, named: template(tuple(map(numba.types.unliteral, types)), named)
        with suppress(RuntimeError):  # no folder can be written, so each run compiles
            dispatcher._cache = _Cache(function)
    return dispatcher


kernel = partial(_compile, error_model="numpy", _nrt=False)
"""For a function that allocates nothing. With no reference counting it compiles sooner, which a first run feels."""

allocating_kernel = partial(_compile)
"""For a function that makes arrays."""

float_kernel = partial(_compile, fastmath=True)
"""As `allocating_kernel`, and sums of floats may be reordered."""

inlined_kernel = partial(_compile, inline="always")
"""For a small helper that other kernels call."""


@contextmanager
def _signals_held() -> Iterator[None]:
    """Run Python's handlers afterwards. One that raised inside the compiler would be swallowed, or crash it.

    Blocking the signals would not do, since another thread would take them and Python would still run the handler.
    """
    is_main = threading.current_thread() is threading.main_thread()
    handlers = {
        number: handler for number in _STOPPING_SIGNALS if is_main and callable(handler := signal.getsignal(number))
    }
    held: list[int] = []
    is_holding = True

    def hold(number: int, frame: Any) -> None:
        if is_holding:
            held.append(number)
        else:
            handlers[signal.Signals(number)](number, frame)

    try:
        for number in handlers:
            signal.signal(number, hold)
        yield
    finally:
        is_holding = False
        for number, handler in handlers.items():
            signal.signal(number, handler)
        for received in dict.fromkeys(held):
            signal.raise_signal(received)


class _Cache(FunctionCache):
    """numba's own cache watches only the kernel's file, though code and constants from others are compiled in."""

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        return super()._index_key(sig, codegen), _fingerprint(self._py_func.__module__)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # numba would first import all that it needs to compile, which is a quarter of a short run.
        rtsys.initialize(target_context)
        with suppress(OSError):
            return self._load_overload(sig, target_context)

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):  # a full disk costs time, not the run
            super().save_overload(sig, data)


@cache
def _fingerprint(module: str) -> str:
    """Of a module's source, the constants that its kernels read, and likewise for the modules whose kernels it sees."""
    digest, modules = hashlib.sha256(Path(__file__).read_bytes()), [module]
    for name in modules:
        names = vars(sys.modules[name])
        digest.update(Path(names["__file__"]).read_bytes())
        for value in list(names.values()):
            if is_jitted(value) or (inspect.isclass(value) and issubclass(value, tuple)):
                home = value.__module__
                modules += [home] * (home not in modules and home.partition(".")[0] == module.partition(".")[0])
            if is_jitted(value) and value.__module__ == name:
                for constant in map(names.get, value.py_func.__code__.co_names):
                    if isinstance(constant, int | float | tuple | np.generic | np.ndarray):
                        digest.update(
                            constant.tobytes() if isinstance(constant, np.ndarray) else repr(constant).encode()
                        )
    return digest.hexdigest()
