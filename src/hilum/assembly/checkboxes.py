"""Checkboxes, which an export may write as unticked on the rows of every other form too."""

import re
from collections import defaultdict
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from hilum.assembly.layout import Layout
from hilum.assembly.profile import TableProfile
from hilum.assembly.table_ids import read_ids
from hilum.tables.cells import fold, mapped

_CHOICE = re.compile(r"(.+?)(___\w+| \(choice=.*\))")


def without_stray_boxes(profile: TableProfile, layout: Layout) -> TableProfile:
    """A form's rows are told by the dates that they fill. A question's forms have some tick."""
    table, questions = profile.table, defaultdict(list)
    for header in table.columns:
        if choice := _CHOICE.fullmatch(header):
            questions[choice[1]].append(header)
    if not (questions and profile.dates):
        return profile
    dated = np.array([profile.filled(date) for date in profile.dates])
    forms = np.unique(dated.T, axis=0, return_inverse=True)[1].ravel()
    patients, columns = read_ids(table, layout.patient)[0].codes, dict(table.columns)
    for boxes in questions.values():
        ticked = np.any([mapped(columns[box], _is_ticked, bool) for box in boxes], axis=0)
        own = np.isin(forms, forms[ticked])
        stray = ~own & np.isin(patients, patients[own])
        columns |= {box: pc.if_else(stray, None, columns[box]) for box in boxes}
    return TableProfile(replace(table, columns=columns))


def _is_ticked(cell: str) -> bool:
    return fold(cell) not in ("", "0", "0.0", "unchecked")
