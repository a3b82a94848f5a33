"""Users' text stays text in every table format."""

import csv
import math

import numpy as np
import pytest
from markdown_it import MarkdownIt
from mcbench.methods.support.threads import ThreadPool
from mcbench.reports.markup import fixed, number, to_markdown
from mcbench.reports.spreadsheet import numbers, texts, write_blocks, write_csv
from mcbench.reports.studies import Table

TEXTS = ["a|b", "*a* _b_ __c__ a_b", "`x`", "[a](b) ![a](b)", "<i>&amp;", "~~a~~", "a\\", "# a #", "- a", "1. a"]


@pytest.mark.parametrize(
    ("value", "shown"),
    [
        (0.868, "0.8680"),
        (0.99996, "1.000"),
        (1000000.25, "1,000,000"),
        (-1.5e-9, "-1.500e-09"),
        (-0.0, "0"),
        (math.inf, "inf"),
        (math.nan, ""),
    ],
)
def test_numbers_keep_four_digits_at_any_scale(value, shown):
    assert number(value) == shown


def test_csv_disarms_formulas_and_leaves_numbers_exact(tmp_path):
    formulas = ["=1+1", "+A1", "-1+2", "@SUM(A1)", "\t=1", " =1", "\r=1"]
    plain = ["-1", "+2.5e3", 'a,"b"\nc', "é", ""]
    write_csv(tmp_path / "t.csv", ["=id"], [formulas, plain, [-0.1 - 0.2, None, math.nan, -3]])
    with (tmp_path / "t.csv").open(encoding="utf-8", newline="") as stream:
        rows = list(csv.reader(stream))
    assert rows == [["'=id"], ["'" + text for text in formulas], plain, [repr(-0.1 - 0.2), "", "", "-3"]]


def test_rows_and_blocks_of_columns_give_the_same_file(tmp_path):
    names, values = ["=1", "x;=2", "y\t=3", 'a,"b"', "é"], np.array([0.1 + 0.2, -1.5, 2.5e-300, math.inf, 7.25])
    write_csv(tmp_path / "rows.csv", ["+name", "value"], zip(names, values, strict=True))

    def block(span):
        return texts(names[span]), numbers(values[span])

    write_blocks(tmp_path / "blocks.csv", ["+name", "value"], block, len(names), 2, ThreadPool(1))
    assert (tmp_path / "blocks.csv").read_bytes() == (tmp_path / "rows.csv").read_bytes()
    assert b'"x;=2",-1.5\n"y\t=3",' in (tmp_path / "rows.csv").read_bytes()


def test_a_row_of_one_blank_cell_is_not_an_empty_line(tmp_path):
    write_csv(tmp_path / "t.csv", ["a"], [[None], [1.0]])
    assert (tmp_path / "t.csv").read_text() == 'a\n""\n1.0\n'


@pytest.mark.parametrize("text", TEXTS)
def test_markdown_renders_text_as_typed(text):
    markdown = to_markdown(Table(title=text, columns=[text, "n"], rows=[[text, -1.5]], note=text))
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(markdown)
    inline = [[(child.type, child.content) for child in token.children] for token in tokens if token.type == "inline"]
    assert inline == [[("text", cell)] for cell in (text, text, "n", text, "-1.500", text)]


@pytest.mark.parametrize(
    ("value", "text"),
    [(-0.001, "0.00"), (0.001, "<0.01"), (0.0, "0.00"), (-1234.5, "-1,234.50"), (math.nan, ""), (1e150, "1.000e+150")],
)
def test_fixed_decimals_never_give_a_negative_zero(value, text):
    assert fixed(value, 2) == text


def test_a_margin_shares_its_values_cell_and_the_best_is_bold():
    rows = [["a", 0.5, 0.012], ["b", 1.25, math.nan], ["c", None, None]]
    table = Table(
        title="t", columns=["m", "x", "y"], rows=rows, decimals={1: 2, 2: 2}, margins=[2], bold=[(0, 1)], missing="-"
    )
    assert to_markdown(table).endswith("| m | x |\n| --- | ---: |\n| a | **0.50 ± 0.01** |\n| b | 1.25 |\n| c | - |\n")
