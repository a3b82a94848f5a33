"""Studies that take the run's methods."""

import json


def test_a_study_fits_the_listed_methods_to_all_observations_and_its_fits_are_results(bench, fits):
    done = bench("experiment=sizes", "methods=[absent,{name:probe,shift:1},{name:probe,fault:raise}]")
    labels = ["probe (shift=1)", "probe (fault=raise)"]
    assert done.status == 1
    assert json.loads(done.report.studies[0].finding) == [
        [[[labels[0], size]] * 2, [[labels[1], 0]] * 2] for size in (100, 200)
    ]
    assert [(data.name, data.study) for data in done.report.datasets] == [
        (f"sizes (size={size})", "sizes") for size in (100, 200)
    ]
    assert [(result.swept, result.crashed) for result in done.report.results] == [
        ({"size": size}, crashed) for size in (100, 200) for crashed in (False, False, True, True)
    ]
    assert len(done.rows) == 8
    assert len({fit["train"] for fit in fits()}) == 4  # each seed has a draw of its own
    assert "Skipping method absent" in done.out


def test_a_comparison_runs_beside_such_a_study_only_on_data_that_is_given(bench):
    assert {data.study for data in bench("experiment=sizes", "repeats=1").report.datasets} == {"sizes"}
    both = bench("experiment=sizes", "repeats=1", "dataset=file", "dataset.path=ratings.csv")
    assert [data.study for data in both.report.datasets] == ["", "sizes", "sizes"]
    refused = bench("experiment=sizes", "dataset.size=5")
    assert (refused.status, "draw their own data" in refused.err) == (2, True)
