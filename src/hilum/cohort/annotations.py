"""A table with a row for each box or reader, to one with a row for each image."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from hilum.cohort import headers
from hilum.tables.cells import as_text, counted, fold, from_texts, mapped, quoted
from hilum.tables.headers import header_words, match_header
from hilum.tables.table import Table

_BOX = re.compile(r"(b?box )?([xy] ?(min|max|[012])?|(min|max) ?[xy]|w|h|width|height)")
_READER = re.compile(r"(rad|radiologist|reader|rater|annotator|observer)( ?(id|no|name))?")


def one_row_per_image(table: Table, labels: Sequence[str]) -> Table:
    """Otherwise an image counts once for each box, and its boxes give the label away."""
    boxes = [h for h in table.columns if _BOX.fullmatch(header_words(h))]
    boxes = (
        boxes
        if sum(bool(re.search("[xy]", h.lower())) for h in boxes) > 1 and len(boxes) > 3
        else []
    )
    reader = next((h for h in table.columns if _READER.fullmatch(header_words(h))), None)
    outcomes = [header for name in labels if (header := match_header(name, table.columns))]
    if not (boxes or reader) or not outcomes or set(outcomes) & set(boxes):
        return table
    cells = pd.DataFrame({h: mapped(column, as_text) for h, column in table.columns.items()})
    images = [h for h in cells if h not in outcomes and _names_images(h)]
    patients = [h for h in cells if headers.patient_rank(h) is not None]
    # A patient's rows by several readers may be visits, but those with boxes are of one image.
    key = max(images + patients, key=lambda header: cells[header].nunique(), default=None)
    if key is None or not (boxes or key in images) or (cells[key] == "").any():
        return table
    rows = cells.groupby(key, sort=False)
    varying = [h for h in cells if h != key and (rows[h].nunique() > 1).any()]
    # Rows that differ in time are visits that share an image.
    if rows.ngroups == len(table) or any(map(headers.is_time, varying)):
        return table
    readers = cells[reader] if reader else pd.Series("", cells.index)
    merged = table.filter(~cells[key].duplicated().to_numpy())
    dropped = [h for h in cells if h in (*boxes, reader, *varying) and h not in outcomes]
    columns = {h: column for h, column in merged.columns.items() if h not in dropped}
    for header in set(outcomes) & set(varying):
        agreed = _agreed(cells[key], readers, cells[header])
        columns[header] = from_texts(agreed.reindex(cells[key].unique(), fill_value=""))
    notice = (
        f"{counted(len(table), 'row')} are boxes or readings of {counted(rows.ngroups, 'image')}, "
        f"by {key!r}. Each image is one case, with the label that most of its readers gave. "
        f"Left out: {quoted(dropped, 12)}."
    )
    typed = (table.typed & columns.keys()) - set(outcomes)
    return replace(merged, columns=columns, typed=typed, notices=[*table.notices, notice])


def _names_images(header: str) -> bool:
    """Unlike "CT score", which also repeats."""
    is_id = headers.is_image(header) and headers.reason_to_ignore(header) == headers.AN_ID
    return is_id or headers.is_file(header) or headers.is_image_number(header)


def _agreed(images: pd.Series, readers: pd.Series, labels: pd.Series) -> pd.Series:
    """By image: the findings that most readers gave or, of scores that are no grades, the mean."""
    votes = pd.DataFrame({"image": images, "reader": readers, "label": labels})[labels != ""]
    numbers = pd.to_numeric(votes["label"], errors="coerce")
    if numbers.notna().all() and (numbers % 1 != 0).any():
        return numbers.groupby(votes["image"]).mean().map(str)
    if set(votes["label"].map(fold)) <= {"0", "1"}:  # a reader who drew any box said yes
        said = (numbers == 1).groupby([votes["image"], votes["reader"]]).any()
        share = said.groupby("image").mean()
        return pd.Series(np.select([share > 0.5, share < 0.5], ["1", "0"], ""), share.index)
    counts = votes.groupby(["image", "label"])["reader"].nunique().reset_index()
    panel = counts["image"].map(votes.groupby("image")["reader"].nunique())
    return counts[counts["reader"] * 2 > panel].groupby("image")["label"].agg("|".join)
