"""The role of a column that is no file, label, patient or site, from its header and its cells."""

import re
from collections.abc import Callable

import numpy as np

from hilum.cohort import headers
from hilum.cohort.numeric_kinds import reason_in_numbers
from hilum.cohort.schema import Column, Role
from hilum.tables.cells import Cells, as_category, as_text, distinct, fold
from hilum.tables.dates import could_be_either_order, looks_like_date
from hilum.tables.numbers import Numbers, parse_number, read_numbers
from hilum.tables.table import Table

FILE_NAMES = "file names"
_SAMPLE = 200
_MANY_VALUES = 30
_LINK = re.compile(
    r"(https?://|ftp://|www\.|doi:|10\.\d{4,9}/)\S+|\S[^\s@]*@\S+\.\w+", re.IGNORECASE
)
_FILE = re.compile(
    r".*\.(png|jpe?g|tiff?|dcm|nii|gz|zip|pdf|docx?|xlsx?|csv|json|xml|npy|npz|h5|mat|mh[ad]|nrrd)",
    re.IGNORECASE,
)
_CODE = re.compile(r"[^\s\d]*\d\S*")
_CHINESE = re.compile(r"[\u3400-\u9fff]")


def sample_of(cells: Cells) -> list[str]:
    """Some filled cells from all over the column."""
    filled = cells if cells.null_count * 2 < len(cells) else cells.drop_null()
    count = min(len(filled), _SAMPLE)
    spread = np.linspace(0, len(filled) - 1, count).astype(int)
    texts = (as_text(filled[row].as_py() or "") for row in spread.tolist())
    return [text for text in texts if text]


def glance_at(sample: list[str]) -> list[str]:
    return sample[:: 1 + len(sample) // 20]


def most(sample: list[str], test: Callable[[str], object]) -> bool:
    """Whether more than half of the sample passes."""
    return sum(bool(test(cell)) for cell in sample) * 2 > len(sample)


def guess_column(
    table: Table, header: str, sample: list[str], keep: bool
) -> tuple[Column, Numbers | None]:
    """The column's role, and its numbers if it has them, so that they are read only once."""
    cells = table.columns[header]
    sample = sample or [text for text in map(as_text, distinct(cells)[0]) if text]
    glance = glance_at(sample)

    def ignored(reason: str) -> tuple[Column, None]:
        return Column(name=header, role=Role.IGNORED, reason=reason), None

    if not sample:
        return ignored("empty")
    if most(glance, _FILE.fullmatch) or headers.is_file(header):
        return ignored(FILE_NAMES)
    if not keep and (reason := _reason_in_cells(glance) or headers.reason_to_ignore(header)):
        if reason == "dates" and could_be_either_order(cells):
            reason = "dates that could be day first or month first"
        return ignored(reason)

    numbers = read_numbers(table, header) if any(map(parse_number, sample)) else None
    if numbers is not None and _are_numbers(numbers, cells):
        reason = (
            "" if keep else reason_in_numbers(numbers.values, header, glance, bool(numbers.units))
        )
        if reason:
            return ignored(reason)
        return Column(name=header, role=Role.NUMBER), numbers

    values, codes = distinct(cells)
    if _is_prose(sample):
        role, different = Role.TEXT, len(values)
    else:
        keys = [as_category(value) for value in values]
        different = len(set(keys))
        filled = np.array([bool(key) for key in keys])[codes].sum()
        many = different > _MANY_VALUES and different * 10 > filled
        unique = filled >= 10 and different >= 0.9 * filled
        codes_only = most(sample, _CODE.fullmatch) and not most(sample, _is_pair)
        if not keep and codes_only and (unique or many):
            measured = numbers is not None and (numbers.values % 1 > 0).any()
            return ignored("numbers, most of them unreadable" if measured else headers.AN_ID)
        if not keep and unique and most(sample, _is_name) and not headers.is_note(header):
            return ignored(headers.PERSONAL)
        role = Role.TEXT if many or unique or headers.is_note(header) else Role.CATEGORY
    if different == 1 and not keep:
        return ignored("constant")
    return Column(name=header, role=role), None


def _reason_in_cells(sample: list[str]) -> str:
    if most(sample, _LINK.fullmatch):
        return "links"
    dates = [cell for cell in sample if looks_like_date(cell)]
    years = [cell for cell in sample if re.fullmatch(r"(19|20)\d\d", cell)]
    return "dates" if dates and len(dates + years) * 2 > len(sample) else ""


def _are_numbers(numbers: Numbers, cells: Cells) -> bool:
    """Stray words leave a column numeric; stages such as 1, 2, 3a and 3b do not."""
    unread = len(numbers.unread)
    read = int((~np.isnan(numbers.values)).sum()) + len(numbers.doubtful)
    if not unread or not read:
        return read > 0
    values = np.unique(numbers.values[~np.isnan(numbers.values)])
    measured = len(values) > 8 or bool((values % 1).any())
    if read >= unread:
        return measured or unread == 1 or read >= 9 * unread
    words = {fold(cell) for cell in cells.take(numbers.unread).unique().to_pylist()}
    return measured and len(words) <= 3 and len(values) > len(words)


def _is_prose(sample: list[str]) -> bool:
    words = [len(cell.split()) + len(_CHINESE.findall(cell)) / 2 for cell in sample]
    return sum(words) / len(words) >= (3 if len(set(sample)) > 8 else 5)


def _is_name(cell: str) -> bool:
    return cell.istitle() and re.fullmatch(r"[^\W\d]+,?( [^\W\d]+\.?){1,2}", cell) is not None


def _is_pair(cell: str) -> bool:
    return re.fullmatch(r"\d{1,3}[/-]\d{1,3}", cell) is not None
