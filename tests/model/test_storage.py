import enum
import importlib
import json
import math
import os
from dataclasses import fields, is_dataclass, replace
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path
from uuid import UUID

import numpy as np
import pandas as pd
import pytest
from mcbench.methods import METHODS, Fit, Mean, Observations
from mcbench.methods.model import storage


def assert_same(left, right):
    assert type(left) is type(right)
    if is_dataclass(left):
        for field in fields(left):
            assert_same(getattr(left, field.name), getattr(right, field.name))
    elif isinstance(left, np.ndarray) and left.dtype != object:
        np.testing.assert_array_equal(left, right, strict=True)
    elif isinstance(left, tuple | np.ndarray):
        for pair in zip(left, right, strict=True):
            assert_same(*pair)
    elif isinstance(left, dict):
        assert_same(tuple(left.items()), tuple(right.items()))
    else:
        assert left == right or (math.isnan(left) and math.isnan(right))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "my model, é"


@pytest.mark.filterwarnings("ignore::mcbench.methods.ConvergenceWarning")
@pytest.mark.parametrize("name", METHODS)
def test_every_field_of_every_method_comes_back(name, matrix, path):
    method, train = METHODS[name](), Observations.from_matrix(matrix[:15, :10])
    fit = method.fit(train.binarized(3) if method.binary else train)
    fit.save(path)
    assert os.listdir(path.parent) == [path.name]
    assert_same(Fit.load(str(path)), fit)


def test_a_loaded_model_does_what_the_saved_one_did(fit, path):
    fit = replace(fit, params=fit.params | {"a": -math.inf, "b": math.nan}, value_range=(1.0, 5.0), labels=("N", "Y"))
    fit.save(path)
    loaded, new = Fit.load(path), Observations([99] * 3, [0, 1, 2], [1, 5, 2])
    assert_same(loaded, fit)
    assert_same(loaded.fold_in(new).top_n(3), fit.fold_in(new).top_n(3))


@pytest.mark.parametrize(
    "ids",
    [
        ["007", "7", "", " a\0", "=1+1", "é\n😀", "\ud800"],
        [2**70, -(2**70), 2**63, 1],
        [7, "7", 7.5, b"7", (7,), True, math.inf],
        [("a", 1), ("a", (2, date(2020, 1, 1))), (), frozenset({1, "b"}), ("array", "fit.row_counts")],
        [date(2020, 1, 1), datetime(2020, 1, 1), datetime(2020, 1, 1, 3, tzinfo=UTC), time(3), timedelta(-1, 2, 3)],
        [Decimal("1.10"), UUID(int=5), np.int16(3), np.str_("x"), np.str_(""), np.float32(0.1)],
        [pd.Timestamp("2020-01-01 00:00:00.000000001"), pd.Timestamp("2021-01-01")],
        pd.Series(pd.date_range("2020-01-01", periods=2, tz="Europe/Paris")),
        np.array(["2020-01-01", "2021-01-01"], "M8[D]"),
        np.array([2**64 - 1, 3], np.uint64),
        np.array([b"a", b"bc"]),
    ],
)
def test_ids_keep_their_types(ids, path):
    fit = Mean().fit(Observations(ids, ids, np.arange(len(ids))))
    fit.save(path)
    assert_same(loaded := Fit.load(path), fit)
    assert not loaded.unseen(ids, ids).any()


def test_an_id_that_cannot_be_stored_is_refused_before_anything_is_written(path):
    colour = enum.IntEnum("Colour", "RED")
    with pytest.raises(ValueError, match="in col_ids: a model file holds no Colour"):
        Mean().fit(Observations([1, 2], [("a", colour.RED), "b"], [1, 2])).save(path)
    assert os.listdir(path.parent) == []


@pytest.mark.parametrize("failure", [OSError(28, "No space left on device"), KeyboardInterrupt()])
def test_a_failed_save_leaves_the_old_file(fit, path, monkeypatch, failure):
    def fail(stream, **arrays):
        stream.write(b"half")
        raise failure

    path.write_bytes(b"old")
    monkeypatch.setattr(np, "savez", fail)
    with pytest.raises(type(failure)):
        fit.save(path)
    assert (os.listdir(path.parent), path.read_bytes()) == ([path.name], b"old")


@pytest.mark.skipif(os.name == "nt", reason="Windows has other permissions, and links need a privilege")
def test_saving_again_keeps_links_and_permissions(fit, path):
    path.touch(0o600)
    (link := path.with_name("link")).symlink_to(path)
    fit.save(link)
    assert link.is_symlink()
    assert path.stat().st_mode & 0o777 == 0o600
    assert_same(Fit.load(path), fit)


def test_a_path_that_cannot_be_a_file_is_named(fit, tmp_path):
    with pytest.raises(FileNotFoundError, match="there is no folder"):
        fit.save(tmp_path / "none" / "model.npz")
    with pytest.raises(OSError, match="is not a file"):
        fit.save(tmp_path)


def test_a_cut_file_is_refused(fit, path):
    fit.save(path)
    whole = path.read_bytes()
    for size in (*range(4, len(whole), 397), len(whole) - 1):
        path.write_bytes(whole[:size])
        with pytest.raises(ValueError, match="damaged or cut short"):
            Fit.load(path)


def test_a_changed_byte_is_refused_or_harmless(fit, path):
    fit.save(path)
    whole = path.read_bytes()
    for place in range(0, len(whole), 53):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :])
        try:
            loaded = Fit.load(path)
        except ValueError as error:
            refusal = str(error)
        else:
            assert_same(loaded, fit)
            continue
        assert refusal.startswith(str(path))


def test_other_files_are_refused(tmp_path):
    (tmp_path / "empty").touch()
    (tmp_path / "text").write_text("user,item,rating\n")
    np.savez(tmp_path / "arrays.npz", a=np.arange(3))
    for file in tmp_path.iterdir():
        with pytest.raises(ValueError, match="is not an mcbench model"):
            Fit.load(file)


def test_a_newer_file_asks_for_an_upgrade(fit, path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(storage, "FORMAT", storage.FORMAT + 1)
        fit.save(path)
    with pytest.raises(ValueError, match="upgrade mcbench"):
        Fit.load(path)


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("fit.row_ids", lambda ids: np.arange(10**5)),
        ("fit.row_ids", lambda ids: ids // 2),
        ("fit.row_ids", lambda ids: ids.astype(object)),  # NumPy pickles these
        ("fit.col_factors", lambda factors: np.tile(factors, 9)),
        ("fit.col_factors", lambda factors: factors.astype(np.float32)),
        ("fit.row_factors", lambda factors: factors * np.nan),
        ("fit.row_factors", np.ravel),
        ("fit.row_offsets", lambda offsets: offsets[:1]),
        ("fit.col_counts", lambda counts: counts[1:]),
        ("fit.row_ridge", lambda ridge: ridge[:, :1]),
        ("fit.seen.cols", lambda cols: cols + 1),
        ("fit.seen.cols", lambda cols: cols - 1),
        ("fit.seen.cols", lambda cols: cols[1:]),
        ("fit.seen.starts", lambda starts: np.r_[0, 10**9, starts[2:]]),
        ("mcbench_model", lambda text: np.frombuffer(text.tobytes().replace(b"squared", b"cubed"), np.uint8)),
        ("mcbench_model", lambda text: np.frombuffer(json.dumps({"format": 1, "model": 3}).encode(), np.uint8)),
    ],
)
def test_parts_that_disagree_are_refused(fit, tmp_path, name, change):
    fit.save(path := tmp_path / "model.npz")
    with np.load(path) as file:
        arrays = dict(file)
    np.savez(path, **arrays | {name: change(arrays[name])})
    with pytest.raises(ValueError, match="damaged"):
        Fit.load(path)


def test_format_1_still_opens():
    """The file is never written again: it stands for the models that people have saved."""
    fit = Fit.load(Path(__file__).with_name("format-1.npz"))
    assert fit.row_ids.tolist() == ["007", 2**70, ("a", date(2020, 1, 2))]
    assert (fit.status, fit.params["gamma"], fit.value_range) == ("optimal", math.inf, (1.0, 5.0))
    assert (fit.trials[0].score, fit.history[0].passes) == (0.9, 7)
    assert fit.predict(["007", 2**70], [10, 20]).tolist() == [3 + 0.5 + 0.25 + 1 * 0.5, 3 - 0.5 - 0.25 + 2 * -1]
    assert fit.top_n(5, ["007"]).cols.tolist() == [20]
    assert fit.fold_in(Observations(["new"], [10], [5])).predict(["new"], [10])[0] > 3.25


def test_format_4_still_opens_with_its_normal_intervals():
    fit = Fit.load(Path(__file__).with_name("format-4.npz"))
    wanted = [[-0.63418784, -0.48835847], [0.37925538, 0.51859818]]
    np.testing.assert_allclose(fit.predict_interval([0, 1], [0, 0]), wanted, atol=1e-6)
    assert fit.fold_in(Observations([99] * 2, [0, 2], [2.0, 1])).predict([99], [3]) == pytest.approx([0.30073538])


def test_format_3_still_opens_and_folds_in_as_it_did():
    fit = Fit.load(Path(__file__).with_name("format-3.npz"))
    assert fit.predict([0, 1], [0, 0]) == pytest.approx([2.1168645, -0.1007328], abs=1e-6)
    assert fit.predict_std([0, 1], [0, 0]) == pytest.approx([0.4160062, 0.3907236], abs=1e-6)
    wider = fit.fold_in(Observations([99] * 4, [0, 2, 4, 1], [2.0, 2, 2, 0]))
    assert wider.predict([99, 99], [6, 7]) == pytest.approx([1.7862083, 0.4636815], abs=1e-6)


def test_format_2_still_opens():
    """Like the file of format 1, this one is never written again."""
    fit = Fit.load(Path(__file__).with_name("format-2.npz"))
    assert (fit.method, fit.status, fit.params["standardize"], fit.offset_ridge) == ("offsets", "optimal", True, 0.01)
    assert fit.col_scales.tolist() == [10, 1000]
    assert fit.in_units(np.array([-5.0, -5.0]), np.arange(2)).tolist() == [0.1, 10]
    folded = fit.fold_in(Observations(["new"], ["age"], [40]))
    assert folded.predict(["new", "cy"], ["pay", "pay"]) == pytest.approx([4000, 3000], rel=0.01)


def test_the_file_does_not_depend_on_the_names_of_classes(fit, tmp_path):
    fit.save(tmp_path / "before")
    names = {kind: kind.__name__ for kind in (Fit, type(fit.seen), type(fit.history[0]), type(fit.status))}
    try:
        for kind in names:
            kind.__name__ = "Renamed"
        assert_same(importlib.reload(storage).load(Fit, tmp_path / "before"), fit)
    finally:
        for kind, name in names.items():
            kind.__name__ = name


def test_a_model_that_does_not_say_how_to_fold_in_refuses_to(fit):
    with pytest.raises(ValueError, match="no offset_ridge"):
        replace(fit, offset_ridge=None).fold_in(Observations([99], [0], [3.0]))
    bare = replace(fit, params={}, objective=math.nan)
    new = Observations([99, 99], [0, 1], [5.0, 4.0])
    assert bare.fold_in(new).row_offsets[-1] == fit.fold_in(new).row_offsets[-1] > 0


def test_a_model_of_format_1_predicts_and_folds_in_as_its_release_did():
    """The figures are those of the release that wrote the file, a fit with offsets and an entry bound."""
    fit = Fit.load(Path(__file__).with_name("format-1-bounded.npz"))
    assert fit.predict([0, 5], [1, 3]) == pytest.approx([2.429841, 3.240284], abs=1e-6)
    folded = fit.fold_in(Observations([9, 9], [0, 1], [9.0, -2.0]))
    assert folded.predict([9] * 4, range(4)) == pytest.approx([4.0738, 1.9, 4.1739, 3.1017], abs=1e-3)
    with pytest.raises(ValueError, match="another scale"):
        fit.fold_in(Observations([9, 9], [0, 1], [90.0, 80.0]))
