"""What a report prints in a narrow terminal."""

from dataclasses import replace

import pytest
from mcbench.bench.comparison.publish import show
from mcbench.bench.execution import display
from mcbench.reports.studies import Table


@pytest.mark.parametrize("width", [80, 50])
def test_no_line_is_wider_than_the_terminal(full_report, capsys, monkeypatch, width):
    monkeypatch.setenv("COLUMNS", str(width))
    show(replace(full_report, focal="onebit_localmax"))
    printed = capsys.readouterr().out
    assert max(map(len, printed.splitlines())) <= width
    assert "(expected)" in printed
    assert printed.count("Claims:") == 1


def test_too_many_columns_continue_below_and_no_cell_is_cut(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    rows = [
        [name, *(1000 * row + column + 0.5 for column in range(20))] for row, name in enumerate(("[b]one", "two"), 1)
    ]
    display.table(Table(title="t", columns=["method", *map(str, range(20))], rows=rows, digits=5))
    words = capsys.readouterr().out.split()
    assert words.count("[b]one") == words.count("two") == 3
    assert all(words.count(f"{value:,.1f}") == 1 for row in rows for value in row[1:])


def test_a_path_is_never_broken(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "30")
    display.say(f"Saved the model to {'a-b/' * 12}model.npz")
    assert capsys.readouterr().out == f"Saved the model to\n  {'a-b/' * 12}model.npz\n"
