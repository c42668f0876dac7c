"""Table 1: the cases' characteristics, by outcome and by site."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from hilum.evaluation import subgroups
from hilum.evaluation.public import FEW
from hilum.evaluation.sites import POOLED
from hilum.evaluation.study_cases import StudyCases
from hilum.privacy import MIN_PATIENTS, count_patients, enough_patients
from hilum.report.paper.sheets import Sheet
from hilum.report.paper.suppression import pooled_rows, withheld_cells
from hilum.report.paper.variables import (
    MISSING,
    Variable,
    inputs_of,
    outcome_details,
    outcome_division,
)

WITHHELD = "*"
_COUNTS = "Counts are of cases, with their percentage of the column, missing values included."
_RULE = (
    f"{WITHHELD} Withheld: it rests on fewer than five patients, or would let such a count be "
    "worked out from the totals. A median or a quartile needs five patients on each side."
)


def characteristics(cases: StudyCases, columns: Sequence[str], *, exact: bool) -> list[Sheet]:
    fewest = 1 if exact else cases.fewest
    names, _ = outcome = outcome_division(cases, min(fewest, MIN_PATIENTS))
    variables = [*outcome_details(cases), *inputs_of(cases, columns, fewest)]
    by_outcome = subgroups.levels(outcome, cases.groups, min(fewest, MIN_PATIENTS), len(names))
    sheets = [_Table(cases, by_outcome, exact).sheet("outcome", variables)]
    sites = [*cases.sites.names, subgroups.NOT_RECORDED], cases.sites.codes
    if len(by_site := subgroups.levels(sites, cases.groups, fewest, rest=POOLED)) > 1:
        # In the groups of the first table, or the two would give a small one away.
        levels = [*(name for name, _ in by_outcome), MISSING]
        first = [Variable("Outcome", levels, _positions(by_outcome))] * (len(by_outcome) > 1)
        sheets.append(_Table(cases, by_site, exact).sheet("site", [*first, *variables]))
    return sheets


def _positions(levels: list[subgroups.Level]) -> np.ndarray:
    return np.argmax([members for _, members in levels], axis=0)


class _Table:
    def __init__(self, cases: StudyCases, columns: list[subgroups.Level], exact: bool) -> None:
        self._cases, self._groups, self._exact = cases, cases.groups, exact
        self._column = _positions(columns)
        everyone = "All", np.ones(len(cases.groups), bool)
        self._columns = [everyone, *(columns if len(columns) > 1 else ())]

    def sheet(self, by: str, variables: list[Variable]) -> Sheet:
        members = [own for _, own in self._columns]
        rows = [["Patients", "n", *(f"{count_patients(self._groups[own]):,}" for own in members)]]
        if count_patients(self._groups) < len(self._groups):
            rows.append(["Cases", "n", *(f"{own.sum():,}" for own in members)])
        rows += [row for variable in variables for row in self._rows(variable)]
        header = ["Characteristic", "Value", *(name for name, _ in self._columns)]
        notes = [_COUNTS, "A characteristic with no row for missing values has none."]
        notes += [_RULE] * any(WITHHELD in cell for row in rows for cell in row[2:])
        return Sheet(f"table-1-by-{by}", f"Characteristics, by {by}", header, rows, notes, keys=2)

    def _rows(self, variable: Variable) -> Iterator[list[str]]:
        title = variable.name
        if variable.unit.casefold() not in re.split(r"[\s_()\[\],]", f"{title.casefold()} "):
            title += f" ({variable.unit})"
        withheld = self._withheld(variable)
        if (numbers := variable.numbers) is not None and not variable.level.all():
            medians = [
                self._median(numbers, own & ~np.isnan(numbers), none=WITHHELD if hidden else "n/a")
                for hidden, (_, own) in zip(withheld[-1], self._columns, strict=True)
            ]
            yield [title, "Median (IQR)", *medians]
        for k, name in enumerate(variable.levels):
            if (variable.implied and k == 0) or not (has := variable.level == k).any():
                continue
            cells = [
                WITHHELD if hidden else f"{(has & own).sum():,} ({has[own].mean():.0%})"
                for hidden, (_, own) in zip(withheld[k], self._columns, strict=True)
            ]
            if withheld[k, 0] and not enough_patients(self._groups[has]):
                cells[0] = FEW
            yield [title, name, *cells]

    def _withheld(self, variable: Variable) -> np.ndarray:
        """[levels, columns], with the total first."""
        withheld = np.zeros((len(variable.levels), len(self._columns)), bool)
        if not self._exact:
            spare = [variable.implied and k == 0 for k in range(len(withheld))]
            # Subgroups are pooled by the same number, so the two do not add up to a small count.
            fewest = MIN_PATIENTS if variable.implied else self._cases.fewest
            pool = pooled_rows(variable.level, self._groups, spare, fewest)
            withheld[list(pool), 0] = True
            withheld[:, 1:] = withheld_cells(
                variable.level, self._column, self._groups, spare, pool
            )
        return withheld

    def _median(self, numbers: np.ndarray, cases: np.ndarray, none: str) -> str:
        values, groups = numbers[cases], self._groups[cases]
        if not len(values):
            return none
        quartiles = np.quantile(values, [0.25, 0.5, 0.75])
        shown = [
            self._exact or all(enough_patients(groups[side]) for side in (values <= q, values >= q))
            for q in quartiles
        ]
        spread = np.ptp(np.nanquantile(numbers, [0.25, 0.75])) or np.nanstd(numbers)
        low, median, high = (_written(each, spread) for each in quartiles)
        if not shown[1]:
            return WITHHELD
        return f"{median} ({low} to {high})" if all(shown) else f"{median} ({WITHHELD})"


def _written(number: float, spread: float) -> str:
    """To two digits of itself or of the spread, so that a pH keeps what tells columns apart."""
    size = min((each for each in (abs(number), spread) if each > 1e-12), default=10)
    places = max(0, 1 - int(np.floor(np.log10(size))))
    return f"{number:z,.{places}f}".replace("-", "−") if number else "0"
