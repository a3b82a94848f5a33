"""The options in a refusal are pasted into a shell and onto the command line, and must give all of the user's data."""

import io
import re
import shlex
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
import scipy.io
from mcbench.bench.cli import overrides
from mcbench.bench.cli.composer import Composer
from mcbench.datasets.advice import requoted, setting
from mcbench.datasets.file import FileSource
from mcbench.methods.support.errors import InputError

RNG = np.random.default_rng(0)
STARS = np.where(RNG.random((40, 8)) < 0.75, RNG.integers(1, 6, (40, 8)), np.nan)
WIDE = pd.DataFrame(STARS, pd.Index([f"p{row}" for row in range(40)], name="Name"), [f"q{col}" for col in range(8)])
ROWS, COLS = np.nonzero(~np.isnan(STARS))
LONG = pd.DataFrame({"user": ROWS, "item": COLS, "rating": STARS[ROWS, COLS]})
LIKERT = dict(enumerate(["Strongly disagree", "Disagree", "Neither agree nor disagree", "Agree", "Strongly agree"], 1))
AWKWARD = [
    "Size (B)",
    "Cost, in $",
    "it's",
    'a "b" c',
    "né!",
    "${x}",
    "a\\",
    "a\\'b",
    "true",
    "007",
    "*",
    "`x`",
    "{a:1}",
]
_SETTING = r"""(?:(?:'[^']*'|"[^"]*")+(?<=['"])|dataset\.\w+=[^\s,;]+)"""
_ADVICE = re.compile(rf"""(?<!\S)(?=['"]?dataset\.\w+=){_SETTING}(?: (?=['"]?dataset\.){_SETTING})*""")


def split(typed):
    """As a shell would, with a real one where there is one."""
    if not (shell := shutil.which("zsh") or shutil.which("sh")):
        return shlex.split(typed)
    printed = subprocess.run([shell, "-c", rf"printf '%s\n' {typed}"], capture_output=True, check=True).stdout
    return printed.decode().splitlines()


@pytest.fixture(scope="module")
def composer():
    return Composer([])


@pytest.fixture
def source(composer):
    """From arguments as the command line parses them. Composing, which is slow, is left to one test."""

    def source(*arguments):
        (point,), _ = overrides.parse(arguments, composer, False)
        parsed = {item.key_or_group: item.value() for item in composer.parser.parse_overrides(list(point.overrides))}
        return FileSource(**{key.removeprefix("dataset."): value for key, value in (parsed | point.literal).items()})

    return source


def workbook():
    with pd.ExcelWriter(stream := io.BytesIO()) as book:
        WIDE.to_excel(book, sheet_name="Wave (1), Ann's")
        WIDE[:3].to_excel(book, sheet_name="notes")
    return stream.getvalue()


def matlab(**variables):
    scipy.io.savemat(stream := io.BytesIO(), variables)
    return stream.getvalue()


def renamed_rows(names, name="Name"):
    return WIDE.set_axis(pd.Index(names, name=name))


MIXED = WIDE.q3.map("{:g}%".format, "ignore").where(np.arange(40) % 3 > 0, WIDE.q3 / 100)
FILES = {
    "two of one name": renamed_rows(["p1", *WIDE.index[1:]]).to_csv(),
    "two of one number": renamed_rows([1, *range(1, 40)], "id").to_csv(),
    "agreement": WIDE.replace(LIKERT).to_csv(),
    "agreement, or none": WIDE.replace(LIKERT).fillna("Don't know").to_csv(index=False),
    "agreement in a long table": LONG.assign(rating=LONG.rating.map(LIKERT)).to_csv(index=False),
    "symptoms": WIDE.replace(dict(enumerate(["None", "Mild", "Moderate", "Severe", "Very severe"], 1))).to_csv(),
    "numbers with words": WIDE.map("{:g} étoiles".format, "ignore").to_csv(),
    "marks for no value": WIDE.astype(object).fillna({"q1": "?", "q2": "n. v.", "q3": "#DIV/0!"}).to_csv(),
    "a code after a mark": WIDE.astype(object).fillna({"q1": "-"}).fillna(-99.5).to_csv(),
    "zeros, and an id 0": renamed_rows(range(40), "store").fillna(0).assign(q8=0, q9=0).to_csv(),
    "infinities": WIDE.fillna({"q1": np.inf}).fillna(-np.inf).to_parquet(),
    "two totals": WIDE.assign(**{"Total": 7.5, "Sum (all), in $": WIDE.sum(axis=1)}).to_csv(),
    "account numbers": WIDE.assign(**{"Ann's no.": RNG.choice(9000, 40, replace=False)}).to_csv(),
    "a nameless column": WIDE.assign(**{"": 3}).assign(q8=np.nan).to_csv(),
    "values first": LONG.assign(rating=LONG.rating + 0.5).iloc[:, [2, 0, 1]].to_csv(header=False, index=False),
    "two that could be values": LONG.assign(x=3).set_axis(["a", "b", "Note (1-5)", "d"], axis=1).to_csv(index=False),
    "thousands": LONG.assign(rating=(1000 * LONG.rating).map("{:,.2f}".format)).to_csv(index=False),
    "fractions among percentages": WIDE.map("{:g}%".format, "ignore").assign(q3=MIXED).to_csv(),
    "sheets": workbook(),
    "UTF-16 with no mark": WIDE.to_csv().encode("utf-16-be"),
    "variables": matlab(M=np.c_[np.nan_to_num(STARS), np.zeros((40, 3))], W=np.eye(3)),
    "a list in an array": matlab(ratings=LONG.to_numpy()),
}
UNITS = {
    "values first": lambda values: values - 0.5,
    "thousands": lambda values: values / 1000,
    "fractions among percentages": lambda values: values * 100,
}


@pytest.mark.parametrize("kind", FILES)
def test_following_the_first_advice_gives_every_value_in_its_row(kind, source, tmp_path):
    (path := tmp_path / "file").write_bytes(content.encode() if isinstance(content := FILES[kind], str) else content)
    given, cells = {}, None
    for _ in range(3):
        try:
            cells = source(f"dataset.path={path}", *given.values()).load().observations
            break
        except InputError as error:
            given |= {argument.partition("=")[0]: argument for argument in split(_ADVICE.search(str(error))[0])}
    assert given
    assert cells.shape == STARS.shape
    values = UNITS.get(kind, np.asarray)(cells.values)
    assert sorted(np.bincount(cells.row_codes, values**2)) == sorted(np.nansum(STARS**2, axis=1))


def test_answers_sent_in_one_second_stay_two_rows(source, tmp_path):
    stamps = [f"3/1/2024 10:{max(row, 1):02}:00" for row in range(40)]
    renamed_rows(stamps, "Zeitstempel").to_csv(path := tmp_path / "form.csv")
    dataset = source(f"dataset.path={path}").load()
    assert (dataset.observations.shape, len(dataset.observations)) == (STARS.shape, len(LONG))
    assert dataset.grid.others[0][2].tolist() == stamps


def test_any_text_survives_the_shell_and_the_grammar(composer):
    pasted = " ".join([setting("dataset.ignore", AWKWARD), setting("dataset.sheet", " ".join(AWKWARD))])
    (point,), _ = overrides.parse(["dataset=file", "dataset.path=x", *split(pasted)], composer, False)
    read = composer.settings(composer.compose(list(point.overrides)), point.literal).datasets.named.build()
    assert (list(read.ignore), read.sheet) == (AWKWARD, " ".join(AWKWARD))


def test_a_list_or_a_mapping_gets_the_quotes_that_it_lacks(source):
    ignore, words = requoted("[Size (B), 'a,b',Ann's]"), requoted("{très bien:2, don't care: -0.5}")
    read = source("dataset.path=x", f"dataset.ignore={ignore}", f"dataset.words={words}")
    assert (list(read.ignore), read.given_words) == (["Size (B)", "a,b", "Ann's"], {"très bien": 2, "don't care": -0.5})
