import csv
import os
import shutil
import subprocess
import sys
import venv
import zipfile
from pathlib import Path

import pytest
from mcbench.bench.cli.composer import Composer

ROOT = Path(__file__).parents[2]
FOLDERS = ("bench", "conf", "datasets", "methods", "reports")


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A clean copy, so that no earlier build's files can stand in for ones that are not listed."""
    copy = tmp_path_factory.mktemp("source")
    for folder in FOLDERS:
        shutil.copytree(ROOT / folder, copy / folder, ignore=shutil.ignore_patterns("__pycache__", ".*"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, copy)
    return copy


@pytest.fixture(scope="module")
def wheel(source, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", folder]
    subprocess.run([*build, shutil.copytree(source, folder / "source")], check=True, capture_output=True)
    return next(folder.glob("*.whl"))


def test_the_wheel_has_every_file_and_claims_no_other_top_level_name(source, wheel):
    files = [path for folder in FOLDERS for path in (source / folder).rglob("*") if path.is_file()]
    expected = {f"mcbench/{path.relative_to(source).as_posix()}" for path in files}
    expected |= {"bench/__init__.py", "bench/__main__.py"}
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == expected


def test_the_pins_name_no_address():
    lines = (ROOT / "conf/constraints.txt").read_text().splitlines()
    assert lines
    assert [line for line in lines if "==" not in line or "://" in line] == []


@pytest.mark.parametrize("name", sorted(path.stem for path in (ROOT / "conf/experiment").glob("*.yaml")))
def test_every_experiment_names_things_that_exist(name):
    composer = Composer([])
    settings = composer.settings(composer.compose([f"experiment={name}"]), {})
    assert [spec.build() for spec in (*settings.methods.listed, *settings.datasets.listed, *settings.studies)]


@pytest.mark.integration
@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_install_runs_from_an_empty_folder_beside_hugging_face_datasets(origin, source, wheel, tmp_path):
    def call(*command, cwd=tmp_path):
        env = {**os.environ, "MCBENCH_DATA": str(tmp_path / "no data")}
        return subprocess.run(command, cwd=cwd, env=env, check=True, stdout=subprocess.PIPE, text=True).stdout

    if origin == "git":
        clone = shutil.copytree(source, tmp_path / "clone")
        for command in ("init", "add .", "-c user.name=test -c user.email=test@example.com commit -m Test"):
            call("git", *command.split(), cwd=clone)
    venv.create(tmp_path / "env", with_pip=True)
    python = tmp_path / ("env/Scripts/python.exe" if sys.platform == "win32" else "env/bin/python")
    empty = tmp_path / "empty"
    empty.mkdir()
    call(python, "-m", "pip", "install", "--quiet", "datasets")
    call(python, "-m", "pip", "install", "--quiet", wheel if origin == "wheel" else f"git+{clone.as_uri()}")

    call(python, "-m", "bench", "+method=localmax", cwd=empty)
    (results,) = empty.glob("outputs/*/results.csv")
    rmse = {row["method"]: float(row["rmse"]) for row in csv.DictReader(results.read_text().splitlines())}
    assert rmse["localmax"] < rmse["offsets"] - 0.01
    if origin == "git":
        assert call("git", "rev-parse", "HEAD", cwd=clone).strip() in results.with_name("provenance.json").read_text()
    assert call(python, "-c", "import datasets; print(len(datasets.Dataset.from_dict({'a': [1, 2]})))") == "2\n"
