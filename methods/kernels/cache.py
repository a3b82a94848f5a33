"""The disk cache of compiled kernels. Whatever goes wrong with it costs a compilation, and never a fit.

Numba's own cache numbers its files in a shared index, so two jobs that start cold on different CPUs can be handed
each other's machine code. Here a file's name is a digest of all that its code depends on, and there is no index.
"""

import hashlib
import logging
import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar

import llvmlite
import numba
from numba.core import caching, compiler, config, serialize

from ..support.files import cache_folder, replacing

_HERE = Path(__file__).parent
# A kernel holds copies of its helpers from the other files.
_SOURCES = hashlib.sha256(b"".join(path.read_bytes() for path in sorted(_HERE.glob("*.py")))).hexdigest()
_CHECKSUM_BYTES = hashlib.sha256().digest_size


def folders() -> Iterator[Path]:
    """Where kernels are looked for. They are saved in the first that can be written."""
    if chosen := getattr(config, "CACHE_DIR", ""):
        yield Path(chosen) / "mcbench"
    else:
        yield _HERE / "__pycache__"
        yield cache_folder() / "kernels"


class KernelCache(caching.NullCache):
    """The compiled forms of one function, in place of the cache that Numba's dispatcher would use."""

    _warned: ClassVar[bool] = False

    def __init__(self, function: Callable[..., Any]) -> None:
        self._name = f"{function.__module__.rpartition('.')[2]}.{function.__name__}"
        self._line = function.__code__.co_firstlineno

    def _file_name(self, signature: Any, context: Any) -> str:
        versions = sys.implementation.cache_tag, getattr(sys, "abiflags", ""), numba.__version__, llvmlite.__version__
        key = repr((_SOURCES, self._line, signature, versions, context.codegen().magic_tuple()))
        return f"{self._name}.{hashlib.sha256(key.encode()).hexdigest()[:24]}.kernel"

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """The compiled function, or None if no folder has it whole.

        Numba would first import all that it can compile, SciPy included. Code without its runtime needs none of that.
        """
        name = self._file_name(sig, target_context)
        for folder in folders():
            with suppress(OSError):
                stored = (folder / name).read_bytes()
                checksum, payload = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
                if hashlib.sha256(payload).digest() == checksum:  # damaged machine code would load, and then crash
                    return compiler.CompileResult._rebuild(target_context, *pickle.loads(payload))
        return None

    def save_overload(self, sig: Any, cres: Any) -> None:
        """Save a compiled function, or say once why that cannot be done."""
        if cres.library.has_dynamic_globals:
            raise TypeError(f"the kernel {self._name} holds an address of this process, so it cannot be cached")
        name, payload = self._file_name(sig, cres.target_context), serialize.dumps(cres._reduce())
        for folder in folders():
            try:
                folder.mkdir(parents=True, exist_ok=True)
                with replacing(folder / name) as stream:
                    stream.write(hashlib.sha256(payload).digest() + payload)
                return
            except OSError as error:
                cause = error
        if not KernelCache._warned:
            KernelCache._warned = True
            logging.getLogger("mcbench").warning(
                "The kernels cannot be cached (%s), so each process will compile them. "
                "Set NUMBA_CACHE_DIR to a folder with room that you can write.",
                cause,
            )
