"""What a report shows for each data set and each study, in order."""

from .figures import accuracy, curves, solver
from .studies import Plot, Study, Table
from .sweeps import Chapter
from .tables import records, scores, tuning, uses


def of_chapter(chapter: Chapter) -> list[Table | Plot]:
    """The tables and figures of a data set. A sweep over its options has curves in place of each point's figures."""
    sweep: list[Table | Plot] = [
        *curves.sweep_plots(chapter),
        *(scores.slopes_table(chapter, axis) for axis in chapter.axes),
    ]
    board, details = scores.leaderboard(chapter), scores.details_table(chapter)
    used = [uses.ranking_table(chapter), uses.intervals_table(chapter)]
    choices, budget = tuning.choices_table(chapter), tuning.solver_table(chapter)
    if chapter.has_many_points:
        return [*sweep, board, details, *used, choices, budget]
    (point,) = chapter.points
    return [
        *sweep,
        board,
        accuracy.scores_plot(point),
        scores.pairs_table(point),
        details,
        *used,
        accuracy.coverage_plot(point),
        accuracy.time_plot(point),
        accuracy.calibration_plot(point),
        accuracy.frequency_plot(point),
        scores.frequency_table(point),
        choices,
        solver.validation_plot(point),
        solver.zeta_tau_map(point),
        solver.convergence_plot(point),
        budget,
    ]


def of_study(study: Study) -> list[Table | Plot]:
    """A study's verdicts, tables and figures, with its folded tables last."""
    tables = [records.verdicts_table(study), *study.tables]
    return [
        *(table for table in tables if not table.folded),
        *study.figures,
        *(table for table in tables if table.folded),
    ]
