"""`compare`: methods, ablations and sets of inputs on the same folds or target."""

from collections.abc import Sequence
from dataclasses import replace

from hilum.cohort.load import read_training
from hilum.command import Command, P
from hilum.console import say
from hilum.errors import HilumError
from hilum.files import check_output
from hilum.model.folder import CASES, private_folder
from hilum.options import parse_options
from hilum.tables.table import TableSource
from hilum.tasks.classes import Classes
from hilum.training.processes import is_main_process
from hilum.validation.fitting import Fitter
from hilum.validation.setup import Setup, announced
from hilum.workflows.compare.input_sets import input_sets
from hilum.workflows.compare.options import CompareOptions
from hilum.workflows.compare.plan import PlannedRun, crossed, planned
from hilum.workflows.compare.results import DATA, PAGE, Comparison, Leaderboard
from hilum.workflows.compare.trials import Trial, on_folds, on_target


class _CompareCommand(Command[P]):
    @staticmethod
    def function(
        table: TableSource,
        label: str | Sequence[str] | None = None,
        target: TableSource | None = None,
        *_: P.args,
        **options: P.kwargs,
    ) -> Comparison:
        """Runs methods, or sets of inputs, on the same folds, or adapts each to the same target.

        Parameters
        ----------
        table
            A file, a DataFrame, or a folder with one subfolder of images per class.
        label
            The column to learn, or one for each finding.
        target
            Another hospital's table, whose labels only score the runs.

        Returns
        -------
        Comparison
            Each run's metrics, its paired difference from the best, and its times.

        Examples
        --------
        >>> runs = {"methods": ["auto"], "sweep": {"trees": [0, 20]}}
        >>> comparison = hilum.compare("cases.csv", label="diagnosis", first_folds=1, **runs)
        >>> [run["name"] for run in comparison["runs"]]
        ['auto:trees=0', 'auto:trees=20']
        >>> sets = [["age"], ["age", "sex"]]
        >>> comparison = hilum.compare("cases.csv", label="diagnosis", first_folds=1, inputs=sets)
        >>> comparison["added_value"][0]["added"]
        ['sex']
        >>> hilum.compare("cases.csv", label="diagnosis")
        Traceback (most recent call last):
        hilum.errors.HilumError: Say what to compare...
        """
        return _compare(table, target, parse_options(CompareOptions, {"label": label, **options}))


compare = _CompareCommand(CompareOptions).function


def _compare(table: TableSource, target: TableSource | None, chosen: CompareOptions) -> Comparison:
    target = chosen.target if target is None else target
    chosen.check_fits(with_target=target is not None)
    configs = planned(chosen)
    if chosen.out:
        for path in (chosen.out / PAGE, chosen.out / DATA, private_folder(chosen.out) / CASES):
            check_output(path, table, target, overwrite=chosen.overwrite)
    reading = announced(read_training(table, chosen))
    for config in configs.values():
        config.method.check(reading.cohort.task)
    if target is not None:
        Classes.required(reading.cohort.task, "--target")
    sets = input_sets(reading, chosen.inputs)
    chosen.check_benefit("two sets of --inputs", given=len(sets) > 1, task=reading.cohort.task)
    setup = Setup.after(reading, chosen)
    sets = [each.audited(setup) for each in sets]
    for notice in (notice for each in sets for notice in each.notices()):
        say(notice)
    trial = on_folds(setup, chosen) if target is None else on_target(setup, chosen, target)
    leaderboard = Leaderboard(trial, chosen, setup, sets)
    runs = crossed(configs, sets)
    names = [run.name for run in runs]
    for done, run in enumerate(runs, start=1):
        say(f"Run {done} of {len(runs)}: {run.name}")
        own = run.inputs.applied(setup) if run.inputs else setup
        seeds = chosen.seeds_for(quick=run.config.method.quick)
        fitters = [Fitter(own, replace(run.config, seed=seed)) for seed in seeds]
        _attempt(run, fitters, trial, leaderboard)
        if chosen.out and is_main_process():
            leaderboard.comparison(waiting=names[done:]).write(chosen.out)
    if len(leaderboard.failed) == len(names):
        raise HilumError(f"No run finished. {names[0]}: {leaderboard.failed[names[0]]}")
    return leaderboard.comparison(waiting=[])


def _attempt(
    run: PlannedRun, fitters: list[Fitter], trial: Trial, leaderboard: Leaderboard
) -> None:
    fits = []
    try:
        for number, fitter in enumerate(fitters, start=1):
            if len(fitters) > 1:
                say(f"Seed {number} of {len(fitters)}; --seeds sets how many.")
            fits.append(trial.run(fitter))
            if is_main_process():
                fitter.discard_checkpoints()
        leaderboard.add(run, fits)
    except Exception as error:  # Whatever ends one run, such as a lack of memory, spares the rest.
        cause = str(error) if isinstance(error, HilumError) else repr(error)
        leaderboard.failed[run.name] = cause
        say(f"{run.name} failed: {cause}")
