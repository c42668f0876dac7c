"""Whose each resource is, and the id by which that patient meets the other sources."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import combinations

from hilum.assembly.fhir.resources import NO_SYSTEM, OWN_ID, Person, Reference, Resource, is_uuid
from hilum.assembly.fhir.servers import is_one_patient, namesakes
from hilum.assembly.ids import describe_shared, loose_id, qualified_id
from hilum.assembly.statuses import Status
from hilum.errors import HilumError
from hilum.tables.cells import quoted


@dataclass(eq=False)
class _Patient:
    server: str
    ids: list[tuple[str, str]]
    """Systems and values, those of the latest version first."""
    versions: list[Resource] = field(default_factory=list)
    """Empty for a patient who is only referred to."""
    system: str = OWN_ID
    name: str = ""

    @property
    def person(self) -> Person:
        return (self.versions and self.versions[0].person) or Person()

    def is_two_people(self) -> bool:
        return any(is_one_patient(*pair) is False for pair in namesakes(self.versions, "Patient"))


def name_patients(
    resources: list[Resource], known: set[str], asked: str | None, remarks: list[str]
) -> None:
    """Sets each record's patient. `known` holds the other sources' ids; `asked` is --id-system."""
    directory = _Directory([resource for resource in resources if resource.person])
    owners = [(resource, directory.find(resource)) for resource in resources]
    patients = directory.patients()
    systems = _choose_systems(patients, known, asked)
    matched_by = (f"the identifier {system}" if system else "id" for system in sorted(systems))
    remarks.append(f"FHIR: patients are matched by {' and '.join(matched_by) or 'id'}.")
    if shared := _keep_apart(patients, set() if asked else known):
        remarks.append(
            f"{describe_shared('FHIR', shared, 'servers or identifier systems')} If the other "
            "sources use one system, name it with --id-system."
        )
    if len(servers := {patient.server for patient in patients if patient.versions}) > 1:
        remarks.append(
            f"FHIR: the resources are taken to be from {len(servers)} servers. If they are from "
            "one, put the files in one folder."
        )
    confused = {patient for patient in patients if patient.is_two_people()}
    for resource, found in owners:
        if len(found) > 1 or confused.intersection(found):
            resource.leave_out(Status.AMBIGUOUS_ID)
        elif found:
            resource.record.patient = found[0].name


class _Directory:
    def __init__(self, resources: list[Resource]) -> None:
        self._by_id: dict[tuple[str, str], _Patient] = {}
        self._by_url: dict[str, list[_Patient]] = defaultdict(list)
        self._by_value: dict[str, list[_Patient]] = defaultdict(list)
        self._own: dict[Resource, _Patient] = {}
        latest_first = sorted(
            resources, key=lambda r: (r.version.number or 0, r.version.updated or 0), reverse=True
        )
        for resource in latest_first:
            assert resource.person
            place = "/".join((*resource.location, resource.record.place))
            patient = self._own[resource] = self._with_id(resource.server, resource.id or place)
            if not patient.versions:
                patient.ids = [(OWN_ID, resource.id), *resource.person.identifiers]
            patient.versions.append(resource)
            self._by_url[resource.url].append(patient)
            for _, value in resource.person.identifiers:
                self._by_value[value].append(patient)
        self._only_identified: dict[tuple[str, Reference], _Patient] = {}
        self._servers = {patient.server for patient in self._own.values()}

    def patients(self) -> list[_Patient]:
        return [*self._by_id.values(), *self._only_identified.values()]

    def _with_id(self, server: str, id_: str) -> _Patient:
        key = ("" if is_uuid(id_) else server, id_)
        if key not in self._by_id:
            self._by_id[key] = _Patient(server, [(OWN_ID, id_)])
        return self._by_id[key]

    def find(self, resource: Resource) -> list[_Patient]:
        """The patients that it could be about."""
        subject = value, system, base = resource.subject
        if resource.person:
            return [self._own[resource]]
        if not value:
            return []
        if system == OWN_ID and value not in self._by_url:
            return [self._with_id(base or resource.server, value.removeprefix("urn:uuid:"))]
        holders = self._by_url[value] if system == OWN_ID else self._holders(system, value)
        near = [patient for patient in holders if patient.server == resource.server]
        # Only a system makes an identifier mean the same on another server.
        if not near and system == NO_SYSTEM and resource.server in self._servers:
            holders = []
        if found := list(dict.fromkeys(near or holders)):
            return found
        key = (resource.server if system == NO_SYSTEM else "", subject)
        return [self._only_identified.setdefault(key, _Patient(resource.server, [(system, value)]))]

    def _holders(self, system: str, value: str) -> list[_Patient]:
        return [
            patient
            for patient in self._by_value.get(value, [])
            if system == NO_SYSTEM or (system, value) in patient.ids
        ]


def _choose_systems(patients: list[_Patient], known: set[str], asked: str | None) -> set[str]:
    """Names each patient by the system that matches most ids of the other sources."""
    near = set(map(loose_id, known))
    matches: Counter[str] = Counter()
    by_server: dict[str, Counter[str]] = defaultdict(Counter)
    for patient in patients:
        own = {system for system, value in patient.ids if loose_id(value) in near}
        matches.update(own)
        by_server[patient.server].update(own)

    def best(counts: Counter[str]) -> str:
        return min(counts, key=lambda system: (-counts[system], system), default=OWN_ID)

    sizes, usual = Counter(patient.server for patient in patients), best(matches)
    if asked:
        usual = OWN_ID if asked == "id" else asked
        if usual not in (stated := {system for p in patients for system, _ in p.ids}):
            choices = quoted(["id", *sorted(stated - {OWN_ID})], 10)
            raise HilumError(
                f"--id-system names {asked!r}, which no Patient has. They have {choices}."
            )
    for patient in patients:
        counts = by_server[patient.server]
        # Another hospital's system must match most of its patients: a few may match by chance.
        other = (
            not asked and not counts[usual] and counts[best(counts)] * 2 >= sizes[patient.server]
        )
        patient.system = best(counts) if other else usual
        if not (matches or asked or patient.versions):
            patient.system = patient.ids[0][0]
        values = [value for system, value in patient.ids if system == patient.system]
        patient.name = min(values, key=lambda value: value not in known, default="")
    return {patient.system for patient in patients if patient.name}


def _keep_apart(patients: list[_Patient], known: set[str]) -> list[str]:
    """Qualifies each id that could mean two people, and returns those ids."""
    claims: dict[str, list[tuple[_Patient, str]]] = defaultdict(list)
    for patient in patients:
        if patient.name:
            claims[patient.name].append((patient, patient.system))
    for patient, system, value in _rival_ids(patients, known):
        if value in claims:
            claims[value].append((patient, system))
    shared = []
    for name, rivals in claims.items():
        if all(_are_one(*one, *other) for one, other in combinations(rivals, 2)):
            continue
        shared.append(name)
        # A mere reference to somebody else does not cast doubt on the only Patient with the id.
        described = [patient for patient, _ in rivals if patient.versions]
        systems = Counter(system for _, system in rivals)
        for patient, system in rivals:
            if described != [patient] and patient.name in (name, ""):
                is_unique = systems[system] == 1 and system not in (OWN_ID, NO_SYSTEM)
                issuer = system if is_unique else patient.server
                if sum(p.server == patient.server for p, _ in rivals) > 1 and not is_unique:
                    issuer = f"{issuer}/{patient.ids[0][1]}"
                patient.name = qualified_id(issuer, name)
    return shared


def _rival_ids(patients: list[_Patient], known: set[str]) -> list[tuple[_Patient, str, str]]:
    """The ids in systems that were not chosen, but that the other sources may use as well."""
    chosen = {patient.name for patient in patients} & known
    matched = defaultdict(set)
    others = [(p, system, value) for p in patients for system, value in p.ids if system != p.system]
    for _, system, value in others:
        if value in known:
            matched[system].add(value)
    rivals = {system for system, ids in matched.items() if not ids < chosen}
    return [
        (p, system, value) for p, system, value in others if system in rivals and value in known
    ]


def _are_one(one: _Patient, system: str, other: _Patient, other_system: str) -> bool:
    """Of two patients who have the same value in these systems."""
    if one is other:
        return True
    if one.person.is_unlike(other.person):
        return False
    by_system = system == other_system and system not in (OWN_ID, NO_SYSTEM)
    on_one_server = system == other_system and one.server == other.server
    identifiers = set(one.person.identifiers) & set(other.person.identifiers)
    return by_system or on_one_server or any(own != NO_SYSTEM for own, _ in identifiers)
