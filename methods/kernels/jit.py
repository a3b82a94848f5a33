"""The one place that sets compiler options."""

import logging
from collections.abc import Callable
from functools import partial
from typing import Any, cast

import numba
from numba.core import event

from .cache import KernelCache

# Without the runtime there is no reference counting, whose atomic updates threads would fight over.
_njit = partial(cast(Any, numba.njit), error_model="numpy", _nrt=False, no_cfunc_wrapper=True)


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile an entry point for Python to call. It releases the GIL and is cached on disk."""
    dispatcher = _njit(nogil=True)(function)
    dispatcher._cache = KernelCache(function)
    return cast(F, dispatcher)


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
