"""`compare`: methods and ablations on the same folds."""

from collections.abc import Callable
from typing import Any

import numpy as np

from hilum.cohort.table import TableSource
from hilum.console import say
from hilum.errors import HilumError
from hilum.files import check_output
from hilum.options import parse_options
from hilum.training.processes import is_main_process
from hilum.workflows.compare_folds import Outcome, fold_outcome, outcome_key
from hilum.workflows.compare_options import CompareOptions
from hilum.workflows.compare_plan import planned
from hilum.workflows.compare_results import FIGURES, PAGE, Comparison, Standings
from hilum.workflows.fitting import Fitter, Recipe
from hilum.workflows.setup import Setup
from hilum.workflows.study import _unsafe
from hilum.workflows.validation import main_folds

Trial = Callable[[Fitter], list[Outcome]]


def compare(table: TableSource, label: str | None = None, **options: Any) -> Comparison:
    """Each run's figures, its paired difference from the best, and its times.

    The options are those of `hilum compare`; `methods` is a list, `sweep` a dictionary of lists.
    """
    chosen = parse_options(CompareOptions, {"label": label, **options})
    recipes = planned(chosen)
    if chosen.out:
        for name in (PAGE, FIGURES):
            check_output(chosen.out / name, table)
    setup = Setup.of(table, chosen)
    standings, trial = _on_folds(setup, chosen)
    names = list(recipes)
    for done, name in enumerate(names, start=1):
        say(f"Run {done} of {len(names)}: {name}")
        _attempt(name, setup, recipes[name], trial, standings)
        if chosen.out and is_main_process():
            standings.comparison(waiting=names[done:]).write(chosen.out)
    if len(standings.failed) == len(names):
        raise HilumError(f"No run finished. {names[0]}: {standings.failed[names[0]]}")
    return standings.comparison(waiting=[])


def _attempt(name: str, setup: Setup, recipe: Recipe, trial: Trial, standings: Standings) -> None:
    fitter = Fitter(setup, recipe)
    try:
        standings.add(name, recipe, trial(fitter))
    except Exception as error:  # Whatever ends one run, such as a lack of memory, spares the rest.
        cause = str(error) if isinstance(error, HilumError) else repr(error)
        standings.failed[name] = cause
        say(f"{name} failed: {cause}")
    else:
        if is_main_process():
            fitter.discard_checkpoints()


def _on_folds(setup: Setup, options: CompareOptions) -> tuple[Standings, Trial]:
    folds = main_folds(setup.cohort, options)
    masks = [folds == fold for fold in np.unique(folds)[: options.first_folds]]

    def trial(fitter: Fitter) -> list[Outcome]:
        keys = [outcome_key(fitter, scored.tobytes()) for scored in masks]
        kept = [None if options.fresh else Outcome.kept(key) for key in keys]
        if reused := sum(outcome is not None for outcome in kept):
            say(f"Reusing {reused} of {len(masks)} folds from before; --fresh fits them again.")
        outcomes: list[Outcome] = []
        for scored, key, outcome in zip(masks, keys, kept, strict=True):
            if outcome is None:
                outcome = fold_outcome(fitter, scored, time_prediction=not outcomes)
                outcome.keep(key)
            outcomes.append(outcome)
        return outcomes

    facts = {
        "scheme": options.split,
        "folds": options.folds,
        "folds_scored": len(masks),
        "unsafe": list(_unsafe(setup, options)),
    }
    scored = setup.cohort.take(np.concatenate([np.flatnonzero(mask) for mask in masks]))
    return Standings(scored, ("auroc", "accuracy"), options.seed, facts), trial
