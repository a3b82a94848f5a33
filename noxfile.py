"""The project's commands. Each makes its own environment, with the versions pinned in conf/constraints.txt."""

import os
import shutil
from pathlib import Path

import nox

FOLDERS = ("bench", "conf", "datasets", "methods", "reports")
CONSTRAINTS = Path("conf/constraints.txt")
PYTHON = Path(".python-version").read_text().strip()
"""For the sessions that need CVXPY's solvers or Ray, which have no build for a later Python yet."""

nox.options.sessions = ["lint", "tests"]
nox.options.reuse_venv = "yes"  # an environment is slow to build, and the peers' slowest of all
nox.options.default_venv_backend = "venv"


def install(session: nox.Session, *extras: str) -> None:
    """Editable, so that every session shares one cache of compiled kernels."""
    session.install("--constraint", str(CONSTRAINTS), "--editable", f".[{','.join(extras)}]" if extras else ".")


@nox.session
def bench(session: nox.Session) -> None:
    """Run the quick experiment. Arguments after -- go to the command line."""
    install(session)
    session.run("python", "-m", "bench", "+experiment=quick", *session.posargs)


@nox.session(python=PYTHON)
def tests(session: nox.Session) -> None:
    """Run the tests."""
    install(session, "test")
    session.run("python", "-c", "import mcbench.methods as m; m.warm_up()")  # once, not in every test process
    options = "--numprocesses=auto", "--maxprocesses=4", "--dist=loadfile"
    session.run("pytest", *options, *session.posargs, env={"PYTHONUTF8": "1"})  # as Python 3.15 has it on Windows


@nox.session(python=PYTHON)
def integration(session: nox.Session) -> None:
    """Run the slow tests: installing into a new environment, and the submitit launcher."""
    install(session, "test", "submitit")
    session.run("pytest", "-m", "integration", *session.posargs)


@nox.session(python=PYTHON)
def ray(session: nox.Session) -> None:
    """Test the Ray launcher. It holds cloudpickle to a release that breaks submitit, so it stays out of the pins."""
    session.install("--editable", ".[test,ray]")
    session.run("pytest", "-m", "integration", "-k", "ray", *session.posargs)


@nox.session
def regression(session: nox.Session) -> None:
    """Check accuracy and speed against the baseline. After --: renew, mutate or spread, or options for pytest."""
    install(session)
    session.install("--constraint", str(CONSTRAINTS), "pytest-benchmark")
    with session.chdir("tests"):
        session.run("python", "-m", "regression", *session.posargs)


@nox.session
def lint(session: nox.Session) -> None:
    """Check style, types and the layers."""
    install(session, "lint", "sklearn")
    session.run("ruff", "check", ".")
    session.run("ruff", "format", "--check", ".")
    # The checkers follow imports between the folders only if they sit in one package, as they do once installed.
    package = Path(session.create_tmp(), "mcbench").absolute()
    shutil.rmtree(package, ignore_errors=True)
    for folder in FOLDERS:
        shutil.copytree(folder, package / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for folder in (".", "datasets"):
        (package / folder / "__init__.py").touch()
    config = os.path.abspath("pyproject.toml")
    with session.chdir(package.parent):
        session.run("mypy", "--config-file", config, "--package", "mcbench")
        session.run("lint-imports", config, "--no-cache", env={"PYTHONPATH": "."})


@nox.session(python=PYTHON)
def peers(session: nox.Session) -> None:
    """Time the solver beside the other libraries that solve the same problems."""
    install(session, "peers")
    session.run("python", "-m", "mcbench.bench.peers.install")
    session.run("python", "-m", "mcbench.bench.speed", *session.posargs)


@nox.session
def pin(session: nox.Session) -> None:
    """Renew conf/constraints.txt, for every supported Python and platform."""
    session.install("uv")
    extras = [f"--extra={extra}" for extra in ("lint", "peers", "submitit", "test")]
    options = ["--universal", f"--python-version={PYTHON}", *extras, "--no-header", "--no-annotate", "--quiet"]
    session.run("uv", "pip", "compile", "pyproject.toml", *options, f"--output-file={CONSTRAINTS}", *session.posargs)
