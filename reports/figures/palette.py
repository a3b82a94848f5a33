"""One colour and marker for each method, the same in every figure of a report."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

# Okabe and Ito's colour-blind-safe palette, extended from Paul Tol's schemes.
_ORANGE, _SKY, _GREEN, _BLUE, _VERMILION, _PINK = "#e69f00", "#56b4e9", "#009e73", "#0072b2", "#d55e00", "#cc79a7"
_INDIGO, _WINE, _OLIVE, _TEAL = "#332288", "#882255", "#999933", "#44aa99"
_ROSE, _FOREST, _SAND, _PURPLE, _RED, _BROWN = "#cc6677", "#117733", "#ddcc77", "#aa4499", "#cc3311", "#663300"
_COLOURS = (
    *(_INDIGO, _VERMILION, _GREEN, _ORANGE, _SKY, _WINE, _PINK, _OLIVE),
    *(_BLUE, _TEAL, _ROSE, _FOREST, _PURPLE, _SAND, _RED, _BROWN),
)
MARKERS = "osD^vPX*<>phd"


@dataclass(frozen=True)
class Look:
    """How a series is drawn, in Matplotlib's terms."""

    colour: str
    marker: str = ""
    dashes: tuple[float, ...] = ()


# No palette has twenty safe colours. A 1-bit estimator shares that of its norm, and markers tell the rest apart.
METHOD_LOOKS = {
    "mean": Look("#999999", "X"),
    "offsets": Look("#000000", "P"),
    "trace": Look(_SKY, "v"),
    "weighted": Look(_GREEN, "^"),
    "smoothed": Look(_BLUE, "s"),
    "max": Look(_ORANGE, "D"),
    "localmax": Look(_VERMILION, "o"),
    "adaptive": Look(_PINK, "*"),
    "lowrank": Look(_FOREST, "h"),
    "bayes": Look(_INDIGO, "p"),
    "onebit_trace": Look(_SKY, "s"),
    "onebit_penalized": Look(_BLUE, "^"),
    "onebit_max": Look(_ORANGE, ">"),
    "onebit_localmax": Look(_VERMILION, "X"),
    "capped": Look(_ROSE, ">"),
    "uniform_caps": Look(_WINE, "<"),
    "floored": Look(_OLIVE, "p"),
    "segment": Look(_TEAL, "d"),
    "surprise": Look(_OLIVE, "X"),
    "cmfrec": Look(_PURPLE, "^"),
    "softimpute": Look(_TEAL, "P"),
    "libmf": Look(_WINE, "s"),
    "myfm": Look(_BROWN, "D"),
    "smurff": Look(_SAND, "o"),
    "onebit_smurff": Look(_SAND, "s"),
    "onebit_libmf": Look(_WINE, "X"),
    "onebit_myfm": Look(_BROWN, "*"),
}


def method_looks(named: Iterable[tuple[str, str]]) -> dict[str, Look]:
    """A look for each (label, method), in order, and for each method.

    The first label of a known method takes that method's look. Any other, be it a plug-in or a further variant, takes
    the marker that is least used in this report, and the colour that is furthest from those in use.
    """
    pairs = list(dict.fromkeys(named))
    looks: dict[str, Look] = {}
    for label, method in sorted(pairs, key=lambda pair: pair[0] != pair[1]):
        if method in METHOD_LOOKS and METHOD_LOOKS[method] not in looks.values():
            looks[label] = METHOD_LOOKS[method]
    used = Counter(looks.values())
    for label, _ in pairs:
        if label not in looks:
            looks[label] = _unlike(used)
            used[looks[label]] += 1
    return METHOD_LOOKS | {method: looks[label] for label, method in reversed(pairs)} | looks


def _unlike(used: Counter[Look]) -> Look:
    colours, markers = Counter[str](), Counter[str]()
    for look, count in used.items():
        colours[look.colour] += count
        markers[look.marker] += count

    def crowding(colour: str) -> tuple[int, float]:
        distances = (math.dist(bytes.fromhex(colour[1:]), bytes.fromhex(other[1:])) for other in colours)
        # Beyond this distance two colours are plainly different, and the palette's order decides.
        return colours[colour], -min([110.0, *distances])

    colour = min(_COLOURS, key=crowding)
    return Look(colour, min(MARKERS, key=lambda marker: (Look(colour, marker) in used, markers[marker])))
