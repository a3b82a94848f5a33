"""LaTeX tables hold any text, set formulas as mathematics, and fit 5.5 inches."""

import re
import shutil
import subprocess

import pytest
from mcbench.reports.latex import TEXT_WIDTH, to_latex
from mcbench.reports.studies import Table

CLAIM = "gamma = log² n, fixed subsample: excess error at most x^-1/2, skewed product sampling, x >= 4"
WIDE = [
    Table(
        title="Twelve data sets",
        columns=["method", *(f"MovieLens {n} (log loss){side}" for n in range(12) for side in ("", " ±"))],
        rows=[[f"Our method, version {n}", *[1234.5678, 0.1] * 12] for n in range(3)],
        decimals=dict.fromkeys(range(25), 4),
        margins=range(2, 25, 2),
        bold=[(0, column) for column in range(1, 25, 2)],
        note="Means ± 95% intervals.",
    ),
    Table(title="Sentences", columns=["a", "b", "c"], rows=[["violated (expected)", CLAIM, CLAIM * 2]]),
    Table(title="Exponents", columns=[*"abcdefghijkl"], rows=[["n=1e-4", *[-4.39e-16] * 11]]),
    Table(title="Long words", columns=["W" * 90, "m" * 90], rows=[["中" * 50, "%_" * 90]]),
]


def cell(text, **options):
    return to_latex(Table(title="t", columns=["a"], rows=[[text]]), **options).split("\\midrule\n")[1].split(" \\\\")[0]


def test_latex_escapes_commands_and_aligns_numbers():
    latex = to_latex(Table(title="a\n\\b", columns=["x", "y"], rows=[[r"\input{a_b} 5%", -0.5]]))
    assert latex.startswith("% a \\textbackslash{}b\n")
    assert r"\begin{tabular}{lr}" in latex
    assert r"\textbackslash{}input\{a\_b\} 5\% & $-0.5000$ \\" in latex


@pytest.mark.parametrize(
    ("text", "latex"),
    [
        ("at most rho^1/2, x >= 20", r"at most $\rho^{1/2}$, $x \geq 20$"),
        ("gamma = log² n: s^(-1/2)", r"$\gamma = \log^{2} n$: $s^{-1/2}$"),
        ("sqrt(d / s), gamma = ∞", r"$\sqrt{d / s}$, $\gamma = \infty$"),
        ("slope -0.62 (-0.65 to 0.58)", r"slope $-0.62$ ($-0.65$ to 0.58)"),
        ("error under 1e-4, log10 sigma", r"error under $10^{-4}$, $\log_{10} \sigma$"),
        ("(2) 1-bit max, a 2 s fit (s), beta-test", "(2) 1-bit max, a 2 s fit (s), beta-test"),
        (-1.5e-9, r"$-1.500\times10^{-9}$"),
        (123456, "$123{,}456$"),
    ],
)
def test_formulas_are_set_as_mathematics(text, latex):
    assert cell(text, formulas=True) == latex


def test_users_text_stays_text_even_if_it_looks_like_a_formula():
    assert cell("x^2 alpha") == r"x\textasciicircum{}2 alpha"
    assert cell("x^2 alpha: zeta", formulas=True, names=["x^2 alpha"]) == r"x\textasciicircum{}2 alpha: $\zeta$"


def test_the_main_table_has_its_caption_and_every_cell_once():
    latex = to_latex(WIDE[0], label="tab:main")
    assert r"\caption{Twelve data sets. Means $\pm$ 95\% intervals.}\label{tab:main}" in latex
    assert latex.count(r"$\mathbf{1{,}234.5678} \pm 0.1000$") == 12
    assert latex.count(r"$1{,}234.5678 \pm 0.1000$") == 24


@pytest.mark.parametrize("table", WIDE, ids=lambda table: table.title)
def test_no_line_of_a_table_is_longer_than_fits(table):
    """Without pdflatex: a box has its stated width, and any other character is taken for four points."""
    for line in to_latex(table, formulas=True).splitlines():
        width = 0
        for text in line.split(" & ") if line.endswith(r" \\") else ():
            box = re.match(r"\\parbox\[.\]\{([\d.]+)pt", text)
            width += 8 + (float(box[1]) if box else 4 * len(re.sub(r"\\[a-z]+|[${}^\\]", "", text)))
        assert width <= TEXT_WIDTH


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not on PATH")
def test_latex_tables_compile_and_fit_whatever_they_hold(page, tmp_path):
    characters = [*map(chr, range(0x400)), "中", "\N{INFINITY}", "\N{GRINNING FACE}"]
    rows = [[text] for text in ["[1]", "*", "a\\", *("".join(characters[i::30]) for i in range(30))]]
    tables = [to_latex(table, formulas=True) for table in (Table(title="t", columns=["[a]"], rows=rows), *WIDE)]
    tables += [path.read_text(encoding="utf-8") for path in page.parent.glob("tables/*.tex")]
    tables += [rf"\begin{{table}}{to_latex(WIDE[0], label='tab:wide')}\end{{table}}"]
    preamble = r"\documentclass[12pt]{article}\usepackage[T1]{fontenc}\usepackage{booktabs}\textwidth=5.5in"
    document = "\n\n".join([preamble, r"\begin{document}", *tables, r"\end{document}"])
    (tmp_path / "all.tex").write_text(document, encoding="utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "-draftmode", "all.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-1500:]
    assert re.findall(r"Overfull \\hbox.*", done.stdout) == []
