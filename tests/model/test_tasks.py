import csv
import re
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from mcbench.bench.cli import run
from mcbench.bench.tasks import held_out
from mcbench.methods import Bayes, Fit, Observations, Offsets
from mcbench.reports import spreadsheet

METHOD = ("method=smoothed", "method.zeta=0.5", "method.penalty=20", "method.rank=4")
MODEL = "task.model=out/model.npz"


def write(name, rows, **options):
    with open(name, "w", encoding="utf-8", newline="") as file:
        csv.writer(file, **options).writerows(rows)
    return "dataset=file", f"dataset.path={name}"


def read(name):
    with open(Path("out", name), encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


def long(matrix, spell="{:g}".format):
    cells = np.argwhere(~np.isnan(matrix))
    return [("user", "item", "rating"), *((f"{row:03}", f"i{col}", spell(matrix[row, col])) for row, col in cells)]


@pytest.fixture
def bench(tmp_path, monkeypatch, capsys):
    """Runs a task into `out`, in blocks of a few lines, and gives what it printed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MCBENCH_DATA", str(tmp_path / "no data"))
    monkeypatch.setattr(spreadsheet, "BLOCK", 60)

    def task(name, *arguments, status=0, held_out=False):
        arguments += ("task.holdout=null",) * (name == "fit" and not held_out)  # which would take further fits
        found, (out, err) = run([f"task={name}", "output=out", *arguments]), capsys.readouterr()
        assert found == status, err
        assert status == 0 or err.count("\n") == 1
        return err if status else out

    return task


@pytest.fixture
def stars(matrix):
    return np.clip(np.round(matrix), 2, 4)


@pytest.fixture(scope="module")
def models():
    return {}


@pytest.fixture
def saved(bench, stars, models):
    """The model that task=fit saves. Only the first test waits for the command."""
    data = write("ratings.csv", long(stars))
    if not models:
        bench("fit", *data, *METHOD)
        models["saved"] = Path("out/model.npz").read_bytes()
    Path("out").mkdir(exist_ok=True)
    Path("out/model.npz").write_bytes(models["saved"])
    return Fit.load("out/model.npz")


def test_fit_uses_all_the_data_and_keeps_an_earlier_model(bench, saved, stars):
    assert saved.row_counts.sum() == np.count_nonzero(~np.isnan(stars))
    assert (saved.method, saved.value_range, saved.row_ids[7]) == ("smoothed", (2, 4), "007")
    assert "Moved" in bench("fit", "dataset=file", "dataset.path=ratings.csv", "method=mean")
    assert [Fit.load(path).method for path in Path("out/earlier").glob("*/model.npz")] == ["smoothed"]


def test_predictions_follow_the_file_and_are_clipped(bench, saved):
    pairs = [(f"{row:03}", f"i{col}") for col in range(24, -1, -1) for row in range(60)]
    pairs += [("007", "i1"), ("7", "i1"), ("007", "new"), ("7", "new")]
    write("my pairs, é.csv", [("user", "item"), *pairs], delimiter=";")
    said = bench("predict", "task.model=out", "task.pairs=my pairs, é.csv")
    header, *lines = read("predictions.csv")
    raw = saved.predict(*zip(*pairs, strict=True))
    assert header == ["row", "col", "prediction", "unseen"]
    assert [tuple(line[:2]) for line in lines] == pairs
    assert raw.max() > 4
    assert [float(line[2]) for line in lines] == np.clip(raw, 2, 4).tolist()
    assert [line[3] for line in lines] == ["0"] * 1501 + ["1"] * 3
    assert "1 row and 1 column, so 3 pairs" in said


def test_columns_of_the_pairs_file_can_be_named(bench, saved):
    write("pairs.csv", [("what", "note", "who"), ("i3", "x", "007")])
    bench("predict", MODEL, "task.pairs=pairs.csv", "task.row=who", "task.col=what")
    assert read("predictions.csv")[1][:2] == ["007", "i3"]


def test_no_known_id_is_an_error(bench, saved):
    write("pairs.csv", [("user", "item"), ("ann", "tea")])
    assert "no id in pairs.csv is known" in bench("predict", MODEL, "task.pairs=pairs.csv", status=2)
    assert "no id in task.rows" in bench("top", MODEL, "task.rows=7", status=2)
    other = write("other.csv", [("user", "item", "rating"), ("a", "b", 3)])
    for task in ("top", "fill", "fold"):
        assert "no id in other.csv is known" in bench(task, MODEL, *other, status=2)
    assert [path.name for path in Path("out").iterdir()] == ["model.npz"]


@pytest.mark.parametrize("kind", [int, float])
def test_text_finds_the_numbers_of_a_model_from_python(bench, fit, kind):
    replace(fit, row_ids=fit.row_ids.astype(kind)).save("python.npz")
    write("pairs.csv", [(31, 2), ("031", 2)])
    bench("predict", "task.model=python.npz", "task.pairs=pairs.csv")
    assert [float(line[2]) for line in read("predictions.csv")[1:]] == fit.predict([31, 999], [2, 2]).tolist()
    bench("fold", "task.model=python.npz", *write("new.csv", [("user", "item", "rating"), (100, 2, 5), (100, 3, 1)]))
    direct = fit.fold_in(Observations([100, 100], [2, 3], [5, 1]))
    assert Fit.load("out/model.npz").predict([100], [7]) == direct.predict([100], [7])


def test_text_finds_dates(bench, fit):
    replace(fit, col_ids=(np.datetime64("2020-01-01") + fit.col_ids).astype("M8[ns]")).save("days.npz")
    bench("fold", "task.model=days.npz", *write("new.csv", [("user", "item", "rating"), (100, "2020-01-03", 5)]))
    bench("top", MODEL, "task.rows=100", "task.n=99")
    assert {line[2] for line in read("top.csv")[1:]} == {f"2020-01-{day:02}" for day in range(1, 26) if day != 3}


def test_ids_that_a_file_cannot_tell_apart_are_refused(bench):
    Offsets().fit(Observations([7, "7"], [1, 1], [1, 2])).save("mixed.npz")
    assert "are the same in a file" in bench("top", "task.model=mixed.npz", status=2)


def test_top_needs_the_model_alone(bench, saved, stars):
    Path("ratings.csv").unlink()
    bench("top", MODEL, "task.n=3")
    header, *lines = read("top.csv")
    top = saved.top_n(3)
    assert header == ["row", "rank", "col", "prediction", "score", "count"]
    assert [(row, int(rank), col) for row, rank, col, *_ in lines] == list(
        zip(top.rows, top.ranks, top.cols, strict=True)
    )
    assert [float(line[3]) for line in lines] == np.clip(top.scores, 2, 4).tolist()
    assert [float(line[4]) for line in lines] == top.scores.tolist()
    for row, _, col, *_, count in lines:
        assert np.isnan(stars[int(row), int(col[1:])])
        assert int(count) == np.isfinite(stars[:, int(col[1:])]).sum()


def test_top_names_a_favourite_of_few_and_can_leave_it_out(bench, matrix):
    rated = np.c_[matrix, np.r_[6, 6, np.full(len(matrix) - 2, np.nan)]]
    arguments = *write("ratings.csv", long(rated)), "method=offsets", "task.n=1"
    said = bench("top", *arguments)
    advice = re.search(r"Column 'i25' has 2 observations and goes to 58 rows; (\S+)", said)[1]
    assert "goes to" not in bench("top", *arguments, advice)
    assert len(lines := read("top.csv")[1:]) == len(rated)
    assert min(int(line[-1]) for line in lines) >= 20
    assert "leaves no column" in bench("top", *arguments, "task.min_count=61", status=2)


def test_values_that_are_all_one_get_one_refusal(bench, matrix):
    data = write("bought.csv", long(matrix * 0 + 1))
    for task in ("fit", "fill", "top"):
        assert "all 1, like a log of clicks or purchases, needs negatives" in bench(task, *data, status=2)


def test_top_for_chosen_rows_and_with_more_to_leave_out(bench, saved):
    first, second = saved.top_n(2, ["007"]).cols
    more = write("more.csv", [("user", "item", "rating"), ("007", first, 3)])
    assert "1 row and 0 columns" in bench("top", MODEL, "task.n=1", "task.rows=007,new", *more)
    assert [line[:3] for line in read("top.csv")[1:]] == [
        ["007", "1", second],
        ["new", "1", *saved.top_n(1, ["new"]).cols],
    ]


def test_top_asks_for_the_ratings_if_the_model_lacks_them(bench, stars):
    data = write("ratings.csv", long(stars))
    bench("top", *data, *METHOD)
    direct = read("top.csv")
    bench("fit", *data, *METHOD, "task.keep_seen=false")
    assert "the ratings to leave out" in bench("top", MODEL, status=2)
    bench("top", MODEL, *data)
    assert read("top.csv") == direct
    assert "seen cells included" in bench("top", MODEL, "task.include_seen=true", "task.n=99")
    assert len(read("top.csv")) == 1 + stars.size


def test_top_of_rows_that_have_seen_everything_is_empty(bench):
    bench("top", *write("full.csv", long(np.arange(6.0).reshape(2, 3))), "method=offsets")
    assert read("top.csv") == [["row", "rank", "col", "prediction", "score", "count"]]


def test_fill_keeps_the_layout_and_the_observed_cells(bench, matrix):
    values = np.pad(matrix - 3, ((0, 1), (1, 0)), constant_values=np.nan)
    values[0, 1] = 0
    names, header = [f"p{-row}" for row in range(61)], ["person", *(f"q{99 - col}" for col in range(26))]
    body = [
        [name, *("" if np.isnan(v) else v for v in line)] for name, line in zip(names, values.tolist(), strict=True)
    ]
    data = write("wide.csv", [header, *body])
    assert "1 row and 1 column" in bench("fill", *data, *METHOD)
    first, *lines = read("filled.csv")
    assert (first, [line[0] for line in lines]) == (header, names)
    filled, blank = np.array([line[1:] for line in lines], float), np.isnan(values)
    assert np.array_equal(filled[~blank], values[~blank])
    bench("fit", *data, *METHOD)
    rows, cols = np.nonzero(blank)
    expected = Fit.load("out/model.npz").predict(np.array(names)[rows], np.array(header[1:])[cols])
    np.testing.assert_allclose(filled[blank], expected, atol=1e-12)
    bench("fill", MODEL, *data)
    assert read("filled.csv") == [first, *lines]
    assert "1,586 cells" in bench("fill", *data, "task.max_cells=1000", status=2)


@pytest.mark.parametrize("labels", [("No", "Yes"), ("-1", "1"), ("0", "1")])
def test_labels_come_back_as_given_with_probabilities(bench, matrix, labels):
    table = long(matrix, lambda value: labels[int(value > 3)])
    data = write("votes.csv", table)
    bench("fit", *data, *METHOD)
    bench("predict", MODEL, "task.pairs=votes.csv")
    header, *lines = read("predictions.csv")
    rows, cols, said, chances, _ = zip(*lines, strict=True)
    assert header == ["row", "col", "prediction", "probability", "unseen"]
    assert list(map(float, chances)) == Fit.load("out/model.npz").predict_proba(rows, cols).tolist()
    assert list(said) == [labels[float(chance) >= 0.5] for chance in chances]
    bench("fill", MODEL, *data)
    (_, *items), *filled = read("filled.csv")
    assert {cell for line in filled for cell in line[1:]} == set(labels)
    assert all(filled[int(row)][1 + items.index(col)] == label for row, col, label in table[1:])
    chance = read("probabilities.csv")[1 + int(rows[0])][1 + items.index(cols[0])]
    assert float(chance) == pytest.approx(float(chances[0]))
    bench("fill", MODEL, *write("other.csv", long(matrix, lambda value: "yea" if value > 3 else "nay")))
    assert {cell for line in read("filled.csv")[1:] for cell in line[1:]} == {"yea", "nay"}


def test_the_hinge_loss_gives_margins(bench, stars):
    bench("top", *write("ratings.csv", long(stars)), "dataset.threshold=3", "method=offsets", "method.loss=hinge")
    header, *lines = read("top.csv")
    assert header[3:5] == ["prediction", "margin"]
    assert {(label, float(margin) >= 0) for *_, label, margin, _, _ in lines} == {("0", False), ("1", True)}


def test_ids_stay_text_and_our_files_read_back(bench):
    ids = ["=1+1", "@SUM(A1)", "+a", "<b>x</b>", 'say "a,b"', "x;=2", "two\nlines", "-5"]
    safe = ["'=1+1", "'@SUM(A1)", "'+a", *ids[3:]]
    table = [(row, col, i + j) for i, row in enumerate(ids) for j, col in enumerate(ids) if i != j]
    data = write("odd.csv", [("user", "item", "rating"), *table], quoting=csv.QUOTE_ALL)
    bench("fit", *data, "method=offsets")
    bench("top", MODEL)
    assert sorted((row, col) for row, _, col, *_ in read("top.csv")[1:]) == sorted(zip(safe, safe, strict=True))
    assert '"x;=2"' in Path("out/top.csv").read_text()
    bench("fill", MODEL, *data)
    header, *lines = read("filled.csv")
    assert sorted(header[1:]) == sorted(line[0] for line in lines) == sorted(safe)
    bench("predict", MODEL, "task.pairs=odd.csv")
    first = read("predictions.csv")
    assert {line[0] for line in first[1:]} == set(safe)
    bench("predict", MODEL, "task.pairs=out/predictions.csv")
    assert read("predictions.csv") == first


def test_fold_adds_rows_and_leaves_the_others(bench, saved):
    new = [("zoe", "i0", 4), ("zoe", "i1", 2), ("zoe", "unheard", 3)]
    said = bench("fold", MODEL, *write("new.csv", [("user", "item", "rating"), *new]))
    assert "1 new row" in said
    assert "Left out 1 rating" in said
    folded = Fit.load("out/model.npz")
    assert np.array_equal(folded.row_factors[:-1], saved.row_factors)
    assert folded.predict(["zoe"], ["i0"]) > saved.predict(["zoe"], ["i0"])
    assert len(list(Path("out/earlier").glob("*/model.npz"))) == 1
    bench("top", MODEL, "task.rows=zoe", "task.n=99")
    assert {line[2] for line in read("top.csv")[1:]} == {f"i{col}" for col in range(2, 25)}


def test_fold_replaces_a_known_row_only_when_told_to(bench, saved):
    data = write("new.csv", [("user", "item", "rating"), ("007", "i0", 4)])
    assert "task.refit_known=true" in bench("fold", MODEL, *data, status=2)
    assert "refitted 1" in bench("fold", MODEL, *data, "task.refit_known=true")


def test_new_ratings_are_cut_at_the_models_threshold(bench, stars):
    bench("fit", *write("ratings.csv", long(stars)), "dataset.threshold=4", "method=offsets")
    bench("fold", MODEL, *write("new.csv", [("user", "item", "rating"), ("fan", "i0", 4), ("critic", "i0", 1)]))
    fan, critic = Fit.load("out/model.npz").row_offsets[[-1, -2]]
    assert fan > 0 > critic


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["top"], "needs task.model=FILE"),
        (["fill", MODEL], "needs the matrix"),
        (["fold", MODEL], "needs the new rows' ratings"),
        (["predict", MODEL], "task.pairs"),
        (["predict", MODEL, "task.pairs=none.csv"], "none.csv"),
        (["predict", MODEL, "task.pairs=ratings.csv", "dataset=movielens"], "no effect"),
        (["predict", MODEL, "task.pairs=ratings.csv", "task.row=who"], "task.row"),
        (["top", MODEL, "method=trace"], "no effect"),
        (["fit", "dataset=file", "dataset.path=ratings.csv", "method=onebit_trace"], "two-class labels"),
        (["top", MODEL, "task.include_seen=true", "dataset=file", "dataset.path=ratings.csv"], "no effect"),
        (["top", MODEL, "dataset=file", "dataset.path=ratings.csv", "dataset.threshold=3"], "no effect"),
        (["fit", "method=trace", "method.offsets=none", "method.offset_penalty=3"], "fits no effects"),
        (["fit", "method=trace", "method.penalty=5", "method.holdout=0.3"], "nothing is left to tune"),
        (["compare", "+experiment=rates_short", "studies.seeds=3"], "unknown study"),
        (["top", MODEL, "task.n=0"], "n must be"),
        (["predict", MODEL, "task.pairs=ratings.csv", "task.level=0.5"], "gives no intervals"),
        (["fill", MODEL, "task.level=90"], "level must be"),
        (["top", "task.model=none.npz"], "there is no model"),
        (["top", "task.model=ratings.csv"], "not an mcbench model"),
    ],
)
def test_mistakes_get_one_line(bench, fit, stars, arguments, message):
    write("ratings.csv", long(stars))
    Path("out").mkdir()
    fit.save("out/model.npz")
    assert message in bench(*arguments, status=2)


def test_swapped_pairs_are_refused_although_some_are_known(bench, stars):
    cells = np.argwhere(~np.isnan(stars))
    bench("fit", *write("ratings.csv", [(row, col, stars[row, col]) for row, col in cells]), "method=offsets")
    write("pairs.csv", cells[:, ::-1])
    assert "100% with rows and columns swapped" in bench("predict", MODEL, "task.pairs=pairs.csv", status=2)
    assert "Unseen" not in bench("predict", MODEL, "task.pairs=pairs.csv", "task.row=2", "task.col=1")
    assert "Unseen" in bench("predict", MODEL, "task.pairs=pairs.csv", "task.row=1", "task.col=2")


@pytest.mark.parametrize("task", ["fill", "fold"])
def test_data_that_shares_no_column_with_the_model_is_refused(bench, saved, task):
    other = write("other.csv", [("user", "item", "rating"), ("007", "tea", 1), ("008", "jam", 2)])
    assert "no column of other.csv is known" in bench(task, MODEL, *other, status=2)


def wide(matrix):
    return [[f"q{col}" for col in range(matrix.shape[1])], *np.where(np.isnan(matrix), "", matrix.astype(str)).tolist()]


@pytest.fixture
def strangers(bench, matrix, truth):
    """A model of a file with no ids, and a file of other people: the same rows in another order."""
    bench("fit", *write("first.csv", wide(matrix)), *METHOD)
    return write("others.csv", wide(matrix[::-1])), truth[::-1]


def test_fill_takes_numbered_rows_for_new_ones_unless_they_are_the_training_data(bench, strangers, matrix):
    others, truth = strangers
    bench("fill", MODEL, *others)
    assert np.std(np.array(read("filled.csv")[1:], float)[:, 1:] - truth) < 0.15 * truth.std()
    bench("fill", MODEL, "dataset=file", "dataset.path=first.csv")
    rows, cols = np.nonzero(np.isnan(matrix))
    expected = Fit.load("out/model.npz").predict((rows + 1).astype(str), [f"q{col}" for col in cols])
    np.testing.assert_allclose(np.array(read("filled.csv")[1:], float)[rows, cols + 1], expected, atol=1e-12)


def test_fold_adds_numbered_rows_after_the_model_s_own(bench, strangers):
    before = Fit.load("out/model.npz")
    assert "task.refit_known" in bench("fold", MODEL, "dataset=file", "dataset.path=first.csv", status=2)
    assert "are not those that the model was fitted to" in bench("top", MODEL, *strangers[0], status=2)
    assert "60 new rows" in bench("fold", MODEL, *strangers[0])
    after = Fit.load("out/model.npz")
    assert after.row_ids.tolist() == [str(number) for number in range(1, 121)]
    np.testing.assert_array_equal(after.row_factors[:60], before.row_factors)
    np.testing.assert_allclose(after.row_factors[60:], before.row_factors[::-1], atol=0.05)


@pytest.mark.parametrize("labels", [("0", "1"), ("no", "yes")])
def test_labels_are_not_cut_again_at_the_model_s_threshold(bench, stars, labels):
    bench("fit", *write("ratings.csv", long(stars)), "dataset.threshold=4", "method=offsets")
    table = long(stars, lambda value: labels[int(value >= 4)])
    bench("fill", MODEL, *write("labels.csv", table))
    (_, *items), *filled = read("filled.csv")
    assert all(filled[int(row)][1 + items.index(col)] == label for row, col, label in table[1:])
    new = [("user", "item", "rating"), ("fan", "i0", labels[1]), ("critic", "i0", labels[0])]
    bench("fold", MODEL, *write("new.csv", new))
    fan, critic = Fit.load("out/model.npz").row_offsets[[-1, -2]]
    assert fan > 0 > critic


def test_ones_alone_may_be_labels_or_ratings(bench, stars):
    bench("fit", *write("ratings.csv", long(stars)), "dataset.threshold=4", "method=offsets")
    ones = write("new.csv", [("user", "item", "rating"), ("zoe", "i0", 1), ("zoe", "i1", 1)])
    assert "dataset.value_range=[0,1]" in bench("fold", MODEL, *ones, status=2)
    for scale, sign in (("[0,1]", 1), ("[1,4]", -1)):
        bench("fold", MODEL, *ones, f"dataset.value_range={scale}", "task.refit_known=true")
        assert sign * Fit.load("out/model.npz").row_offsets[-1] > 0


@pytest.mark.parametrize("task", ["fold", "fill"])
def test_ratings_on_another_scale_are_refused(bench, saved, task):
    new = write("new.csv", [("user", "item", "rating"), ("zoe", "i0", 4), ("zoe", "i1", 10)])
    assert "run from 4 to 10, and the model's from 2 to 4" in bench(task, MODEL, *new, status=2)
    within = write("in.csv", [("user", "item", "rating"), ("zoe", "i0", 4), ("zoe", "i1", 3)])
    assert "run from 1 to 10" in bench(task, MODEL, *within, "dataset.value_range=[1,10]", status=2)
    votes = write("votes.csv", [("user", "item", "rating"), ("zoe", "i0", "yes"), ("zoe", "i1", "no")])
    assert "run from 0 to 1" in bench(task, MODEL, *votes, status=2)
    assert "was not cut" in bench(task, MODEL, *new, "dataset.threshold=5", status=2)


@pytest.mark.parametrize("has_ids", [True, False])
def test_fill_keeps_columns_of_text_in_their_places(bench, matrix, has_ids):
    header, *body = wide(matrix[:, :8])
    table = [["id", "group", *header[:3], "note", "town", *header[3:], "last"]]
    table += [[f"p{at}", "red", *line[:3], 'a, "b"', "", *line[3:], "end"] for at, line in enumerate(body)]
    table[1][6] = "Rome"
    if not has_ids:
        table = [line[2:] for line in table]
    bench("fill", *write("wide.csv", table), *METHOD, *(() if has_ids else ["dataset.row_labels=false"]))
    filled = [line if has_ids else line[1:] for line in read("filled.csv")]
    assert filled[0] == table[0]
    for given, line in zip(table[1:], filled[1:], strict=True):
        for name, before, after in zip(table[0], given, line, strict=True):
            assert float(before or after) == float(after) if name.startswith("q") else before == after


def test_a_failed_save_leaves_the_model_where_it_was(bench, saved, monkeypatch):
    def full_disk(*_, **__):
        raise OSError(28, "No space left on device")

    before = Path("out/model.npz").read_bytes()
    monkeypatch.setattr(np, "savez", full_disk)
    new = write("new.csv", [("user", "item", "rating"), ("zoe", "i0", 4)])
    assert f"{Path('out/model.npz')}: No space left" in bench("fold", MODEL, *new, status=2)
    assert [(path.name, path.read_bytes()) for path in Path("out").iterdir()] == [("model.npz", before)]


def test_the_test_file_is_neither_fitted_nor_kept(bench, matrix):
    header, *cells = long(matrix)
    train, test = write("train.csv", [header, *cells[::2]]), "dataset.test_path=test.csv"
    write("test.csv", [header, *cells[1::2]])
    tasks = {"predictions.csv": ("predict", "task.pairs=test.csv"), "filled.csv": ("fill",), "top.csv": ("top",)}
    for name, task in tasks.items():
        bench(*task, *train, *METHOD)
        honest = read(name)
        bench(*task, *train, test, *METHOD)
        assert read(name) == honest


def test_whole_numbers_find_ids_that_were_written_as_floats(bench, stars):
    bench("fit", *write("ratings.csv", [(row, col[1:] + ".0", value) for row, col, value in long(stars)[1:]]), *METHOD)
    write("pairs.csv", [("user", "item"), ("007", 3), ("007", "03")])
    bench("predict", MODEL, "task.pairs=pairs.csv")
    assert [line[3] for line in read("predictions.csv")[1:]] == ["0", "1"]


def test_a_table_in_mixed_units_is_filled_in_them_and_with_their_signs(bench):
    rng = np.random.default_rng(0)
    size = rng.normal(size=(80, 1))
    whole = np.c_[size + rng.normal(0, 0.2, (80, 4)), np.exp(1.5 * size)] * [5e3, -2, 0.01, 30, 1] + [4e4, 0, 1, 0, 0]
    table = np.where(rng.random(whole.shape) < 0.15, np.nan, whole)
    table[np.argsort(size[:, 0])[:3], 4] = np.nan
    assert "columns standardised" in bench("fill", *write("table.csv", wide(table)))
    filled = np.array(read("filled.csv")[1:], float)[:, 1:]
    assert np.sqrt(np.mean(((filled - whole) / whole.std(axis=0))[np.isnan(table)] ** 2)) < 0.55
    assert 0 < filled[:, 4].min() < np.nanmin(table[:, 4])
    assert filled[np.isnan(table[:, 3]), 3].min() < 0


def test_the_seed_reaches_the_fit(bench, stars):
    bench("fit", *write("ratings.csv", long(stars)), *METHOD, "seed=7")
    assert Fit.load("out/model.npz").params["seed"] == 7


def test_a_split_that_cannot_be_made_is_a_refusal_and_no_crash(bench, stars):
    data = write("ratings.csv", long(stars[:3]))
    assert "500 folds" in bench(
        "compare", *data, "method=offsets", "dataset.split=kfold", "dataset.folds=500", "repeats=1", status=2
    )


PLUG_IN = '''
import numpy as np

class Model:
    """Knows the ids of its training data alone."""

    def __init__(self, train):
        self.rows, self.cols = ({name: at for at, name in enumerate(ids)} for ids in (train.row_ids, train.col_ids))

    def predict(self, rows, cols):
        return np.array([2 + (self.rows[row] + 7 * int(col[1:])) % 25 / 10 for row, col in zip(rows, cols)])

    def predict_interval(self, rows, cols, level):
        return self.predict(rows, cols) - level, self.predict(rows, cols) + level

    def predict_std(self, rows, cols):
        return self.predict(rows, cols) / 10

    def predict_proba(self, rows, cols):
        return 1 - 1 / self.predict(rows, cols)

class Method:
    def __init__(self, binary: bool = False):
        self.binary = binary

    def fit(self, train):
        open("fitted", "w").close()
        train.values[:] = 0
        return Model(train)
'''


def outside(row, col):
    """What the plug-in predicts."""
    return 2 + (int(row) + 7 * int(col[1:])) % 25 / 10


@pytest.fixture
def plug_in(bench, stars, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("mine/method").mkdir(parents=True)
    Path("mine/outsider.py").write_text(PLUG_IN)
    Path("mine/method/outsider.yaml").write_text("_target_: outsider.Method\n")
    return "--config-dir", "mine", "method=outsider", *write("ratings.csv", long(stars))


def test_a_plug_in_predicts_with_intervals_and_leaves_new_ids_to_the_offsets(bench, plug_in, stars):
    write("pairs.csv", [("user", "item"), ("003", "i1"), ("003", "i3"), ("new", "i1")])
    assert "a 50% interval" in bench("predict", *plug_in, "task.pairs=pairs.csv", "task.level=0.5")
    header, *known, new = read("predictions.csv")
    assert header == ["row", "col", "prediction", "unseen", "low", "high", "std"]
    np.testing.assert_allclose(np.array(known)[:, 2:].astype(float), [[3, 0, 2.5, 3.5, 0.3], [4, 0, 3.9, 4, 0.44]])
    assert float(new[2]) == pytest.approx(Offsets().fit(stars).predict([-1], [1]).item(), abs=0.01)
    assert new[3:] == ["1", "", "", ""]
    bench("predict", *plug_in, "task.pairs=pairs.csv", "task.level=null")
    assert read("predictions.csv")[0] == header[:4]
    bench("predict", *plug_in, "task.pairs=pairs.csv", "method.binary=true", "dataset.threshold=3")
    header, first, *_ = read("predictions.csv")
    assert (header[2:], float(first[3])) == (["prediction", "probability", "unseen", "std"], pytest.approx(2 / 3))


def test_a_plug_in_ranks_what_each_row_has_not_seen(bench, plug_in, stars):
    bench("top", *plug_in, "task.n=3")
    blanks = [(f"{row:03}", [f"i{col}" for col in np.flatnonzero(np.isnan(line))]) for row, line in enumerate(stars)]
    best = [(row, col) for row, cols in blanks for col in sorted(cols, key=lambda col: -outside(row, col))[:3]]
    assert [(row, col) for row, _, col, *_ in read("top.csv")[1:]] == best


def test_fill_has_a_line_of_intervals_for_each_blank(bench, plug_in, stars):
    bench("fill", *plug_in)
    (_, *items), *filled = read("filled.csv")
    header, *lines = read("intervals.csv")
    assert header == ["row", "col", "prediction", "low", "high", "std"]
    assert sorted((int(row), int(col[1:])) for row, col, *_ in lines) == list(map(tuple, np.argwhere(np.isnan(stars))))
    for row, col, prediction, *rest in lines:
        centre = outside(row, col)
        assert filled[int(row)][1 + items.index(col)] == prediction
        expected = [*np.clip([centre, centre - 0.9, centre + 0.9], 2, 4), centre / 10]
        assert list(map(float, [prediction, *rest])) == pytest.approx(expected)
    assert all(filled[int(row)][1 + items.index(col)] == value for row, col, value in long(stars)[1:])


def test_a_task_that_cannot_use_a_method_says_so_before_fitting(bench, plug_in):
    assert "straight to task=predict" in bench("fit", *plug_in, status=2)
    assert not Path("fitted").exists()
    assert "only ranks" in bench("fill", *plug_in[3:], "method=most_rated", status=2)


def test_the_most_rated_columns_come_with_their_counts(bench, stars):
    bench("top", *write("ratings.csv", long(stars)), "method=most_rated", "task.include_seen=true", "task.n=1")
    header, (*_, col, score, _), *_ = read("top.csv")
    counts = np.count_nonzero(~np.isnan(stars), axis=0)
    assert (header[3], int(score), counts[int(col[1:])]) == ("score", counts.max(), counts.max())


def test_fit_gives_a_held_out_error(bench, stars):
    def error(*arguments):
        return float(re.search(r"Held-out RMSE ([\d.]+)", bench("fit", *data, *arguments, held_out=True))[1])

    data = write("ratings.csv", long(stars))
    assert error("method=trace", "method.rank=2") == pytest.approx(
        min(trial.score for trial in Fit.load("out/model.npz").trials), 1e-3
    )
    # So wide a model with so little penalty has no error on its training data.
    assert error("method=trace", "method.rank=20", "method.penalty=0.01", "method.tol=0.5") > 0.3
    assert "of tuning's 2 candidates" in bench("fit", *data, "method=offsets", "method.tune={offset_penalty:[1,9]}")
    assert error("method=mean") == pytest.approx(np.nanstd(stars), 0.05)
    write("test.csv", [("user", "item", "rating"), ("new", "i1", 4)])
    assert error("method=mean", "dataset.test_path=test.csv") == pytest.approx(4 - np.nanmean(stars), 1e-3)
    assert "No held-out error" in bench("fit", *data, "method=mean")
    assert "Held-out log loss 0.62" in bench("fit", *data, "method=mean", "dataset.threshold=3", held_out=True)


QUICK = "method.steps=200", "method.rank=4"


@pytest.mark.parametrize(
    ("options", "name"),
    [
        (QUICK, "bayes"),
        (("method.penalty=20", "method.zeta=0.5", "method.tau=0.1"), "localmax"),
        (("method.loss=hinge", "dataset.threshold=3", "method.rank=1"), "localmax"),
    ],
)
def test_the_default_method_is_the_first_that_takes_the_options(bench, stars, options, name):
    assert "Held-out" in bench("fit", *write("ratings.csv", long(stars[:12, :8])), *options, held_out=True)
    assert Fit.load("out/model.npz").method == name


def test_the_default_method_refuses_its_own_options(bench):
    assert "at least 16" in bench("fit", "method.steps=3", status=2)
    assert "did you mean steps" in bench("fit", "method.stepz=30", status=2)


def test_the_default_model_s_intervals_reach_the_files(bench, stars):
    data = write("ratings.csv", long(stars))
    bench("fit", *data, *QUICK)
    fit = Fit.load("out/model.npz")

    def require_intervals(name, model):
        header, *lines = read(name)
        table = dict(zip(header, zip(*lines, strict=True), strict=True))
        pairs = table["row"], table["col"]
        expected = [*np.clip(model.predict_interval(*pairs, 0.8), 2, 4), model.predict_std(*pairs)]
        np.testing.assert_allclose(np.array([table["low"], table["high"], table["std"]], float), expected)

    write("pairs.csv", [("user", "item"), ("007", "i1"), ("new", "i1"), ("007", "new")])
    bench("predict", MODEL, "task.pairs=pairs.csv", "task.level=0.8")
    require_intervals("predictions.csv", fit)
    for model in (QUICK, [MODEL]):
        bench("fill", *model, *data, "task.level=0.8")
        require_intervals("intervals.csv", fit)
    new = [("zoe", "i0", 4), ("zoe", "i1", 2), ("007", "i2", 3)]
    bench("fill", MODEL, *write("new.csv", [("user", "item", "rating"), *new]), "task.level=0.8")
    require_intervals("intervals.csv", fit.fold_in(Observations(*zip(*new[:2], strict=True))))


def test_the_default_model_s_probabilities_allow_for_its_uncertainty(bench, stars):
    data = *write("ratings.csv", long(stars)), "dataset.threshold=3"
    bench("fit", *data, *QUICK)
    bench("fill", MODEL, *data)
    (_, *items), (row, *chances), *_ = read("probabilities.csv")
    assert list(map(float, chances)) == pytest.approx(Fit.load("out/model.npz").predict_proba([row] * 25, items))
    assert read("intervals.csv")[0] == ["row", "col", "prediction", "probability", "std"]
    bench("fill", *data[:2], "method=mean")
    assert [path.name for path in Path("out").glob("*.csv")] == ["filled.csv"]  # the others were of the last model


def test_the_held_out_error_of_a_large_fit_takes_a_shorter_chain(bench, stars, monkeypatch):
    chains, fit = [], Bayes.fit
    monkeypatch.setattr(Bayes, "fit", lambda self, train: chains.append(self.steps) or fit(self, train))
    monkeypatch.setattr(held_out, "_ENOUGH_STEPS", 16)
    arguments = *write("ratings.csv", long(stars)), "method.steps=80", "method.standardize=false", "task.holdout=0.5"
    bench("fit", *arguments, held_out=True)
    monkeypatch.setattr(held_out, "_LARGE", 500)
    bench("fit", *arguments, held_out=True)
    assert chains == [80, 80, 80, 80, 20, 20]
