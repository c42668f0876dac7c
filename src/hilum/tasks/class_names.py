"""From the cells of a label column to the names of classes."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from hilum.errors import HilumError, nearest_names
from hilum.tables.cells import (
    commonest_spellings,
    counted,
    distinct,
    fold,
    is_missing,
    mapped,
    quoted,
)
from hilum.tables.table import Table
from hilum.tasks.options import TaskOptions

_JOINS = "|;/,"
_NEGATIVE = re.compile(
    r"0|-|n|f|false|neg|negative|normal|healthy|controls?|others?|rest|none|absent|benign|regular"
    r"|mild|low|alive|survived|survivor|cured|recovered|discharged|nein|否|无|阴性|正常|存活"
    r"|(no|not|without)\b.*|(non|no_|not_|非).+|.*\bnegative"
)
_POSITIVE = re.compile(
    r"1|\+|y|t|yes|true|pos|ill|sick|diseased?|abnormal|present|case|malignant|severe|critical"
    r"|high|dead|died|death|deceased|ja|oui|是|有|阳性|死亡|(.*\b)?positive"
)


def read_names(
    table: Table, header: str, finding: str | None, unlabelled: Sequence[str], notices: list[str]
) -> np.ndarray:
    """Each row's class as it is most often spelled; "" where it is not known."""
    if not finding:
        _refuse_joined_labels(table, header)
    cells = table.columns[header]
    spellings = commonest_spellings(cells)
    unknown = {fold(word) for word in unlabelled}
    # Missing in a lab column, yet real labels: "-" beside "+", and "?" once it is off the list.
    meaningful = {"?", "inf"} | ({"-"} if "+" in spellings else set())
    blank = {key for key in spellings if is_missing(key) and key not in meaningful}
    classes = {key: name for key, name in spellings.items() if key not in unknown | blank}
    if finding:
        rest = rest_class(finding)
        classes = {key: finding if _holds(key, finding) else rest for key in classes}
    labels = mapped(cells, lambda cell: classes.get(fold(cell), ""))

    if (labels == "").any():
        names = mapped(cells, lambda cell: "" if fold(cell) in blank else spellings[fold(cell)])
        counts = pd.Series(names[labels == ""]).value_counts()
        kinds = ", ".join(
            f"{count} {repr(name) if name else 'empty'}" for name, count in counts.items()
        )
        notices.append(f"{header!r} gives no label in {counted(counts.sum(), 'row')} ({kinds}).")
    return labels


def rest_class(finding: str) -> str:
    return "rest" if fold(finding) == "other" else "other"


def _holds(label: str, finding: str) -> bool:
    part = rf"(^|[{_JOINS}]) ?{re.escape(fold(finding))} ?($|[{_JOINS}])"
    return re.search(part, label) is not None


def spelled_finding(table: Table, header: str, finding: str) -> str:
    """The finding as the table spells it."""
    labels = list(reversed(commonest_spellings(table.columns[header]).values()))
    parts = [part.strip() for label in labels for part in re.split(f"[{_JOINS}]", label)]
    if not any(_holds(fold(label), finding) for label in labels):
        nearest = nearest_names(finding, filter(None, parts))
        raise HilumError(f"No label in {header!r} holds the finding {finding!r}. {nearest}")
    return next((name for name in parts + labels if fold(name) == fold(finding)), finding)


def _refuse_joined_labels(table: Table, header: str) -> None:
    values, codes = distinct(table.columns[header])
    for code, value in enumerate(values):
        if re.search(r"\S\s*[|;]\s*\S", value):
            raise HilumError(
                f"{table.where(header, int(np.argmax(codes == code)))}: {value!r} is several "
                "labels joined by '|' or ';'. Pick one finding to learn against the rest with "
                f"--finding, as in --finding {re.split('[|;]', value)[0].strip()!r}."
            )


def in_order(classes: list[str], left_out: list[str], given: Sequence[str]) -> list[str]:
    """In the order of `--order`, or else sorted."""
    if not given:
        return sorted(classes, key=_natural)
    order = [_named_class(name, [*classes, *left_out], "--order") for name in given]
    if absent := [name for name in classes if name not in order]:
        raise HilumError(f"--order must name every class, and lacks {quoted(absent, 10)}.")
    if len(set(order)) < len(order):
        raise HilumError("--order names a class twice. Name each once, the mildest first.")
    return [name for name in order if name in classes]


def positive_class(
    header: str,
    classes: list[str],
    patients: dict[str, int],
    finding: str | None,
    options: TaskOptions,
) -> str | None:
    if options.positive is not None:
        positive = _named_class(options.positive, classes, "--positive")
        if len(classes) > 2:
            raise HilumError(
                f"--positive needs two classes, and {header!r} has {len(classes)}. To learn one "
                f"class against the rest, give --finding {positive!r}."
            )
        return positive
    if len(classes) != 2:
        return None
    return finding or (classes[1] if options.order else _likely_positive(classes, patients))


def _natural(name: str) -> list[str | int]:
    parts = re.split(r"(\d{1,18})", name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]


def _named_class(name: str, classes: Sequence[str], option: str) -> str:
    for known in classes:
        if fold(known) == fold(name):
            return known
    raise HilumError(f"{option} names {name!r}, which is no class. {nearest_names(name, classes)}")


def _likely_positive(classes: list[str], patients: dict[str, int]) -> str:
    if all(re.fullmatch(r"-?\d+", fold(name)) for name in classes):
        return max(classes, key=lambda name: int(fold(name)))

    def illness(name: str) -> tuple[int, int]:
        key = fold(name)
        denial = re.match(r"(non|not?\b|not?_|非)", key)
        meaning = -1 - bool(denial) if _NEGATIVE.fullmatch(key) else bool(_POSITIVE.fullmatch(key))
        return meaning, -patients[name]

    return max(reversed(classes), key=illness)
