"""Launcher for `python -m bench`."""

if __name__ == "__main__":
    from mcbench.bench.execution import startup

    startup.begin()

    from mcbench.bench.cli import main

    main()
