"""Matrix completion by norm regularisation: observations, estimators and their fits.

`public.py` lists the names. They load on first use, so that `support` can be imported without the compiler.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if __name__ != "mcbench.methods":
    # Numba's disk cache records module names, so a second name for this package would poison it.
    raise ImportError("import this package as mcbench.methods")

if TYPE_CHECKING:
    from .public import *  # noqa: F403
else:

    def __getattr__(name: str) -> Any:
        public = import_module(".public", __name__)
        if name not in (*public.__all__, "__all__"):
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(public, name)

    def __dir__() -> list[str]:
        return [*globals(), *__getattr__("__all__")]
