"""The manuscript as a Word file."""

import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import docx
from docx.enum.section import WD_ORIENT
from docx.enum.text import WD_COLOR_INDEX
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Mm, Pt, RGBColor

from hilum.evaluation.wording import labelled
from hilum.report.checklist import OPEN
from hilum.report.paper.drawing import Drawing
from hilum.report.paper.sheets import Sheet

MOST_COLUMNS = 6
"""Of numbers, in one table. A wider one is continued below."""
_PAGE, _MARGIN = (210, 297), 18
_TALLEST = Mm(235)
"""Of a figure, which shares its page with its caption."""
_LETTER = 1.45
"""Millimetres, in a table."""
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class Manuscript:
    title: str
    cautions: Sequence[str]
    verdict: Sequence[dict[str, str]]
    sections: dict[str, dict[str, str]]
    """The paragraphs of each, by their subheadings."""
    sheets: Sequence[Sheet]
    figures: Sequence[tuple[str, Drawing]]
    """With their captions."""
    checklist: Sheet


def word_file(manuscript: Manuscript) -> bytes:
    document = _document()
    document.add_heading(_text(manuscript.title), 0)
    for caution in manuscript.cautions:
        run = document.add_paragraph().add_run(_text(caution))
        run.font.highlight_color = WD_COLOR_INDEX.YELLOW
    document.add_heading("Verdict, for the authors", 1)
    for each in manuscript.verdict:
        run = document.add_paragraph(style="List Bullet").add_run(_text(labelled(each)))
        if each["severity"] != "note":
            run.font.highlight_color = WD_COLOR_INDEX.YELLOW
    for heading, paragraphs in manuscript.sections.items():
        document.add_heading(heading, 1)
        for subheading, text in paragraphs.items():
            document.add_heading(subheading, 2)
            document.add_paragraph(_text(text))
    for label, sheet in zip(_labels(manuscript.sheets), manuscript.sheets, strict=True):
        _add_sheet(document, f"{label}. {sheet.title}", sheet)
    _turn(document, landscape=False)
    for number, (caption, drawing) in enumerate(manuscript.figures, start=1):
        picture = document.add_picture(io.BytesIO(drawing.png))
        shrink = min(1, _TALLEST / picture.height)
        picture.width, picture.height = int(picture.width * shrink), int(picture.height * shrink)
        document.paragraphs[-1].paragraph_format.keep_with_next = True
        document.add_paragraph(_text(f"Figure {number}. {caption}"), "Caption")
    _add_sheet(document, manuscript.checklist.title, manuscript.checklist)
    file = io.BytesIO()
    document.save(file)
    return file.getvalue()


def _labels(sheets: Sequence[Sheet]) -> Iterator[str]:
    """The tables of characteristics are 1a and 1b."""
    firsts = sum(sheet.name.startswith("table-1") for sheet in sheets)
    for k in range(len(sheets)):
        yield f"Table 1{'ab'[k]}" if k < firsts > 1 else f"Table {k + 1 - (firsts > 1)}"


def _document() -> Any:
    document = docx.Document()
    properties = document.core_properties
    properties.author = properties.comments = ""
    styles = document.styles
    styles["Normal"].font.name, styles["Normal"].font.size = "Arial", Pt(10)
    for name, size in (("Title", 18), ("Heading 1", 14), ("Heading 2", 11), ("Caption", 9.5)):
        styles[name].element.rPr._remove_rFonts()  # The theme's, which would win over Arial.
        styles[name].font.size, styles[name].font.color.rgb = Pt(size), RGBColor(0, 0, 0)
    styles["Caption"].font.bold, styles["Caption"].paragraph_format.space_after = False, Pt(20)
    cell = styles.add_style("Table Text", 1)
    cell.base_style, cell.font.size = styles["Normal"], Pt(8)
    cell.paragraph_format.space_before = cell.paragraph_format.space_after = Pt(1)
    cell.paragraph_format.line_spacing = 1
    _set_page(document.sections[0], landscape=False)
    return document


def _set_page(section: Any, *, landscape: bool) -> None:
    section.orientation = WD_ORIENT.LANDSCAPE if landscape else WD_ORIENT.PORTRAIT
    section.page_width, section.page_height = map(Mm, _PAGE[:: -1 if landscape else 1])
    section.left_margin = section.right_margin = Mm(_MARGIN)
    section.top_margin = section.bottom_margin = Mm(_MARGIN)


def _turn(document: Any, *, landscape: bool) -> None:
    """Starts a new page."""
    _set_page(document.add_section(), landscape=landscape)


def _add_sheet(document: Any, title: str, sheet: Sheet) -> None:
    rows, keys = sheet.printed(), sheet.keys
    parts = [
        [row[:keys] + row[start : start + MOST_COLUMNS] for row in rows]
        for start in range(keys, len(rows[0]), MOST_COLUMNS)
    ]
    landscape = max(sum(_widths(part)) for part in parts) > 1.05 * (_PAGE[0] - 2 * _MARGIN)
    was_landscape = document.sections[-1].orientation == WD_ORIENT.LANDSCAPE
    if len(rows) > 30 or landscape != was_landscape:
        _turn(document, landscape=landscape)
    for k, part in enumerate(parts):
        document.add_heading(_text(title + " (continued)" * bool(k)), 2)
        _add_table(document, part, _PAGE[landscape] - 2 * _MARGIN)
    document.add_paragraph(_text(" ".join(sheet.notes)), "Table Text")


def _widths(rows: list[list[str]]) -> list[float]:
    """In millimetres. A header may take several lines."""
    return [
        _LETTER * min(max(map(len, [*header.split(), *cells]), default=0), 60) + 6
        for header, *cells in zip(*rows, strict=True)
    ]


def _add_table(document: Any, rows: list[list[str]], room: float) -> None:
    table, widths = document.add_table(0, len(rows[0])), _widths(rows)
    table.autofit = False
    # Where room is short, the widest columns give way.
    widest = max(widths)
    while sum(min(each, widest) for each in widths) > room:
        widest -= 1
    for column, width in zip(table.columns, widths, strict=True):
        column.width = Mm(min(width, widest) * max(1, min(room / sum(widths), 1.4)))
    rules = {"top": 8, "bottom": 8, "insideH": 2}
    lines = "".join(
        f'<w:{side} w:val="single" w:sz="{size}" w:color="{"000000" if size > 2 else "CCCCCC"}"/>'
        for side, size in rules.items()
    )
    layout = table._tbl.tblPr.xpath("w:tblLayout")[0]
    layout.addprevious(parse_xml(f"<w:tblBorders {nsdecls('w')}>{lines}</w:tblBorders>"))
    style = document.styles["Table Text"].style_id
    for k, cells in enumerate(rows):
        row = table.add_row()
        for mark in ("cantSplit", "tblHeader")[: 1 if k else 2]:
            row._tr.get_or_add_trPr().append(parse_xml(f"<w:{mark} {nsdecls('w')}/>"))
        for cell, text in zip(row.cells, cells, strict=True):
            paragraph = cell.paragraphs[0]
            paragraph._p.style = style  # By name, each cell would search all the styles.
            if len(rows) <= 30 or not k:
                paragraph.paragraph_format.keep_with_next = True
            run = paragraph.add_run(_text(text))
            if not k:
                run.bold = True
            elif text == OPEN:
                run.font.highlight_color = WD_COLOR_INDEX.YELLOW


def _text(text: str) -> str:
    return _NOT_IN_XML.sub(" ", text)
