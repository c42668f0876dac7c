"""What the explanations of a table's cases have in common."""

import base64
import io
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from PIL import Image

from hilum.attribution.case import explain_case, explained_index
from hilum.attribution.fields import Rows
from hilum.attribution.images import as_jpeg
from hilum.attribution.patches import maps_patches
from hilum.attribution.probe import MIN_EVIDENCE, rounded
from hilum.console import progress, silence
from hilum.errors import HilumError
from hilum.methods.inputs import Inputs
from hilum.model.model import Model
from hilum.model.plain_answers import unlike_training

MAX_OCCLUDED = 8
"""Occlusion costs some fifty predictions a case, so only this many cases get such a map."""
ROWS_KEPT = 30
FEWEST_TO_RANK = 5
"""A mean over fewer cases comes after all others, unless they are half of the cases."""
_SIDE = 224

Case = dict[str, Any]


def explain_table(
    model: Model, raw: Inputs, most: int, *, towards: str | None = None, **choices: Any
) -> dict[str, Any]:
    """Averages over a sample of at most `most` cases. `choices` go to `explain_case`.

    Signed evidence is for `towards`, else the positive class, else each case's predicted class.
    """
    task = model.task.facts()
    if towards is None:
        towards = task["positive"] if task["classes"] else model.task.explained()[0]
    if towards is not None:
        explained_index(model, towards)
    chosen = _sample(range(len(raw)), most)
    most_mapped = len(chosen) if maps_patches(model) else MAX_OCCLUDED
    filled = raw.cohort.filled()
    with_images = [at for at in chosen if any(filled[name][at] for name in raw.cohort.images)]
    mapped = set(_sample(with_images, most_mapped))
    cases, failures = [], []
    with progress("Explaining cases", len(chosen)) as advance, silence():
        for at in chosen:
            one = raw.take(np.array([at]))
            try:
                cases.append(
                    explain_case(model, one, towards=towards, maps=at in mapped, **choices)
                )
            except HilumError as error:
                failures.append({"row": at + 1, "error": str(error)})
            advance(1)
    if not cases:
        raise HilumError(f"No row could be explained. Row {chosen[0] + 1}: {failures[0]['error']}")
    groups = _grouped(cases, "towards")
    return {
        "label": model.table_schema.task.label,
        "method": model.scorer.method,
        "wording": task["wording"],
        "rows": len(raw),
        "cases": len(cases),
        "failures": failures,
        "unfamiliar": sum(bool(unlike_training(case)) for case in cases),
        "incomplete": sum(case["incomplete"] for case in cases),
        "undecided": sum(case["undecided"] for case in cases),
        "inputs": _sizes(_every(cases, "inputs"), len(cases)),
        "fields": _sizes(_every(cases, "fields"), len(cases)),
        "by_prediction": towards is None,
        "classes": [
            _for_class(name, groups[name]) for name in model.task.explained() if name in groups
        ],
    }


def _sample(rows: Sequence[int], most: int) -> list[int]:
    """The same every time. Every nth row could be all one class, if the classes alternate."""
    return sorted(np.random.default_rng(0).permutation(rows)[:most].tolist())


def _for_class(name: str, cases: list[Case]) -> dict[str, Any]:
    words = [word for note in _every(cases, "notes") for word in note["words"]]
    joint = [row | {"fields": sorted(row["fields"])} for row in _every(cases, "interactions")]
    attention = [case["attention"] for case in cases if case["attention"]]
    return {
        "towards": name,
        "cases": len(cases),
        "images": list(map(_mean_image, _grouped(_every(cases, "images"), "column").values())),
        "words": _means(words, len(cases), "word", "denied", "uncertain"),
        "values": _means(_split_at_median(_every(cases, "fields")), len(cases), "name", "value"),
        "interactions": _means(joint, len(cases), "fields"),
        "meta_paths": {
            path: rounded(np.mean([each["meta_paths"][path] for each in attention]))
            for path in (attention[0]["meta_paths"] if attention else ())
        },
    }


def _every(cases: Sequence[Case], key: str) -> Rows:
    return [row for case in cases for row in case[key] or ()]


def _grouped(rows: Iterable[dict[str, Any]], *keys: str) -> dict[str, Rows]:
    groups = defaultdict(list)
    for row in rows:
        groups["\0".join(str(row[key]) for key in keys)].append(row)
    return groups


def _sizes(rows: Rows, cases: int) -> Rows:
    """Per name, the mean size of the evidence over all cases. One that lacks the input gives 0."""
    sizes = []
    for name, group in _grouped(rows, "name").items():
        total = sum(abs(row["evidence"]) for row in group)
        means = {"evidence": total / cases, "evidence_where_given": total / len(group)}
        sizes.append(
            {"name": name, **{key: rounded(mean) for key, mean in means.items()}}
            | _support(group, cases)
        )
    return sorted(sizes, key=lambda row: (row["few_cases"], -row["evidence"]))


def _means(rows: Rows, cases: int, *keys: str) -> Rows:
    """Mean signed evidence, for the groups that weigh most over all the cases."""
    means = [
        {key: group[0][key] for key in keys}
        | {"evidence": rounded(np.mean([row["evidence"] for row in group]))}
        | _support(group, cases)
        for group in _grouped(rows, *keys).values()
    ]
    means.sort(key=lambda row: (row["few_cases"], -abs(row["evidence"]) * row["cases"]))
    return [row for row in means if abs(row["evidence"]) >= MIN_EVIDENCE][:ROWS_KEPT]


def _support(group: Rows, cases: int) -> dict[str, Any]:
    return {"cases": len(group), "few_cases": len(group) < min(FEWEST_TO_RANK, cases / 2)}


def _split_at_median(fields: Rows) -> Rows:
    """Each number replaced by its side of the median."""
    split = []
    for rows in _grouped(fields, "name").values():
        if isinstance(rows[0]["value"], str):
            split += rows
            continue
        values = np.array([row["value"] for row in rows])
        middle = float(np.median(values))
        # Where most values are the highest one, as in a flag, none lies over the median.
        high, signs = (values > middle, "≤>") if middle < values.max() else (values >= middle, "<≥")
        split += [
            row | {"value": f"{signs[is_high]} {middle:.4g}"}
            for row, is_high in zip(rows, high.tolist(), strict=True)
        ]
    return split


def _mean_image(images: Rows) -> dict[str, Any]:
    """The mean of the first deciding frames, and of their maps."""
    frames = [image["frames"][0] for image in images]
    total = np.zeros((_SIDE, _SIDE))
    for frame in frames:
        picture = Image.open(io.BytesIO(base64.b64decode(frame["jpeg"])))
        total += np.asarray(picture.resize(total.shape))
    return {
        **{key: images[0][key] for key in ("column", "technique", "blanking")},
        "cases": len(images),
        "counted": any(image["counted"] for image in images),
        "map": rounded(np.mean([frame["map"] for frame in frames], axis=0)),
        "jpeg": as_jpeg(Image.fromarray((total / len(frames)).astype(np.uint8))),
    }
