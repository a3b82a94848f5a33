"""Matrix Market files: every number is read whole, and a symmetric file's mirror images stay together."""

import numpy as np
import pytest
from mcbench.datasets.file import FileSource
from mcbench.methods.support.errors import InputError


@pytest.fixture
def save(tmp_path):
    def save(kind, body, name="matrix.mtx"):
        (tmp_path / name).write_text(f"%%MatrixMarket matrix {kind}\n% a comment\n{body}")
        return tmp_path / name

    return save


def cells(observations):
    return {
        (int(i), int(j)): v for i, j, v in zip(observations.rows, observations.cols, observations.values, strict=True)
    }


@pytest.mark.parametrize(
    ("field", "text", "options", "value"),
    [
        ("real", "1.5D+02", {}, 150),
        ("real", "+1.5d-1", {}, 0.15),
        ("real", "3,5", {}, 3.5),
        ("real", "1,234", {"decimal": "point"}, 1234),
        ("real", "1.234", {"decimal": "comma"}, 1234),
        ("integer", "4.9", {}, 4.9),
        ("integer", "1e3", {}, 1000),
    ],
)
def test_a_number_is_read_whole(field, text, options, value, save):
    for form, body in (("coordinate", f"2 1 2\n1 1 7\r\n\n 2\t1  {text}"), ("array", f"2 1\n7\n{text}\n")):
        dataset = FileSource(path=save(f"{form} {field} general", body), **options).load()
        assert cells(dataset.observations) == {(1, 1): 7, (2, 1): value}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("2 1 4x", "line 5: the value '4x'"),
        ("2 1 1.2.3", "line 5: the value '1.2.3'"),
        ("2 1 1,234", "line 5: '1,234'.*dataset.decimal"),
        ("2 1 4 5", "line 5 must hold a row number, a column number and a value"),
        ("2 1.5 4", "line 5 must hold"),
    ],
)
def test_what_is_not_a_number_is_refused(line, message, save):
    with pytest.raises(InputError, match=message):
        FileSource(path=save("coordinate real general", f"2 2 2\n1 1 7\n{line}\n")).load()


def triangle(form, symmetry):
    """The body of a 12 x 12 file with an empty row, and NA and 99 for blanks, and the cells that it stands for."""
    rng, sign = np.random.default_rng(0), -1 if symmetry == "skew-symmetric" else 1
    stored = [(row, col) for col in range(1, 13) for row in range(col + (sign < 0), 13)]
    texts = ["NA" if 3 in cell else rng.choice(["99", f"{rng.normal():.2f}"], p=[0.2, 0.8]) for cell in stored]
    lower = {cell: float(text) for cell, text in zip(stored, texts, strict=True) if text not in ("NA", "99")}
    whole = lower | {(col, row): sign * value for (row, col), value in lower.items()}
    if form == "array":
        return "\n".join(["12 12", *texts]), whole | {(row, row): 0 for row in range(1, 13) if sign < 0}
    lines = (f"{row} {col} {text}" for (row, col), text in zip(stored, texts, strict=True))
    return "\n".join([f"12 12 {len(stored)}", *lines]), whole


@pytest.mark.parametrize("symmetry", ["symmetric", "skew-symmetric"])
@pytest.mark.parametrize("form", ["coordinate", "array"])
@pytest.mark.parametrize("split", ["random", "kfold"])
def test_mirror_images_fall_on_one_side(form, symmetry, split, save):
    body, expected = triangle(form, symmetry)
    dataset = FileSource(path=save(f"{form} real {symmetry}", body), missing=99, split=split).load()
    assert cells(dataset.observations) == expected
    train, test = cells(dataset.split().train), cells(dataset.split().test)
    assert len(test) > 10
    assert not {(col, row) for row, col in test} & set(train)


def test_a_cell_given_on_both_sides_stays_symmetric(save):
    path = save("coordinate real symmetric", "2 2 2\n2 1 4\n1 2 5\n")
    assert cells(FileSource(path=path, repeats="last").load().observations) == {(1, 2): 5, (2, 1): 5}


@pytest.mark.parametrize(("train", "test"), [("symmetric", "general"), ("general", "symmetric")])
def test_a_test_file_loses_the_mirror_images_of_training_cells(train, test, save):
    path = save(f"coordinate real {train}", "4 4 3\n3 2 4\n4 2 5\n4 4 3\n")
    test_path = save(f"coordinate real {test}", "4 4 3\n2 3 4\n4 3 2\n2 1 3\n", "test.mtx")
    held = set(cells(FileSource(path=path, test_path=test_path).load().split().test))
    assert {tuple(sorted(cell)) for cell in held} == {(3, 4), (1, 2)}


def test_new_ids_in_a_test_file_leave_the_training_set_symmetric(save):
    path = save("coordinate real symmetric", "4 4 2\n3 2 4\n4 2 5\n")
    test_path = save("coordinate real general", "4 4 2\n4 3 4\n2 1 5\n", "test.mtx")
    assert FileSource(path=path, test_path=test_path).load().split().train.group_count == 2
