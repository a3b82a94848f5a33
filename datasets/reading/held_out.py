"""A test file beside a training file: putting both on one set of ids, and refusing one that does not go with it."""

from dataclasses import replace

import numpy as np

from ...methods.data.observations import Observations
from ...methods.kernels.arrays import Array
from ...methods.support.errors import InputError
from ..advice import setting
from ..dataset import Contents
from ..triples import cell_keys, with_test_set
from .cells import id_aliases, natural_order
from .outliers import FAR, is_scale


def with_test_file(train: Contents, test: Contents, *, has_range: bool, has_sides: bool) -> Contents:
    """Both files' observations as one set, with the test file's as its `given` test set.

    `has_range` says that the user gave one scale for both files, and `has_sides` that they named the columns of ids.
    """
    known, held = train.observations, _in_training_units(train, test, has_range)
    row_ids, col_ids = _respelled(held.row_ids, known.row_ids), _respelled(held.col_ids, known.col_ids)
    notes = [*train.notes, *(f"Test file. {note}" for note in test.notes)]
    if not has_sides:
        _refuse_swapped_ids(known, row_ids, col_ids)
    notes += _require_known_ids(known, row_ids, col_ids)
    rows, cols = [*known.row_ids, *row_ids], [*known.col_ids, *col_ids]
    symmetric = _is_symmetric(known) or _is_symmetric(held)
    # Mirror images are found by their codes, so a symmetric matrix has one table of ids for both sides.
    tables = [np.array(natural_order({*rows, *cols} if symmetric else {*ids}), object) for ids in (rows, cols)]
    held = Observations.from_codes(held.row_codes, held.col_codes, held.values, row_ids, col_ids)
    known, held = known.recoded(*tables), held.recoded(*tables)
    if not (symmetric or has_sides):
        _refuse_swapped_cells(known, held)
    observations, mask, overlap = with_test_set(known, held, symmetric)
    return replace(train, observations=observations, test_sets={"given": mask[None]}, notes=(*notes, *overlap))


def _is_symmetric(cells: Observations) -> bool:
    """Of observations that repeat no cell, only mirror images form groups."""
    return np.array_equal(cells.row_ids, cells.col_ids) and cells.group_count < len(cells)


def _respelled(ids: Array, known: Array) -> list[str]:
    aliases = id_aliases(known.tolist(), ids.tolist())
    return [aliases.get(text, text) for text in ids]


def _in_training_units(train: Contents, test: Contents, has_range: bool) -> Observations:
    """The test observations, with two classes coded as in training. Values of another kind are refused."""
    known, held = train.observations, test.observations
    (low, high), (test_low, test_high) = ((cells.values.min(), cells.values.max()) for cells in (known, held))
    if known.is_binary and held.is_binary:
        return held.with_values(np.where(held.values > 0, 1.0, low)) if low < high else held
    if has_range and not (train.about.labels or test.about.labels):
        return held
    # A few ratings may all be 0 or 1 by chance.
    test_has_labels = held.is_binary and (test.about.labels or len(held) >= 20 or test_low < min(low, test_high))
    if (known.is_binary and low < high) or test_has_labels:
        other_low, other_high = (test_low, test_high) if known.is_binary else (low, high)
        sides = ("the training file", "this file") if known.is_binary else ("this file", "the training file")
        raise InputError(
            f"{sides[0]} holds labels of two classes, and {sides[1]} values from {other_low:g} to {other_high:g}; "
            "give both as labels or both as ratings, with dataset.value_range if they are on one scale"
        )
    margin = 0 if is_scale(known.values) else FAR * (high - low)
    outside = np.count_nonzero((held.values < low - margin) | (held.values > high + margin))
    if outside >= max(5, len(held) / 5):
        raise InputError(
            f"its values run from {test_low:g} to {test_high:g}, and the training file's from {low:g} to {high:g}; "
            f"if that is one scale, set {setting('dataset.value_range', [min(low, test_low), max(high, test_high)])}"
        )
    return held


def _require_known_ids(known: Observations, row_ids: list[str], col_ids: list[str]) -> list[str]:
    """Refuse test ids that are not the training file's. Returns a note if one side is all new, as in a cold start."""
    known_rows, known_cols = set(known.row_ids), set(known.col_ids)
    if known_rows.isdisjoint(row_ids) and known_cols.isdisjoint(col_ids):
        raise InputError(
            f"it has no id in common with the training file: its cells are like {row_ids[0], col_ids[0]} and the "
            f"training file's like {known.row_ids[0], known.col_ids[0]}"
        )
    for side, ids, known_ids in (("row", row_ids, known_rows), ("column", col_ids, known_cols)):
        if known_ids.isdisjoint(ids):
            alike = {text.casefold().lstrip("0"): text for text in sorted(known_ids)}
            for text in ids:
                if other := alike.get(text.casefold().lstrip("0")):
                    raise InputError(
                        f"it has no {side} id in common with the training file, which has {other!r} where this has "
                        f"{text!r}; spell them alike"
                    )
            return [f"No {side} of the test file is in the training file, so every test cell is a cold start"]
    return []


def _refuse_swapped_ids(known: Observations, row_ids: list[str], col_ids: list[str]) -> None:
    """A swapped test set has many new ids, most of which the other side of the training set has."""
    rows, cols, known_rows, known_cols = set(row_ids), set(col_ids), set(known.row_ids), set(known.col_ids)
    new = len(rows - known_rows) + len(cols - known_cols)
    new_if_swapped = len(rows - known_cols) + len(cols - known_rows)
    if new > (len(rows) + len(cols)) / 10 and new_if_swapped < new / 3:
        raise _swapped(f"{new:,} of its ids are not in the training file, against {new_if_swapped:,}")


def _refuse_swapped_cells(known: Observations, held: Observations) -> None:
    """Where both sides have the same ids, a swapped test set shows itself by contradicting the training set."""
    keys = cell_keys(known)
    _, ours, theirs = np.intersect1d(keys, cell_keys(held), assume_unique=True, return_indices=True)
    conflicts = np.count_nonzero(known.values[ours] != held.values[theirs])
    if conflicts < max(10, len(ours) / 4):
        return
    turned = Observations.from_codes(held.col_codes, held.row_codes, held.values, held.col_ids, held.row_ids)
    turned = turned.recoded(known.row_ids, known.col_ids)
    fits = (turned.row_codes < known.shape[0]) & (turned.col_codes < known.shape[1])
    turned_keys = turned.row_codes[fits].astype(np.int64) * known.shape[1] + turned.col_codes[fits]
    if fits.mean() > 0.9 and not np.isin(turned_keys, keys).any():
        raise _swapped(f"{conflicts:,} of its cells have other values in the training file, against none")


def _swapped(evidence: str) -> InputError:
    return InputError(
        f"it seems to have rows and columns swapped: {evidence} the other way round. Lay it out like the training "
        "file, or if it is right, say so with dataset.row and dataset.col"
    )
