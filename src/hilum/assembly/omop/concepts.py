"""The names of concepts, from the CONCEPT table or else from what the source called them."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from hilum.assembly.omop.folder import CdmFolder, field, looked_up
from hilum.tables.cells import Cells, tidy
from hilum.tables.headers import header_key

# The vocabulary has millions of these, and no table that is read refers to them.
_UNUSED_DOMAINS = pa.array(["Drug", "Device", "Geography"])
_FIELDS = ("concept_id", "concept_name", "concept_code")
# As OHDSI's vocabulary is downloaded: with tabs, and with quotation marks as plain characters.
_DOWNLOAD_START = b"concept_id\t"
_VISITS = {
    "9201": "Inpatient Visit",
    "9202": "Outpatient Visit",
    "9203": "Emergency Room Visit",
    "262": "Emergency Room and Inpatient Visit",
}


class Concepts:
    def __init__(self, folder: CdmFolder) -> None:
        parts = [pa.table({name: pa.array([], pa.string()) for name in _FIELDS})]
        for path in folder.files("concept"):
            for part in _read(folder, path):
                used = pc.invert(pc.is_in(part["domain_id"], _UNUSED_DOMAINS))
                parts.append(part.filter(used).select(_FIELDS))
        self._table = pa.concat_tables(parts)
        self._names, self._codes = dict(_VISITS), dict[str, str]()
        self._searched: set[str | None] = {"0", None}
        """Concept 0 stands for a source value that was not mapped."""
        self._tests: dict[str, str] = {}

    def names(self, ids: Cells) -> Cells:
        self._search(ids)
        return looked_up(ids, self._names)

    def codes(self, ids: Cells) -> Cells:
        """In the concept's own vocabulary, such as LOINC or UCUM."""
        self._search(ids)
        return looked_up(ids, self._codes)

    def test_names(self, ids: Cells, source_values: Cells) -> Cells:
        """One name for each concept. Of two with one name, the later gets its id appended."""
        self._search(ids)
        if new := set(ids.unique().to_pylist()) - self._tests.keys() - {"0", None}:
            rows = pa.table({"id": ids, "source": source_values})
            first = rows.group_by("id").aggregate([("source", "min")]).to_pydict()
            typed = dict(zip(first["id"], first["source_min"], strict=True))
            taken = set(map(header_key, self._tests.values()))
            for id_ in sorted(new, key=lambda id_: (len(id_), id_)):
                name = tidy(self._names.get(id_) or typed[id_] or f"concept {id_}")
                self._tests[id_] = f"{name} [{id_}]" if header_key(name) in taken else name
                taken.add(header_key(name))
        return pc.coalesce(looked_up(ids, self._tests), source_values)

    def _search(self, ids: Cells) -> None:
        if new := set(ids.unique().to_pylist()) - self._searched:
            self._searched |= new
            found = self._table.filter(pc.is_in(self._table["concept_id"], pa.array(list(new))))
            for id_, name, code in zip(*found.to_pydict().values(), strict=True):
                self._names[id_], self._codes[id_] = name, code


def _read(folder: CdmFolder, path: Path) -> Iterator[pa.Table]:
    names = (*_FIELDS, "domain_id")
    with pa.input_stream(path) as stream:
        is_download = stream.read(len(_DOWNLOAD_START)) == _DOWNLOAD_START
    if is_download:
        parse = csv.ParseOptions(
            delimiter="\t", quote_char=False, invalid_row_handler=lambda row: "skip"
        )
        types = dict.fromkeys(names, pa.string())
        convert = csv.ConvertOptions(
            column_types=types, include_columns=names, include_missing_columns=True
        )
        with csv.open_csv(path, parse_options=parse, convert_options=convert) as batches:
            yield from (pa.table(batch) for batch in batches)
    elif path in folder.filled_files("concept"):
        for part in folder.parts(path):
            yield pa.table({name: field(part, name, name in names[:2]) for name in names})


def unnamed(ids: Cells) -> Cells:
    """A word for each concept, so that its id is never read as a number."""
    return looked_up(
        ids, {id_: f"code {id_}" for id_ in ids.unique().to_pylist() if id_ not in ("0", None)}
    )
