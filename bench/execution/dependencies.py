"""The code behind a peer, a study or a plug-in: its own files, and all that they import, directly or not."""

import ast
import hashlib
import importlib.util
import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from importlib.machinery import EXTENSION_SUFFIXES
from itertools import accumulate
from pathlib import Path

PACKAGE = Path(__file__).parents[2]
CORE = ("methods", "datasets", "bench/config", "bench/execution", "bench/comparison", "reports/metrics.py")
"""The parts of mcbench that any result may depend on. They are in every key."""

_SOURCE_SUFFIXES = (".py", ".R", *EXTENSION_SUFFIXES)
_SCRIPT_NAME = re.compile(rb"""["'/](\w+\.(?:py|R))["']""")
_INSTALL_FOLDERS = ("site-packages", "dist-packages")
_providers = cache(metadata.packages_distributions)


@dataclass(frozen=True, kw_only=True)
class Code:
    """The name and SHA-256 of each source file, and the version of each released library."""

    files: list[tuple[str, str]]
    versions: dict[str, str]


def digests(root: Path) -> list[tuple[str, str]]:
    """The name and SHA-256 of each module in a folder, or of a single one."""
    top = root if root.is_dir() else root.parent
    return sorted(
        (file.relative_to(top).as_posix(), hashlib.sha256(file.read_bytes()).hexdigest()) for file in _modules(root)
    )


def of(module: str) -> Code:
    """The code that an imported module may run, apart from `CORE`.

    A plug-in counts with its whole folder. Of what it imports, a released library counts by its version and those of
    its requirements. Anything else can change under one version, and so counts by its files and what they import.
    """
    roots, versions = _followed(_starts(module))
    return Code(files=sorted(file for root in roots for file in digests(root)), versions=versions)


def needed(module: str) -> tuple[dict[Path, list[Path]], dict[str, str]]:
    """What it takes to run a plug-in elsewhere: its files, by the folder from which Python imports them, and versions.

    These files get passed on with a run's output, so unlike those of a key they leave out the plug-in's neighbours.
    One is needed if it is imported, is loaded already, or is a script whose name stands in a needed file.
    """
    places = _unreleased(module)
    if not places:
        return {}, of(module).versions
    names = {file: _module_name(file.relative_to(folder)) for file, folder in places.items()}
    loaded = {getattr(sys.modules.get(name), "__file__", None) for name in set(names.values()) - {"__main__"}}
    waiting = [file for file in places if str(file) in loaded or names[file] == module]
    files: set[Path] = set()
    imported: set[str] = set()
    while waiting:
        if (file := waiting.pop()) in files:
            continue
        files.add(file)
        source = file.read_bytes() if file.suffix in (".py", ".R") else b""
        for name in _imported_by(source if file.suffix == ".py" else b"", file.relative_to(places[file]).parent.parts):
            imported |= set(accumulate(name.split("."), "{}.{}".format))
        quoted = {name.decode() for name in _SCRIPT_NAME.findall(source)}
        waiting += [other for other in places.keys() - files if other.name in quoted or names[other] in imported]
    versions = _followed([path for name in imported if name.startswith("mcbench.") for path in _ours(name)])[1]
    for library in (library for name in imported - {"mcbench"} for library in _providers().get(name, ())):
        _add_versions(library, versions)
    found: dict[Path, list[Path]] = {}
    for file in sorted(files):
        found.setdefault(places[file], []).append(file)
    return found, versions


def _unreleased(module: str) -> dict[Path, Path]:
    """The files in a plug-in's key that no package index can supply, each with the folder that is on Python's path."""
    top, starts = module.partition(".")[0], _starts(module)
    if top == "mcbench" or all(_is_released(top, path) for path in _locations(top)):
        return {}
    return {
        file: root if root in starts and root.parent.name not in _INSTALL_FOLDERS else root.parent
        for root in _followed(starts)[0]
        if not _is_ours(root)
        for file in _modules(root)
    }


def _module_name(path: Path) -> str:
    """The dotted name by which Python imports a file, or "" for an R script."""
    if path.suffix == ".R":
        return ""
    stem = path.name.partition(".")[0]
    return ".".join(path.parent.parts if stem == "__init__" else (*path.parent.parts, stem))


def _starts(module: str) -> list[Path]:
    if (top := module.partition(".")[0]) == "mcbench":
        return _ours(module)
    return [path if path.parent.name in _INSTALL_FOLDERS else path.parent for path in _locations(top)]


def _followed(starts: list[Path]) -> tuple[list[Path], dict[str, str]]:
    """The outermost of these files and folders and of all unreleased ones that they import, and the libraries."""
    waiting = list(starts)
    roots: set[Path] = set()
    followed: set[str] = set()
    versions: dict[str, str] = {}
    while waiting:
        if (root := waiting.pop()) in roots:
            continue
        roots.add(root)
        for name in {name for file in _modules(root) for name in _imports(file)}:
            top = name.partition(".")[0]
            if top == "mcbench":
                waiting += _ours(name)
            elif top not in followed and top not in sys.stdlib_module_names:
                followed.add(top)
                paths = _locations(top)
                for library in _providers().get(top, ()):
                    _add_versions(library, versions)
                waiting += [path for path in paths if not _is_released(top, path)]
    return [root for root in roots if not roots.intersection(root.parents)], versions


def _ours(name: str) -> list[Path]:
    """The module that defines a name of ours, unless it is in `CORE`. A peer or a study counts with its folder."""
    path = PACKAGE.joinpath(*name.split(".")[1:])
    while not path.is_dir() and not path.with_suffix(".py").is_file():
        path = path.parent
    module = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
    if any(module.is_relative_to(PACKAGE / part) for part in CORE):
        return []
    return [module.parent if PACKAGE / "bench" in module.parent.parents else module]


def _is_ours(path: Path) -> bool:
    """Whether a path is among those of mcbench that are followed. In a checkout, a plug-in may lie beside them."""
    return any(path.is_relative_to(PACKAGE / top) for top in ("bench", "reports"))


def _locations(top: str) -> list[Path]:
    """The file or folders of a top-level module, found without running it."""
    if file := getattr(sys.modules.get(top), "__file__", None):
        return [Path(file).parent if Path(file).name.startswith("__init__.") else Path(file)]
    with suppress(ImportError, ValueError):
        if (spec := importlib.util.find_spec(top)) is not None:
            return list(map(Path, spec.submodule_search_locations or filter(None, [spec.origin])))
    return []


def _is_released(top: str, path: Path) -> bool:
    """Whether a module was installed from a package index, and not from a folder, a file or a repository."""
    found = list(map(metadata.distribution, _providers().get(top, ())))
    direct = [each for each in found if each.read_text("direct_url.json")]
    # conda's packages record the folder in which they were built.
    local = any((each.read_text("INSTALLER") or "").strip() != "conda" for each in direct)
    return not local and any(Path(str(each.locate_file(""))) == path.parent for each in found)


def _add_versions(library: str, versions: dict[str, str]) -> None:
    """Note the version of a library and of all that it requires."""
    name = re.sub(r"[-_.]+", "-", library).lower()
    if name not in versions:
        with suppress(metadata.PackageNotFoundError):  # required on another platform only
            versions[name] = metadata.version(name)
            for line in metadata.requires(name) or ():
                if not re.search(r"\bextra\s*==", line):
                    _add_versions(re.split(r"[^\w.-]", line)[0], versions)


def _modules(root: Path) -> Iterator[Path]:
    """The files of code under `root`, leaving out any virtual environment."""
    if root.is_file():
        yield root
    for folder, inner, names in os.walk(root):
        inner[:] = [name for name in inner if name.isidentifier() and not Path(folder, name, "pyvenv.cfg").exists()]
        for name in names:
            stem, dot, suffix = name.partition(".")
            if stem.isidentifier() and dot + suffix in _SOURCE_SUFFIXES and Path(folder, name).is_file():
                yield Path(folder, name)


def _imports(file: Path) -> frozenset[str]:
    """The names that a file imports, anywhere in it. Only in our own can a relative import leave what is read."""
    package = ("mcbench", *file.parent.relative_to(PACKAGE).parts) if _is_ours(file) else ()
    return _imported_by(file.read_bytes() if file.suffix == ".py" else b"", package)


@cache
def _imported_by(source: bytes, package: tuple[str, ...]) -> frozenset[str]:
    return frozenset(_names(source, package))


def _names(source: bytes, package: tuple[str, ...]) -> Iterator[str]:
    try:
        tree = ast.parse(source)
    except SyntaxError, ValueError:
        return
    for node in ast.walk(tree):
        match node:
            case ast.Import(names=names):
                yield from (alias.name for alias in names)
            case ast.ImportFrom(module=module, names=names, level=level) if package or not level:
                start = package[: len(package) + 1 - level] if level else ()
                yield from (".".join(filter(None, [*start, module, alias.name])) for alias in names)
            case ast.Call(func=ast.Name(id=call) | ast.Attribute(attr=call), args=[ast.Constant(value=str(name)), *_]):
                if call in ("import_module", "__import__") and name[:1].isidentifier():
                    yield name
