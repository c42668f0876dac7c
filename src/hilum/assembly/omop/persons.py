"""The id by which each person meets the other sources."""

from collections import Counter
from pathlib import Path

from hilum.assembly.ids import as_id, describe_shared, loose_id, qualified_id
from hilum.assembly.omop.folder import CdmFolder, field
from hilum.errors import HilumError

_FIELDS = {"id": "person_id", "source_value": "person_source_value"}


def name_persons(
    folders: list[CdmFolder], known: set[str], asked: str | None, remarks: list[str]
) -> list[dict[str, str]]:
    """For each CDM, the id of each person_id. `known` holds the other sources' ids."""
    named = [_names(folder, known, asked, remarks) for folder in folders]
    uses = Counter(name for names in named for name in names.values() if name)
    shared = {name for name, count in uses.items() if count > 1}
    if shared:
        remarks.append(describe_shared("OMOP", shared, "databases or rows of PERSON"))
    issuers = [Path(folder.listing.root).name for folder in folders]
    for number, (issuer, names) in enumerate(zip(issuers, named, strict=True), 1):
        own = issuer if issuers.count(issuer) == 1 else f"{issuer} {number}"
        repeats = Counter(names.values())
        for id_, name in names.items():
            if name in shared:
                names[id_] = qualified_id(own if repeats[name] == 1 else f"{own}/{id_}", name)
    return named


def _names(
    folder: CdmFolder, known: set[str], asked: str | None, remarks: list[str]
) -> dict[str, str]:
    by_field: dict[str, dict[str, str]] = {name: {} for name in _FIELDS}
    for part in folder.all_parts("person"):
        ids = field(part, "person_id", required=True).to_pylist()
        for name, header in _FIELDS.items():
            values = (as_id(value or "") for value in field(part, header).to_pylist())
            by_field[name].update(zip(ids, values, strict=True))
    if not by_field["id"]:
        raise HilumError(
            f"{folder.listing.name} holds no PERSON table with rows. Give --omop the folder of "
            "PERSON.csv, MEASUREMENT.csv and the other tables."
        )
    chosen = (asked or "").removeprefix("person_")
    if chosen not in _FIELDS:  # --id-system may be meant for FHIR
        chosen = _likelier(by_field, known, folder.listing.name)
    remarks.append(f"{folder.listing.name}: OMOP; patients are matched by {_FIELDS[chosen]}.")
    return by_field[chosen]


def _likelier(by_field: dict[str, dict[str, str]], known: set[str], name: str) -> str:
    """The field that matches more ids. Both are often serial numbers, and match by chance."""
    near = set(map(loose_id, known))
    matched = {
        key: {pair for pair in ids.items() if loose_id(pair[1]) in near}
        for key, ids in by_field.items()
    }
    best, other = sorted(matched, key=lambda key: -len(matched[key]))
    if matched[other] - matched[best] and len(matched[other]) * 2 > len(matched[best]):
        raise HilumError(
            f"{name}: the other sources' ids could be person_id or person_source_value, which "
            "name different people. Give --id-system id or --id-system source_value."
        )
    return best
