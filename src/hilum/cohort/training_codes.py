"""Taking a training table's codes for "missing", and its impossible values, as missing."""

from dataclasses import replace

import numpy as np

from hilum.cohort.cases import Cohort
from hilum.cohort.named_inputs import accepted_inputs, declared_codes
from hilum.cohort.schema import Description
from hilum.tables.missing_codes import find_codes, is_declared, looks_like_code, named
from hilum.tables.options import FileOptions


def without_codes(cohort: Cohort, options: FileOptions, notices: list[str]) -> Cohort:
    """Its `unfamiliar` marks the cells that were found, and its schema keeps the codes."""
    numbers, categories, marks = dict(cohort.numbers), dict(cohort.categories), {}
    accepted = accepted_inputs(options, cohort.schema, {})
    codes = declared_codes(options, cohort.schema, {})
    for name, cells in cohort.categories.items():
        if name in codes:
            categories[name] = np.where(np.isin(cells, codes[name]), "", cells)
    for name, values in cohort.numbers.items():
        given = is_declared(values, codes.get(name, ()))
        found = find_codes(np.where(given, np.nan, values) if given.any() else values, name)
        if name in accepted:
            found &= looks_like_code(values)
        if found.any():
            marks[name] = found
            # An impossible value is one patient's, and is not stored.
            usual = np.unique(values[found & looks_like_code(values)]).tolist()
            codes[name] = (*codes.get(name, ()), *(f"{code:.10g}" for code in usual))
        if (taken := found | given).any():
            numbers[name] = np.where(taken, np.nan, values)
            notices.append(codes_notice(name, named(values[taken])))
    schema = cohort.schema.with_descriptions(
        {name: Description(missing_codes=each) for name, each in codes.items()}
    )
    return replace(cohort, schema=schema, numbers=numbers, categories=categories, unfamiliar=marks)


def codes_notice(name: str, cells: str) -> str:
    return f"{name!r} holds codes or impossible values, taken as missing: {cells}."
