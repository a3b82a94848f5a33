"""Launcher for `python -m bench`."""

if __name__ == "__main__":
    from mcbench.bench.execution.startup import collect_rarely

    collect_rarely()

    from mcbench.bench.cli import main

    main()
