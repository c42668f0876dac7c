"""From the cells of a label column to the names of classes."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from hilum.errors import HilumError, nearest_names
from hilum.tables.cells import (
    fold,
    quoted,
)
from hilum.tasks.finding_names import holds, is_joined
from hilum.tasks.label_cells import truth
from hilum.tasks.options import TaskOptions

_NEGATIVE = re.compile(
    r"normal|healthy|controls?|others?|rest|none|benign|regular|censored|living"
    r"|mild|low|alive|survived|survivor|cured|recovered|discharged|正常|存活"
    r"|(no|not|without)\b.*|(non|no_|not_|非).+|.*\bnegative"
)
_POSITIVE = re.compile(
    r"ill|sick|diseased?|abnormal|event|case|malignant|severe|critical"
    r"|high|dead|died|death|deceased|死亡|(.*\b)?positive"
)


def against_the_rest(labels: np.ndarray, finding: str, notices: list[str]) -> np.ndarray:
    """Each label as the finding or as the rest. The notice lists the spellings taken each way."""
    rest = "rest" if fold(finding) == "other" else "other"
    spellings = [name for name in pd.Series(labels).value_counts().index if name]
    sides = {name: finding if holds(name, finding) else rest for name in spellings}
    # Those that come nearest to the finding are the ones to check.
    spellings.sort(key=lambda name: (fold(finding) not in fold(name), is_joined(name)))
    notices += [
        f"Taken as {side}: {quoted(taken, 12)}."
        for side in (finding, rest)
        if (taken := [name for name in spellings if sides[name] == side])
    ]
    return pd.Series(labels, dtype=object).map(sides | {"": ""}).to_numpy(object)


def in_order(classes: list[str], left_out: list[str], given: Sequence[str]) -> list[str]:
    """In the order of `--order`, or else sorted."""
    if not given:
        return sorted(classes, key=natural_order)
    order = [named_class(name, [*classes, *left_out], "--order") for name in given]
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
        positive = named_class(options.positive, classes, "--positive")
        if len(classes) > 2:
            raise HilumError(
                f"--positive needs two classes, and {header!r} has {len(classes)}. To learn one "
                f"class against the rest, give --finding {positive!r}."
            )
        return positive
    if len(classes) != 2:
        return None
    return finding or (classes[1] if options.order else _likely_positive(classes, patients))


def natural_order(name: str) -> list[str | int]:
    parts = re.split(r"(\d{1,18})", name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]


def named_class(name: str, classes: Sequence[str], option: str) -> str:
    for known in classes:
        if fold(known) == fold(name):
            return known
    raise HilumError(f"{option} names {name!r}, which is no class. {nearest_names(name, classes)}")


def _likely_positive(classes: list[str], patients: dict[str, int]) -> str:
    if all(re.fullmatch(r"-?\d+", fold(name)) for name in classes):
        return max(classes, key=lambda name: int(fold(name)))

    return max(reversed(classes), key=lambda name: (illness(name), -patients[name]))


def illness(name: str) -> int:
    """1 for a label that reads as ill, 0 for neither, and below for one that reads as well."""
    key = fold(name)
    if truth(name) is False or _NEGATIVE.fullmatch(key):
        return -1 - bool(re.match(r"(non|not?\b|not?_|非)", key))
    return int(bool(truth(name) or _POSITIVE.fullmatch(key)))
