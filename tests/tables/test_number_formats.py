import io
import re
import zipfile

import openpyxl
import pytest

from hilum.tables.options import FileOptions
from hilum.tables.sources import Upload
from hilum.tables.table import read_table

SHOWN = {
    "0%": (0.95, "95%"),
    "0\\ %": (0.95, "95%"),
    "0.0%_ ": (0.955, "95.5%"),
    "0.0%;[Red]-0.0%": (-0.07, "-7%"),
    "[$-41F]%0": (1, "100%"),
    '0"%"': (95, "95"),
    "0\\%": (95, "95"),
    "0_%": (95, "95"),
    "000": (7, "007"),
    "0000;@": (7, "0007"),
    "0.00": (7, "7"),
}
OPEN_XML = rb"http://schemas.openxmlformats.org/(spreadsheetml|officeDocument)/2006/"
VARIANTS = {
    "plain": (b"^$", b""),
    "strict": (OPEN_XML, rb"http://purl.oclc.org/ooxml/\1/"),
    "empty fill": (b"</fills>", b"<fill/></fills>"),
    "no addresses": (rb' r="[A-Z]*\d+"', b""),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_cells_are_read_as_shown(variant):
    book, plain, changed = openpyxl.Workbook(), io.BytesIO(), io.BytesIO()
    sheet = book.create_sheet("R&D")
    sheet.append(["id", "value"])
    for code, (value, _) in SHOWN.items():
        sheet.append(["a", value])
        sheet.cell(sheet.max_row, 2).number_format = code
    sheet.cell(40, 9).number_format = "0%"
    book.save(plain)
    with zipfile.ZipFile(plain) as source, zipfile.ZipFile(changed, "w") as copy:
        for part in source.namelist():
            copy.writestr(part, re.sub(*VARIANTS[variant], source.read(part)))
    table = read_table(Upload("t.xlsx", changed.getvalue()), FileOptions())
    assert list(table.cells["value"]) == [shown for _, shown in SHOWN.values()]
