"""The display formats of an .xlsx that change what a cell means: 95% for 0.95, and 007 for 7.

calamine gives no formats, and openpyxl opens neither Strict workbooks nor many that other programs
write, so the few elements needed are read here, in whichever namespace.
"""

import posixpath
import re
from collections.abc import Callable, Iterator
from xml.etree import ElementTree
from zipfile import ZipFile

from hilum.tables.typed import cell_text

Formatter = Callable[[float], str]

_BUILT_IN = {"9": "0%", "10": "0.00%"}
# Quoted or escaped text, padding, colours and conditions (ECMA-376, 18.8.31).
_LITERALS = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]')
_ADDRESS = re.compile(r"([A-Z]+)\d+")


def formatted_cells(archive: ZipFile, title: str) -> Iterator[tuple[int, int, Formatter]]:
    """Row and column from 0. The sheet is read only if the workbook uses such a format."""
    if not (styles := _styles(archive)):
        return
    row = -1
    with archive.open(_sheet_part(archive, title)) as sheet:
        for _, element in ElementTree.iterparse(sheet):
            if element.tag.rpartition("}")[2] != "row":
                continue
            # A row or cell with no address follows the one before it.
            row, column = int(element.get("r", row + 2)) - 1, -1
            for cell in element.iterfind("{*}c"):
                address = _ADDRESS.fullmatch(cell.get("r", ""))
                column = column_number(address[1].encode()) - 1 if address else column + 1
                if formatter := styles.get(cell.get("s", "0")):
                    yield row, column, formatter
            element.clear()


def column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _styles(archive: ZipFile) -> dict[str, Formatter]:
    if "xl/styles.xml" not in archive.namelist():
        return {}
    root = ElementTree.fromstring(archive.read("xl/styles.xml"))
    custom = root.iterfind("{*}numFmts/{*}numFmt")
    codes = _BUILT_IN | {each.get("numFmtId", ""): each.get("formatCode", "") for each in custom}
    used = (codes.get(style.get("numFmtId", ""), "") for style in root.iterfind("{*}cellXfs/{*}xf"))
    return {str(index): show for index, code in enumerate(used) if (show := _formatter(code))}


def _formatter(code: str) -> Formatter | None:
    positive = _LITERALS.sub("", code).partition(";")[0].strip()
    if "%" in positive:
        return lambda value: f"{value * 100:.12g}%"
    if re.fullmatch("00+", positive):
        return lambda value: cell_text(value).zfill(len(positive))
    return None


def _sheet_part(archive: ZipFile, title: str) -> str:
    book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    sheets = {sheet.get("name"): sheet for sheet in book.iterfind("{*}sheets/{*}sheet")}
    ids = {value for key, value in sheets[title].items() if key.endswith("}id")}
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    (target,) = (link.attrib["Target"] for link in links if link.get("Id") in ids)
    return posixpath.normpath(posixpath.join("/xl", target)).removeprefix("/")
