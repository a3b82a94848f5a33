"""The one place that sets compiler options and keys the disk cache."""

import hashlib
import logging
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, cast

import numba
from numba.core import event

# Numba invalidates a cached function only when its own file changes, and so would keep old copies of helpers.
_SOURCES = hashlib.sha256(b"".join(p.read_bytes() for p in sorted(Path(__file__).parent.glob("*.py")))).hexdigest()[:10]

# Without the runtime there is no reference counting, whose atomic updates threads would fight over.
_njit = partial(cast(Any, numba.njit), error_model="numpy", _nrt=False, no_cfunc_wrapper=True)


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile an entry point for Python to call. It releases the GIL and is cached on disk."""
    function.__qualname__ += f"_{_SOURCES}"
    return cast(F, _njit(cache=True, nogil=True)(function))


def _private[F: Callable[..., Any]](**options: Any) -> Callable[[F], F]:
    def decorate(function: F) -> F:
        dispatcher = _njit(no_cpython_wrapper=True, **options)(function)
        template = dispatcher.get_call_template
        # Numba would compile the function anew for each constant that it is called with.
        dispatcher.get_call_template = lambda args, named: template(tuple(map(numba.types.unliteral, args)), named)
        return cast(F, dispatcher)

    return decorate


def helper[F: Callable[..., Any]](function: F) -> F:
    """Compile a function that only kernels call."""
    return _private()(function)


def inlined[F: Callable[..., Any]](function: F) -> F:
    """Compile a helper that belongs inside its caller's loop."""
    return _private(forceinline=True)(function)


def spliced[F: Callable[..., Any]](function: F) -> F:
    """Paste a helper with one caller into it before compiling. Compiled apart, it would compile all it calls again."""
    return _private(inline="always")(function)


class _Notice(event.Listener):
    """Says once that kernels are being compiled, so that the pause has an explanation."""

    said = False

    def on_start(self, compilation: event.Event) -> None:
        if not self.said and compilation.data["dispatcher"].__module__.startswith(__package__):
            self.said = True
            logging.getLogger("mcbench").warning("Compiling kernels: up to 30 s, once; they are then cached on disk.")

    def on_end(self, compilation: event.Event) -> None:
        pass


event.register("numba:compile", _Notice())
