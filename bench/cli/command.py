"""Reading the arguments, starting the task, and turning what goes wrong into one line and an exit status."""

import argparse
import logging
import os
import shlex
import sys
import traceback
from collections.abc import Sequence
from typing import NoReturn

import yaml
from hydra.errors import HydraException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from ...methods.support.errors import InputError
from ...methods.support.threads import thread_limit
from ..comparison.job import Incomplete, Job
from ..config.options import require_effect
from ..execution import display, startup
from ..execution.notices import show_warnings_as_lines
from ..execution.output import Output
from . import overrides
from .composer import Composer
from .usage import usage

CRASHED, REFUSED, INTERRUPTED = 1, 2, 130

_CONFIG_ERRORS = (HydraException, OmegaConfBaseException, yaml.MarkedYAMLError, yaml.reader.ReaderError)
_REFUSALS = (InputError, OSError, MemoryError, *_CONFIG_ERRORS)
"""What the user can put right. Any other error is a bug, in mcbench or in a plug-in."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; see --help")


class _LogHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        display.complain(record.getMessage())


def main() -> NoReturn:
    """Run the process's command line, with warnings and notices as single lines, and exit."""
    show_warnings_as_lines()
    notices = logging.getLogger("mcbench")  # of compiling and of downloads
    notices.setLevel(logging.INFO)
    notices.addHandler(_LogHandler())
    sys.exit(run(sys.argv[1:]))


def run(arguments: Sequence[str]) -> int:
    """Do what `python -m bench` does with these arguments, and return its exit status."""
    display.escape_missing_letters()
    try:
        _run(arguments)
    except Incomplete as error:
        display.complain(f"error: {error}")
        return CRASHED
    except _REFUSALS as error:
        if os.environ.get("HYDRA_FULL_ERROR") == "1":
            raise
        display.complain(f"error: {str(error) or error.__cause__ or type(error).__name__}")
        return REFUSED
    except KeyboardInterrupt:
        display.complain("Interrupted.")
        return INTERRUPTED
    except Exception:
        traceback.print_exc()
        return CRASHED
    return 0


def _run(arguments: Sequence[str]) -> None:
    parser = _Parser(add_help=False)
    parser.add_argument("overrides", nargs="*")
    parser.add_argument("-h", "--help", action="store_true")
    parser.add_argument("-m", "--multirun", action="store_true")
    parser.add_argument("-cd", "--config-dir", action="append", default=[])
    parser.add_argument("-c", "--cfg", choices=["job", "hydra"])
    flags = parser.parse_intermixed_args(arguments)

    folders = tuple(os.path.abspath(os.path.expanduser(folder)) for folder in flags.config_dir)
    composer = Composer(folders)
    sys.path[:0] = [folder for folder in folders if folder not in sys.path]
    if flags.help:
        display.say(usage(composer, folders, flags.overrides), wrap=False)
        return
    points, for_hydra = overrides.parse(flags.overrides, composer, flags.multirun)

    composed = [(composer.compose([*point.overrides, *for_hydra]), point) for point in points]
    sweep = tuple(composer.settings(config, point.literal, point.values, point.swept) for config, point in composed)
    if flags.cfg:
        for config, point in composed:
            tree = composer.tree(config, point.literal) if flags.cfg == "job" else OmegaConf.to_container(config.hydra)
            display.say(yaml.safe_dump(tree, sort_keys=False, allow_unicode=True), wrap=False)
        return
    if any(settings.task != sweep[0].task for settings in sweep):
        raise InputError("the task cannot be swept")

    output, hydra, launcher = Output(sweep[0].output), composed[0][0].hydra, None
    if (name := hydra.runtime.choices["hydra/launcher"]) != "basic":
        from .launcher import HydraLauncher

        chosen = [*points[0].overrides, *for_hydra]
        launcher = HydraLauncher(name=name, options=hydra.launcher, overrides=chosen, composer=composer, output=output)
    job = Job(
        sweep=sweep,
        catalog=composer.lookup,
        output=output,
        command=shlex.join(["python", "-m", "bench", *arguments]),
        plugin_folders=folders,
        launcher=launcher,
    )
    task = sweep[0].task.build()
    require_effect(sweep, composer.lookup)
    startup.finish()
    with thread_limit(sweep[0].threads):
        task.run(job)
