"""One colour and marker for each method, the same in every figure and every report."""

import zlib
from collections.abc import Iterable
from dataclasses import dataclass

# Okabe and Ito's colour-blind-safe palette, extended from Paul Tol's muted scheme.
_ORANGE, _SKY, _GREEN, _BLUE, _VERMILION, _PINK = "#e69f00", "#56b4e9", "#009e73", "#0072b2", "#d55e00", "#cc79a7"
_INDIGO, _WINE, _OLIVE, _TEAL = "#332288", "#882255", "#999933", "#44aa99"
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
    "onebit_trace": Look(_SKY, "s"),
    "onebit_penalized": Look(_BLUE, "^"),
    "onebit_max": Look(_ORANGE, ">"),
    "onebit_localmax": Look(_VERMILION, "X"),
    "capped": Look(_INDIGO, ">"),
    "uniform_caps": Look(_WINE, "<"),
    "floored": Look(_OLIVE, "p"),
    "segment": Look(_TEAL, "d"),
    "surprise": Look(_OLIVE, "X"),
    "cmfrec": Look(_INDIGO, "^"),
    "softimpute": Look(_TEAL, "P"),
    "libmf": Look(_WINE, "s"),
    "myfm": Look(_INDIGO, "D"),
    "onebit_libmf": Look(_WINE, "X"),
    "onebit_myfm": Look(_INDIGO, "*"),
}


def method_looks(named: Iterable[tuple[str, str]]) -> dict[str, Look]:
    """A look for each (label, method). Variants share their method's colour and take a marker that is still free."""
    looks = dict(METHOD_LOOKS)
    for label, method in sorted(set(named)):
        if label not in looks:
            spare = (_INDIGO, _WINE, _OLIVE, _TEAL, _GREEN, _PINK)
            colour = looks[method].colour if method in looks else spare[zlib.crc32(method.encode()) % len(spare)]
            taken = [look.marker for look in looks.values() if look.colour == colour]
            looks[label] = Look(colour, min(MARKERS, key=taken.count))
    return looks
