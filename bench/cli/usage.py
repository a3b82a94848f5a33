"""The text of --help, made from the config files, so that a plug-in is listed too."""

from importlib import resources
from pathlib import Path
from textwrap import indent

import yaml

from ..config.components import TARGET, Spec
from .composer import Composer
from .overrides import GROUPS

_HEADER = """\
usage: python -m bench [--multirun] [--config-dir FOLDER] [--cfg job|hydra] [key=value ...]

Compare matrix completion methods, and write results.csv and report.html.

  python -m bench +method=localmax                        one method and the baselines, on MovieLens
  python -m bench dataset=file dataset.path=mine.csv      every applicable method, on your own data
  python -m bench task=fit                                fit on all the data and save the model
  python -m bench +experiment=quick output=out            a named experiment
  python -m bench -m method=localmax method.rank=10,30    a sweep, merged into one report
  python -m bench method=localmax --help                  the options of a method, data set or task

  -m, --multirun            sweep over values separated by commas
  -cd, --config-dir FOLDER  add your own methods: their code, and FOLDER/method/NAME.yaml
  -c, --cfg job|hydra       show the composed configuration and exit
"""


def usage(composer: Composer, folders: tuple[str, ...], arguments: list[str]) -> str:
    """The text of --help, with the options of any method, data set or task that `arguments` name."""
    ours = Path(str(resources.files("mcbench.conf")))
    roots = [ours, *map(Path, folders)]
    lines = [_HEADER]
    for group in GROUPS:
        files = {file.stem: file for root in roots for file in (root / group).glob("*.yaml")}
        lines += [f"{group}=", *(f"  {name:<19} {_description(files[name])}".rstrip() for name in sorted(files)), ""]
    launchers = ", ".join(composer.loader.get_group_options("hydra/launcher"))
    keys = (ours / "config.yaml").read_text(encoding="utf-8").split("\n\n")[1]
    lines += [f"hydra/launcher=  {launchers}", "", "Other keys, with their defaults:", indent(keys, "  ")]
    for group, _, name in (argument.lstrip("+").partition("=") for argument in arguments):
        if group in ("method", "dataset", "task"):
            lines += ["", _options(composer.lookup(group, name))]
    return "\n".join(lines)


def _description(file: Path) -> str:
    """A config's first comment."""
    comments = (line[2:] for line in file.read_text("utf-8", "replace").splitlines() if line.startswith("# "))
    return next((comment for comment in comments if not comment.startswith("@package")), "")


def _options(spec: Spec) -> str:
    values = {key: "???" for key in spec.parameters if key not in spec.tuned} | spec.resolved()
    listed = yaml.safe_dump({f"{spec.group}.{key}": v for key, v in values.items() if key != TARGET}, sort_keys=False)
    return f"Options of {spec.group}={spec.name}:\n{indent(listed.rstrip(), '  ')}"
