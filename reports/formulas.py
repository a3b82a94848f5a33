"""Find formulas in plain text, such as "x^-1/2" or "zeta >= 0.1", and write them as LaTeX mathematics.

Only numbers, known symbols and operators are matched, so no text can bring in a command of its own.
"""

import re
from collections.abc import Iterator

GREEK = [
    "alpha",
    "beta",
    "gamma",
    "delta",
    "epsilon",
    "zeta",
    "eta",
    "theta",
    "iota",
    "kappa",
    "lambda",
    "mu",
    "nu",
    "xi",
    "omicron",
    "pi",
    "rho",
    "varsigma",
    "sigma",
    "tau",
    "upsilon",
    "phi",
    "chi",
    "psi",
    "omega",
]

_SYMBOL = rf"(?:{'|'.join(name for name in GREEK if name != 'omicron')}|nm|[nmdsxrkR])\b"
_NUMBER = r"(?:\d+(?:,\d{3})*(?:\.\d+)?(?:e[-+]?\d+)?\b|\N{INFINITY}|inf\b)"
_FUNCTION = r"(?:(?:log(?:10|²|\^\d)?|exp) ?|sqrt(?=\())"
_OPERATOR = r"(?: ?(?:>=|<=|[=<>/*+]) ?| - )"


def _expression(depth: int) -> str:
    group = rf"|\({_expression(depth - 1)}\)" if depth else ""
    atom = rf"{_FUNCTION}?(?:{_NUMBER}|{_SYMBOL}{group})(?:\^(?:\(-?\d+(?:/\d+)?\)|-?\d+(?:[/.]\d+)?))?"
    # A space multiplies, but in "1.5 (1.2 to 1.8)" and "2 s" it does not.
    return rf"[-+]?{atom}(?:(?:{_OPERATOR}[-+]?| (?![\d(]|s\b)|(?<=[a-z]) (?=\()){atom})*"


_FORMULA = re.compile(rf"(?<![^\s(]){_expression(2)}(?![^\s),;:.])")
_MATHEMATICAL = re.compile(rf"\b{_SYMBOL}|[-^<>]")
_REWRITES = (
    (r"(?<![\d.])1e\+?(-?)0*(\d+)", r"10^{\1\2}"),
    (r"(?<=\d)e\+?(-?)0*(\d+)", r"\\times10^{\1\2}"),
    (r"\^\(([^()]*)\)", r"^{\1}"),
    (r"\^(-?\d+(?:[/.]\d+)?)", r"^{\1}"),
    (r"sqrt\(((?:[^()]|\([^()]*\))*)\)", r"\\sqrt{\1}"),
    ("log10", "log_{10}"),
    ("²", "^{2}"),
    (rf"(?<![a-z])({'|'.join(GREEK)}|log|exp)(?![a-z])", r"\\\1"),
    (r"\N{INFINITY}|\binf\b", r"\\infty"),
    (">=", r"\\geq "),
    ("<=", r"\\leq "),
    (r"\*", r"\\cdot "),
    (",", "{,}"),
)


def mathematics(formula: str) -> str:
    """A formula, or a formatted number, between dollar signs."""
    for pattern, replacement in _REWRITES:
        formula = re.sub(pattern, replacement, formula)
    return f"${' '.join(formula.split())}$"


def pieces(text: str) -> Iterator[tuple[str, bool]]:
    """The text in order, each piece with whether it is a formula. A plain number is none, nor is "s" for seconds."""
    start = 0
    for found in _FORMULA.finditer(text):
        if _MATHEMATICAL.search(found[0]) and (found[0] not in ("s", "(s)") or text == "s"):
            yield text[start : found.start()], False
            yield found[0], True
            start = found.end()
    yield text[start:], False
