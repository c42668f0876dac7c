"""The one check of new cases against the model's description of each input.

`judge` looks at a sample of a table and stops it if a whole column is wrong. `apply` then holds
each case to the description by itself, so no answer depends on where the parts of a table end.
"""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from hilum.cohort import mismatches, ranges
from hilum.cohort.cases import Cohort
from hilum.cohort.named_inputs import accepted_inputs, declared_codes
from hilum.cohort.schema import Column, Description, Role, Schema
from hilum.cohort.spellings import respellings
from hilum.cohort.training_codes import codes_notice
from hilum.errors import HilumError
from hilum.tables.missing_codes import is_declared, named
from hilum.tables.options import FileOptions

_EXAMPLES = 5
_MOST_COUNTED = 100
_USUAL_SHARE = 0.1


class InputCheck:
    def __init__(
        self,
        schema: Schema,
        options: FileOptions | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> None:
        """`headers` gives the table's header of each of the model's columns."""
        self._headers, options = headers or {}, options or FileOptions()
        self._columns = {
            column.name: (column, column.description)
            for column in schema.columns
            if column.description and column.role in (Role.NUMBER, Role.CATEGORY)
        }
        self.accepted = accepted_inputs(options, schema, self._headers)
        self._codes = declared_codes(options, schema, self._headers)
        self._usual: dict[str, list[str]] = {}
        self._wrong: set[str] = set()
        self._cases = 0
        self._taken: dict[str, Counter[float]] = {}
        self._unknown: dict[str, tuple[int, list[str]]] = {}

    def judge(self, sample: Cohort, patients: int, table: str, faults: dict[str, str]) -> list[str]:
        """Raises for wrong columns, and for `faults` found already, unless they are accepted."""
        numbers, categories = {}, {}
        for name, (_, description) in self._columns.items():
            if name in sample.numbers and name not in faults:
                values = sample.numbers[name]
                numbers[name] = np.where(self._is_code(name, values), np.nan, values)
            elif name in sample.categories and description.values:
                cells = sample.categories[name]
                shares = pd.Series(cells[cells != ""]).value_counts(normalize=True)
                self._usual[name] = shares.index[shares >= _USUAL_SHARE].tolist()
                cells = self._respelled(name, cells, description)
                categories[name] = cells[cells != ""]
        filled = {name: values[~np.isnan(values)] for name, values in numbers.items()}
        faults = faults | mismatches.find_in_part(numbers, sample, patients)
        faults |= mismatches.find(filled, categories, sample.schema, patients)
        self._wrong = set(faults)
        said = {name: f"{self._header(name)!r} {fault}" for name, fault in faults.items()}
        if refused := [name for name in faults if name not in self.accepted]:
            raise HilumError(mismatches.refusal(table, {name: said[name] for name in refused}))
        return [f"Accepted, with its rows marked as unfamiliar: {each}" for each in said.values()]

    def apply(self, cohort: Cohort) -> Cohort:
        """With codes taken as missing, values in the model's spelling, and `unfamiliar` set."""
        numbers, categories = dict(cohort.numbers), dict(cohort.categories)
        marks = dict(cohort.unfamiliar)
        self._cases += len(cohort)

        def mark(name: str, cases: np.ndarray) -> None:
            if cases.any():
                marks[name] = marks.get(name, False) | cases

        for name in self._worth_a_look(cohort):
            numbers[name], odd = self._number(*self._columns[name], numbers[name])
            mark(name, odd)
        for name in filter(self._columns.__contains__, cohort.categories):
            categories[name], odd = self._category(*self._columns[name], categories[name])
            mark(name, odd)
        return replace(cohort, numbers=numbers, categories=categories, unfamiliar=marks)

    def take_notices(self) -> list[str]:
        """On the cases that `apply` has seen since the last call."""
        notices = [codes_notice(self._header(n), named(each)) for n, each in self._taken.items()]
        notices += [
            f"Column {name!r}: {count} of {self._cases} values were unseen or rare in training "
            f"({', '.join(map(repr, examples))}), and count as missing."
            for name, (count, examples) in self._unknown.items()
        ]
        self._cases, self._taken, self._unknown = 0, {}, {}
        return notices

    def _worth_a_look(self, cohort: Cohort) -> list[str]:
        """One comparison of all the numbers spares most columns a closer one."""
        names = [name for name in cohort.numbers if name in self._columns]
        bounds = np.array([self._plain_range(name) for name in names]).reshape(-1, 2, 1)
        values = np.array([cohort.numbers[name] for name in names]).reshape(len(names), len(cohort))
        beyond = ((values < bounds[:, 0]) | (values > bounds[:, 1])).sum(axis=1)
        return [names[index] for index in np.flatnonzero(beyond)]

    def _plain_range(self, name: str) -> tuple[float, float]:
        """Values within it need no look. It is empty where any value may need one."""
        description = self._columns[name][1]
        special = description.values or name in self._codes or name in self._wrong
        if special or not description.percentiles:
            return np.inf, -np.inf
        return description.percentiles[0], description.percentiles[-1]

    def _is_code(self, name: str, values: np.ndarray) -> np.ndarray:
        found = ranges.codes(values, self._columns[name][1])
        return found | is_declared(values, self._codes[name]) if name in self._codes else found

    def _number(
        self, column: Column, description: Description, values: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        name, taken = column.name, self._is_code(column.name, values)
        if name not in self.accepted:
            taken |= ranges.impossible(values, column, description)
        is_wrong = name in self._wrong
        odd = ~np.isnan(values) if is_wrong else ranges.unusual(values, column, description)
        if not taken.any():
            return values, odd
        counts = self._taken.setdefault(name, Counter())
        for value in values[taken].tolist():
            # Past so many different ones, they are counted together, as `named` expects.
            counts[value if value in counts or len(counts) < _MOST_COUNTED else np.inf] += 1
        return np.where(taken, np.nan, values), odd | taken

    def _category(
        self, column: Column, description: Description, given: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        name, known = column.name, {"", *description.values}
        if name not in self._wrong and name not in self._codes and known.issuperset(given):
            return given, np.zeros(len(given), bool)
        cells = self._respelled(name, given, description)
        unknown = np.array([cell not in known for cell in cells], bool)
        if description.values and unknown.any():
            count, examples = self._unknown.get(name, (0, []))
            examples = list(dict.fromkeys([*examples, *cells[unknown]]))[:_EXAMPLES]
            self._unknown[name] = count + int(unknown.sum()), examples
        if name in self._wrong:
            return cells, given != ""
        was_code = (cells == "") & (given != "")
        return cells, was_code | (unknown & ranges.knows_every_value(description))

    def _respelled(self, name: str, cells: np.ndarray, description: Description) -> np.ndarray:
        changes = respellings(set(cells), description.values, self._usual.get(name, ()))
        changes |= dict.fromkeys(self._codes.get(name, ()), "")
        return np.array([changes.get(cell, cell) for cell in cells], object) if changes else cells

    def _header(self, name: str) -> str:
        return self._headers.get(name, name)
