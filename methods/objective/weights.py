"""Sets of row or column weights, which is all that tells one norm from another."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..kernels.arrays import Array
from ..kernels.workspace import BOX, POINT, SEGMENT
from ..support.errors import InputError


@dataclass(frozen=True, kw_only=True, eq=False)
class WeightSet:
    """`{r : low <= r <= high, sum(r) <= mass}`, or with `segment` the line from `low` to `high`.

    A sum below `mass` changes no norm, since more weight never makes one smaller.
    """

    low: Array
    high: Array
    mass: float = 1.0
    segment: bool = False

    @classmethod
    def fixed(cls, weights: Any) -> WeightSet:
        """One weighting, which gives a weighted trace norm."""
        weights = _checked(weights, "weights")
        if abs(weights.sum() - 1) > 1e-6:
            raise InputError(f"weights must sum to 1, not {weights.sum():g}")
        weights /= weights.sum()
        return cls(low=weights, high=weights)

    @classmethod
    def between(cls, low: Any, high: Any) -> WeightSet:
        """The weightings with `low <= r <= high`. One of the two may be a scalar."""
        low, high = np.broadcast_arrays(np.asarray(low, float), np.minimum(high, 1.0))
        low, high = _checked(low, "lower bounds"), _checked(high, "caps")
        if high.sum() < 1 - 1e-9:
            raise InputError(f"caps must sum to at least 1, not {high.sum():g}")
        if low.sum() > 1 + 1e-9 or (low > high).any():
            raise InputError("lower bounds must sum to at most 1, and lie under the caps")
        return cls(low=low, high=high)

    @classmethod
    def capped(cls, caps: Any) -> WeightSet:
        """The weightings with `r <= caps`."""
        return cls.between(0.0, caps)

    @classmethod
    def line(cls, start: Any, end: Any) -> WeightSet:
        """The mixtures of two weightings."""
        return cls(low=cls.fixed(start).low, high=cls.fixed(end).low, segment=True)

    def __len__(self) -> int:
        return len(self.low)

    def restricted(self, kept: Array) -> WeightSet:
        """The set over the rows `kept`, in that order. The others have zero factors, but hold their least weight."""
        low, high = self.low[kept], self.high[kept]
        mass = self.mass - float(self.low.sum() - low.sum())
        rest = WeightSet(low=low, high=high, mass=mass, segment=self.segment)
        if rest.centre.min() <= 1e-15:
            raise InputError("a row or column that has observations is allowed no weight, so nothing would limit it")
        return rest

    @cached_property
    def shape(self) -> int:
        """POINT, BOX or SEGMENT, as the kernels know them."""
        if self.segment:
            return SEGMENT
        return (
            POINT
            if self.high.sum() <= self.mass + 1e-9
            or self.low.sum() >= self.mass - 1e-9
            or (self.low == self.high).all()
            else BOX
        )

    @cached_property
    def centre(self) -> Array:
        """A member that is as far as may be from every bound."""
        room = float((self.high - self.low).sum())
        share = 0.5 if self.segment else min(max((self.mass - self.low.sum()) / room, 0), 1) if room > 0 else 0.0
        return np.asarray(self.low + share * (self.high - self.low))

    def support(self, lengths: Array) -> float:
        """The largest r . lengths, for lengths >= 0."""
        if self.shape == POINT:
            return float(self.centre @ lengths)
        if self.segment:
            return float(max(self.low @ lengths, self.high @ lengths))
        order = np.argsort(-lengths)
        given = np.minimum(np.cumsum((self.high - self.low)[order]), self.mass - self.low.sum())
        return float(self.low @ lengths + np.diff(given, prepend=0.0) @ lengths[order])

    def tilted(self, weights: Array, gains: Array) -> Array:
        """The member nearest, in relative entropy, to `weights * gains`: a step towards the largest r . gains."""
        if self.shape == POINT:
            return weights
        if self.segment:
            span = self.high - self.low
            share = (weights - self.low) @ span / max(span @ span, 1e-300)
            start, end = (1 - share) * (self.low @ gains), share * (self.high @ gains)
            return np.asarray(self.low + span * end / (start + end))
        wanted = weights * gains / (weights @ gains) + 1e-30
        below, above = -80.0, 80.0
        for _ in range(50):
            middle = (below + above) / 2
            too_much = np.clip(wanted * np.exp(middle), self.low, self.high).sum() > self.mass
            below, above = (below, middle) if too_much else (middle, above)
        return np.asarray(np.clip(wanted * np.exp(below), self.low, self.high))

    def lifted(self, weights: Array, floor: Array) -> Array:
        """A member near `weights`, with those under `floor` raised towards it at the others' cost."""
        if self.shape != BOX:
            return weights if weights.min() > 0 else (1 - 1e-6) * weights + 1e-6 * self.centre
        above = np.clip(np.maximum(weights, floor), self.low, self.high) - self.low
        return np.asarray(self.low + above * min(1.0, (self.mass - self.low.sum()) / above.sum()))


def _checked(raw: Any, name: str) -> Array:
    values = np.array(raw, float)
    if values.ndim != 1 or not len(values) or not (np.isfinite(values) & (values >= 0)).all():
        raise InputError(f"{name} must be a list of finite numbers, none negative")
    return values
