"""What holds for the cells of any label column: spellings, unknowns and `--label-as`."""

import re
from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pandas as pd

from hilum.tables.cells import commonest_spellings, counted, fold, is_missing, mapped
from hilum.tables.table import Table

BLANK, UNKNOWN = "blank", "unknown"
"""The words of `--label-as` for an empty cell, and for a label that is not known."""

_YES = "1 y t yes true + pos positive checked present ja oui si sí wahr vrai 是 有 阳性"
_NO = "0 n f no false - neg negative unchecked absent nein non falsch faux 否 无 阴性"
_TRUTH = dict.fromkeys(_YES.split(), True) | dict.fromkeys(_NO.split(), False)


def label_cells(
    table: Table,
    header: str,
    unlabelled: Sequence[str],
    label_as: Mapping[str, str],
    notices: list[str],
) -> np.ndarray:
    """Each row's label as it is most often spelled; "" where it is not known."""
    cells = table.columns[header]
    spellings = commonest_spellings(cells)
    unknown = {fold(word) for word in unlabelled}
    # Missing in a lab column, yet real labels: "-" beside "+", and "?" once it is off the list.
    meaningful = {"?", "inf"} | ({"-"} if "+" in spellings else set())
    blank = {key for key in spellings if is_missing(key) and key not in meaningful}
    labels = {key: "" if key in unknown | blank else name for key, name in spellings.items()}
    renamed = set()
    for old, new in label_as.items():
        for key in (blank if fold(old) in (BLANK, "") else {fold(old)}) & spellings.keys():
            labels[key] = "" if fold(new) in (UNKNOWN, "") else spellings.get(fold(new), new)
            renamed.add(f"{old}={new}")
    if renamed:
        notices.append(f"{header!r} is read with --label-as {', '.join(sorted(renamed))}.")
    read = mapped(cells, lambda cell: labels[fold(cell)])
    if (read == "").any():
        names = mapped(cells, lambda cell: "" if fold(cell) in blank else spellings[fold(cell)])
        notices.append(_unlabelled_notice(header, names[read == ""], set(labels.values())))
    return read


def _unlabelled_notice(header: str, names: np.ndarray, labels: Collection[str]) -> str:
    counts = pd.Series(names).value_counts()
    kinds = ", ".join(
        f"{count} {repr(name) if name else 'empty'}" for name, count in counts.items()
    )
    notice = f"{header!r} gives no label in {counted(len(names), 'row')} ({kinds})."
    truths = {truth(label): label for label in labels}
    if "" in counts and True in truths and len(labels) <= 4:
        return f"{notice} If empty means no, give --label-as {BLANK}={truths.get(False, 0)}."
    return notice


def truth(label: str) -> bool | None:
    """Whether a label is a way to write yes or no."""
    return _TRUTH.get(fold(label))


def one_spelling_of_yes_and_no(labels: np.ndarray, header: str, notices: list[str]) -> np.ndarray:
    """0, FALSE, N and no as one label, unless other codes show that the column is no yes-or-no."""
    names = [name for name in pd.Series(labels).value_counts().index if name]
    if any(truth(name) is None and re.fullmatch(r"[\d.]+|[a-z]", fold(name)) for name in names):
        return labels
    commonest: dict[bool | None, str] = {}
    merged = {
        name: commonest.setdefault(truth(name), name) for name in names if truth(name) is not None
    }
    changed = {old: new for old, new in merged.items() if old != new}
    if not changed:
        return labels
    read_as = ", ".join(f"{old!r} as {new!r}" for old, new in changed.items())
    notices.append(f"{header!r} spells yes and no in several ways: read {read_as}.")
    return pd.Series(labels, dtype=object).replace(changed).to_numpy(object)
