"""Stata, SPSS and SAS files, with their value labels and missing codes."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

import pandas as pd

from hilum.errors import HilumError
from hilum.tables.cells import is_missing, quoted
from hilum.tables.grid import Grid
from hilum.tables.limits import check_shape
from hilum.tables.typed import cell_text, read_frame

_SIGNATURES = {
    rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01": "dta",
    rb"\$FL[23]@": "sav",
    rb"(?s).{0,200}ASCII SPSS PORT FILE": "por",
    rb"\0{12}\xc2\xea\x81\x60": "sas7bdat",
    rb"HEADER RECORD\*{7}LIB": "xport",
}
_USUAL_MISSING_CODE = re.compile(r"-\d+|9+[6-9]|8{2,}|7{2,}")
_SAYS_MISSING = re.compile(
    r"missing|unknown|refus|declin|no (answer|data|response)"
    r"|(not|n't) (know|done|measured|recorded|reported|stated|asked|tested|availab|applic)",
    re.IGNORECASE,
)


def statistical_format(head: bytes) -> str | None:
    return next((kind for magic, kind in _SIGNATURES.items() if re.match(magic, head)), None)


def read_statistical(
    file: BinaryIO, kind: str, name: str, path: Path | None, encoding: str | None
) -> Grid:
    """Values that the file declares missing, such as Stata's `.a`, come out empty."""
    import pyreadstat

    def read(**options: Any) -> tuple[pd.DataFrame, Any]:
        file.seek(0)
        named = {"encoding": encoding} if encoding and kind != "por" else {}
        return getattr(pyreadstat, f"read_{kind}")(file, **named, **options)

    try:
        about = read(metadataonly=True)[1]
        check_shape(name, about.number_rows or 0, about.number_columns)
        frame, about = read()
        labels = about.variable_value_labels
        if path and kind in ("sas7bdat", "xport"):
            labels = _catalog_labels(path, about.original_variable_types, encoding)
    except HilumError:
        raise
    except Exception as error:  # A damaged file fails in many ways.
        raise HilumError(
            f"{name} cannot be read as a Stata, SPSS or SAS file ({error}). Export it again, or "
            "name its encoding, as in --encoding gb18030."
        ) from error
    check_shape(name, *frame.shape)

    notices = []
    for header, stored in about.readstat_variable_types.items():
        if stored == "float" and frame[header].dtype.kind == "f":
            frame[header] = frame[header].astype("float32")  # or 36.6 would be 36.599998
    for header, named in labels.items():
        frame[header], blanked = _labelled(frame[header], named)
        if blanked:
            notices.append(f"{name}, column {header!r}: {quoted(blanked)} is read as missing.")
    return replace(read_frame(frame, first_line=1), notices=notices)


def _catalog_labels(
    path: Path, formats: dict[str, str | None], encoding: str | None
) -> dict[str, dict[Any, str]]:
    """SAS keeps value labels in a catalog, which has the table's name or is the library's."""
    import pyreadstat

    for catalog in (path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat")):
        if catalog.is_file():
            with catalog.open("rb") as file:
                known = pyreadstat.read_sas7bcat(file, encoding=encoding)[1].value_labels
            # A format's name is followed by its width.
            used = {header: (name or "").rstrip("0123456789.") for header, name in formats.items()}
            return {header: known[name] for header, name in used.items() if name in known}
    return {}


def _labelled(column: pd.Series, labels: dict[Any, str]) -> tuple[pd.Series, list[str]]:
    """A category's codes become their labels. Gives also the codes that were taken as missing.

    A measurement stays a number, though its ends (0 "no pain", 10 "worst") or its codes for
    missing (999 "not done") have labels.
    """
    if column.dtype.kind not in "iuf" and any(isinstance(cell, str) for cell in column):
        return column.map(lambda cell: labels.get(cell) or cell), []
    labels = {code: label for code, label in labels.items() if not isinstance(code, str) and label}
    missing = {code for code, label in labels.items() if _means_missing(code, label)}
    codes, found = sorted(labels.keys() - missing), set(column.dropna().unique()) - missing
    # As far as they can, the labels decide, so that one new case is read as its cohort was.
    only_ends = len(codes) < 2 or (len(codes) == 2 and codes[1] - codes[0] > 1)
    if not only_ends and 2 * len(found.intersection(codes)) >= len(found):
        return column.astype(object).map(lambda cell: labels.get(cell, cell)), []
    blank = column.isin(missing)
    return column.mask(blank), [f"{cell_text(c)} ({labels[c]})" for c in column[blank].unique()]


def _means_missing(code: float, label: str) -> bool:
    if is_missing(label) or _SAYS_MISSING.search(label):
        return True
    # A label with a number in it, such as "99 or older", describes a measurement.
    unusual = abs(code) >= 9 and bool(_USUAL_MISSING_CODE.fullmatch(cell_text(code)))
    return unusual and not re.search(r"\d", label)
