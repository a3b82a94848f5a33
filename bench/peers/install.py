"""Build cmfrec and LIBMF for this CPU from their sources on PyPI: `python -m mcbench.bench.peers.install`."""

import os
import platform
import subprocess
import sys
import tarfile
import tempfile
from importlib.util import find_spec
from pathlib import Path

from .libmf import is_native

CMFREC = "cmfrec==3.5.1.post14"
LIBMF = "libmf==0.9.2"


def pip(*arguments: str | Path, flags: str = "") -> None:
    """Run pip with these compiler flags."""
    # No cache, because a cached wheel may have been built with other flags.
    command = [sys.executable, "-m", "pip", *arguments, "--quiet", "--no-cache-dir"]
    subprocess.run(command, check=True, env=os.environ | {"CFLAGS": flags, "CXXFLAGS": flags})


def install_cmfrec() -> None:
    # Python's default -fwrapv stops its loops from being vectorised. Its setup adds -march=native and OpenMP.
    pip("install", "--no-binary", "cmfrec", CMFREC, flags="-O3 -fno-wrapv")


def install_libmf() -> None:
    """The package's own setup turns on neither LIBMF's AVX code nor OpenMP."""
    avx = "-march=native -DUSEAVX" if platform.machine() == "x86_64" else ""
    with tempfile.TemporaryDirectory() as folder:
        pip("download", "--no-deps", "--no-binary", "libmf", "--dest", folder, LIBMF)
        with tarfile.open(next(Path(folder).glob("*.tar.gz"))) as archive:
            archive.extractall(folder, filter="data")
        source = next(Path(folder).glob("*/src_cpp/mf.cpp"))
        # It wakes its workers after the last epoch and only then tells them to stop. If they get through another
        # epoch in between, as they can on small data or a busy machine, they wait for ever.
        stop_first = b"if(iter + 1 == param.nr_iters) sched.terminate(); sched.resume();"
        source.write_bytes(source.read_bytes().replace(b"sched.resume();", stop_first))
        flags = f"-O3 -fno-wrapv -pthread -fopenmp -DUSEOMP {avx}"
        pip("install", "--no-deps", "--force-reinstall", source.parents[1], flags=flags)


def main() -> None:
    """Build each of the two that is missing."""
    for name, present, install in (
        ("cmfrec", find_spec("cmfrec"), install_cmfrec),
        ("LIBMF", find_spec("libmf") and is_native(), install_libmf),
    ):
        if not present:
            print(f"Building {name}, which takes a few minutes.", flush=True)
            try:
                install()
            except subprocess.CalledProcessError:
                print(f"{name} did not build (it needs a C and C++ compiler with OpenMP).", file=sys.stderr)


if __name__ == "__main__":
    main()
