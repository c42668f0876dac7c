"""Patient ids: one key for all spellings of an id, and whether two tables share their ids."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from decimal import Decimal
from itertools import takewhile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hilum.tables.cells import is_missing, normalised, tidy

_NO_ID = frozenset({"unknown", "none", "missing", "anonymous"})
_RUNS = re.compile(r"\d+|[^\W\d_]+")
_SAVED_AS_FLOAT = re.compile(r"\d{1,18}[.,]0{1,2}|\d[.,]\d{1,17}e\+?[01]?\d")
_GROUPED_DIGITS = re.compile(r"\d[ ,'’]\d|(\d\D?){6}")
_COUNTER = re.compile(r"(.*?)(\d{1,18})")
_ROUND_START = re.compile(r"(\d{0,2}|(19|20)\d\d)0*")


def as_id(cell: str) -> str:
    if cell.isalnum() and cell[-1].isdigit():  # the usual id, and there may be millions
        return cell
    return "" if is_missing(cell) or cell.strip().casefold() in _NO_ID else tidy(cell)


def id_keys(ids: Sequence[str]) -> list[str]:
    """One key for `7`, `7.0` and `007`, or for `P-07` and `p7`.

    `943 476 0007` is `9434760007` if both are there. `1-12` is neither `11-2` nor `112`.
    """
    typed = pa.array(ids, pa.string())
    if pc.all(pc.match_substring_regex(typed, r"^([A-Za-z]*[0-9]+)?$")).as_py():  # The usual ids.
        plain = pc.replace_substring_regex(pc.ascii_lower(typed), r"^([a-z]*)0+([0-9])", r"\1\2")
        return plain.to_numpy(zero_copy_only=False).tolist()
    runs = [None if id_.isdecimal() and id_.isascii() else _runs(id_) for id_ in ids]
    keys = [
        (id_.lstrip("0") or "0") if parts is None else _key(parts) or id_
        for id_, parts in zip(ids, runs, strict=True)
    ]
    joined = {
        key: _key(_RUNS.findall("".join(parts)))
        for id_, key, parts in zip(ids, keys, runs, strict=True)
        if parts and "-" in key and _GROUPED_DIGITS.search(id_)
    }
    present, claims = set(keys) if joined else set(), Counter(joined.values())
    same = {key: whole for key, whole in joined.items() if whole in present and claims[whole] == 1}
    return [same.get(key, key) for key in keys]


def _runs(id_: str) -> list[str]:
    text = (id_ if id_.isascii() else normalised(id_)).casefold()
    if _SAVED_AS_FLOAT.fullmatch(text) and not (number := Decimal(text.replace(",", "."))) % 1:
        text = str(int(number))
    return _RUNS.findall(text)


def _key(runs: list[str]) -> str:
    key = ""
    for run in runs:
        if run.isdecimal():
            run = "-" * key[-1:].isdecimal() + (run.lstrip("0") or "0")
        key += run
    return key


def id_codes(ids: Sequence[str]) -> np.ndarray:
    """A number for each id, rising as 1, 2, ..., 10 do and shared by its spellings; -1 for ""."""
    encoded = pa.array([key or None for key in id_keys(ids)], pa.string()).dictionary_encode()
    keys = pa.table({"length": pc.utf8_length(encoded.dictionary), "key": encoded.dictionary})
    order = pc.sort_indices(keys, [("length", "ascending"), ("key", "ascending")]).to_numpy()
    return np.append(np.argsort(order), -1)[encoded.indices.fill_null(-1).to_numpy()]


def shared_ids(new: Sequence[str], earlier: Sequence[str]) -> tuple[np.ndarray, bool]:
    """Which `new` ids are among the `earlier`, and whether chance cannot explain that many.

    Chance can where two hospitals both count 1, 2, 3, but not for long record numbers.
    """
    from scipy.special import gammainc

    keys = id_keys([*new, *earlier])
    own, known = keys[: len(new)], set(keys[len(new) :]) - {""}
    shared = np.array([key in known for key in own], bool)
    if not (matches := len(known.intersection(own))):
        return shared, False
    expected = _expected_matches(set(own) - {""}, known)
    return shared, bool(gammainc(matches, expected) < 0.01)  # The Poisson tail.


def _expected_matches(new: set[str], known: set[str]) -> float:
    """If each table had drawn its ids by itself."""
    series = _series(known)
    prefix = len(
        list(takewhile(lambda pair: pair[0] == pair[1], zip(min(known), max(known), strict=False)))
    )
    expected = 0.0
    for stem, numbers in _series(new).items():
        if len(series.get(stem, ())) >= 5:
            expected += _chances(np.array(numbers), np.sort(series[stem])).sum()
        elif stem in series:  # Hashes and names. Each character counts as a digit at most.
            lengths = np.array([len(f"{stem}{number}"[prefix:]) for number in numbers])
            expected += np.where(lengths >= 8, len(known) * 10.0**-lengths, 1).sum()
    return expected


def _series(keys: set[str]) -> dict[str, list[int]]:
    """By what stands before it, the number that each id ends in."""
    series = defaultdict(list)
    for key in keys:
        match = _COUNTER.fullmatch(key)
        series[match[1] if match else key].append(int(match[2]) if match else 0)
    return series


def _chances(numbers: np.ndarray, known: np.ndarray) -> np.ndarray:
    """For each number, the share of the numbers round it that are `known`."""
    at = np.searchsorted(known, numbers)[:, None] + np.array([-5, -2, 0])
    starts = at.clip(0, len(known) - 5)
    lows = np.minimum(known[starts], numbers[:, None])
    density = (4 / (np.maximum(known[starts + 4], numbers[:, None]) - lows)).max(axis=1)
    first, last = np.quantile(known, [0, 0.9], method="lower")
    if _ROUND_START.fullmatch(str(first)[: -len(str(last - first))]):
        return (density * np.gcd.reduce(np.diff(known))).clip(max=1)
    return density / 1000  # Two counters do not start at the same odd number.
