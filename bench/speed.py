"""Run `+experiment=speed`. This launcher can choose our kernels' instructions, which must precede loading Numba."""

import argparse
import os
import sys

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m mcbench.bench.speed", description=__doc__)
    parser.add_argument("words", nargs="*", metavar="RACE|key=value", help="races, all by default, and other keys")
    parser.add_argument("--fresh", action="store_true", help="find optima and peers' settings again")
    parser.add_argument("--no-avx512", action="store_true", help="compile our kernels for AVX2; peers stay as built")
    options = parser.parse_intermixed_args()
    if options.no_avx512:
        os.environ.update(NUMBA_CPU_NAME="haswell", NUMBA_CPU_FEATURES="+avx2,+fma")
    sys.argv[1:] = ["+experiment=speed", *(word for word in options.words if "=" in word)]
    if races := [word for word in options.words if "=" not in word]:
        sys.argv.append(f"studies.speed.races=[{','.join(races)}]")
    if options.fresh:
        sys.argv.append("fresh=true")

    from .cli import main

    main()
