"""Values that are written with a percent sign, which may stand for 50 or for 0.5."""

from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...methods.data.arrow import to_numpy
from ...methods.kernels.arrays import Array
from .options import Format

ADVICE = "set dataset.percent=fraction to read 50% as 0.5, or dataset.percent=points to read it as 50"

_SIGN = "([0-9.])[ \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}]?%$"


class Percentages:
    """Follows which columns have had percentages, and which bare numbers, as a file is read in batches."""

    def __init__(self, options: Format, columns: int) -> None:
        self._reading = options.percent
        self._seen = np.zeros((2, columns), bool)
        """Whether each column has had a bare number, and whether a percentage."""

    @property
    def found(self) -> bool:
        """Whether any value has been a percentage."""
        return bool(self._seen[1].any())

    @property
    def notes(self) -> tuple[str, ...]:
        """How percentages were read, if the user has not said."""
        note = "Percentages are read without their sign, so 50% is 50; dataset.percent=fraction makes it 0.5"
        return (note,) * (self.found and self._reading is None)

    def scaled(self, values: Array, signed: Array) -> Array:
        """The values, of which the `signed` were percentages. The point is moved, since 69.2 / 100 is not 0.692."""
        if self._reading == "fraction":
            values = values.copy()
            values[signed] = [float(Decimal(repr(value)).scaleb(-2)) for value in values[signed].tolist()]
        return values

    def stray(self, values: Array, signed: Array) -> int | None:
        """Take in a batch, with its columns end to end. Returns a cell of the rarer kind in a column that has both.

        A bare 0 is the same on either scale, and nothing is in doubt once the user has said how to read them.
        """
        kinds = np.array([~signed & (values != 0), signed]) & ~np.isnan(values)
        kinds = kinds.reshape(*self._seen.shape, -1)
        before, self._seen = self._seen, self._seen | kinds.any(axis=2)
        if self._reading is not None or not (mixed := self._seen.all(axis=0)).any():
            return None
        column = int(mixed.argmax())
        cells = kinds[:, column]
        rarer = (cells.sum(axis=1) + before[:, column] * cells.size).argmin()
        return int(column * cells.shape[1] + cells[rarer].argmax())


def without_signs(texts: pa.Array) -> tuple[pa.Array, Array]:
    """The texts without a percent sign after their number, and which of them had one."""
    if not pc.any(pc.ends_with(texts, "%")).as_py():
        return texts, np.zeros(len(texts), bool)
    return pc.replace_substring_regex(texts, _SIGN, r"\1"), to_numpy(pc.match_substring_regex(texts, _SIGN))
