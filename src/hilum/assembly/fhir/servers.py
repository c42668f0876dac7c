"""Which resources come from one server. An id such as Patient/1 means nothing beyond its own."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import combinations
from pathlib import PurePath

from hilum.assembly.fhir.resources import OWN_ID, Resource, is_uuid


def assign_servers(resources: list[Resource]) -> None:
    """Sets each one's `server`: the address in its bundle, or else the name of its folder."""
    groups = _split(resources, 0)
    names = [PurePath(*group[0].location[: depth + 1]).name for group, depth in groups]
    uses = Counter(names)
    for number, ((group, _), name) in enumerate(zip(groups, names, strict=True), 1):
        name = _address(group) or (name if uses[name] == 1 else f"{name} {number}")
        for resource in group:
            resource.server = resource.base or name


def _address(group: list[Resource]) -> str:
    """The one address that the bundles give or, failing that, that all references give."""
    bases = {resource.base for resource in group} - {""} or {
        resource.subject.base
        for resource in group
        if resource.person is None and resource.subject.value and resource.subject.system == OWN_ID
    }
    return bases.pop() if len(bases) == 1 else ""


def _split(resources: list[Resource], depth: int) -> list[tuple[list[Resource], int]]:
    """The resources under one folder by server, each group with the depth that names it.

    Exports with Patients of their own are apart unless they share one. Within an export, folders
    and files are together unless they use one id for two people.
    """
    parts = _grouped(resources, depth)
    if depth and not _clash(resources):
        return [(resources, depth - 1)]
    if len(parts) == 1:
        is_leaf = all(len(resource.location) <= depth for resource in resources)
        return [(resources, depth - 1)] if is_leaf else _split(resources, depth + 1)
    groups: list[tuple[list[Resource], int]] = []
    without_patients = []
    holders: dict[str, set[int]] = defaultdict(set)
    for part in parts:
        if not any(resource.person for resource in part):
            without_patients += part
            continue
        for group, named_at in _split(part, depth + 1):
            ids = {resource.id for resource in group if resource.person}
            sharing = sorted({number for id_ in ids for number in holders[id_]})
            number = next((n for n in sharing if not _clash(groups[n][0] + group)), len(groups))
            if number == len(groups):
                groups.append(([], named_at))
            groups[number][0].extend(group)
            for id_ in ids:
                holders[id_].add(number)
    if len(groups) == 1:
        groups[0][0].extend(without_patients)
    elif without_patients:
        groups.append((without_patients, depth))
    return groups


def _grouped(resources: Iterable[Resource], depth: int) -> list[list[Resource]]:
    parts = defaultdict(list)
    for resource in resources:
        parts[resource.location[depth : depth + 1]].append(resource)
    return list(parts.values())


def namesakes(resources: Iterable[Resource], kind: str) -> Iterable[tuple[Resource, Resource]]:
    """The pairs that have one id. A Patient that each page of a search repeats counts once."""
    by_id: dict[str, dict[object, Resource]] = defaultdict(dict)
    for resource in resources:
        if resource.kind == kind and resource.id and not resource.is_deletion:
            copy = (resource.base, _folder(resource), resource.person, resource.version)
            by_id[resource.id][copy] = resource
    return (pair for same in by_id.values() for pair in combinations(same.values(), 2))


def _clash(resources: list[Resource]) -> bool:
    """Whether two Patients with one id differ, or are in two folders that nothing links."""
    unsure = []
    for one, other in namesakes(resources, "Patient"):
        same = is_one_patient(one, other)
        if same is False:
            return True
        if same is None:
            unsure.append((_folder(one), _folder(other)))
    linked = _linked_folders(resources) if unsure else set()
    return not all(frozenset(pair) in linked for pair in unsure)


def _linked_folders(resources: list[Resource]) -> set[frozenset[tuple[str, ...]]]:
    """The pairs of folders that hold copies or versions of one Observation."""

    def is_same(one: Resource, other: Resource) -> bool:
        versions = {one.version.number, other.version.number} - {None}
        return one.subject == other.subject and (
            len(versions) > 1 or repr(one.record.entries) == repr(other.record.entries)
        )

    pairs = namesakes(resources, "Observation")
    return {frozenset(map(_folder, pair)) for pair in pairs if is_same(*pair)}


def _folder(resource: Resource) -> tuple[str, ...]:
    return (resource.location[0], *resource.record.place.split("/")[:-1])


def is_one_patient(one: Resource, other: Resource) -> bool | None:
    """Of two Patients with one id. None if nothing shows."""
    assert one.person and other.person
    if one.base and other.base:
        return one.base == other.base
    histories = [version.history and version.history[0] for version in (one.version, other.version)]
    if is_uuid(one.id) or (histories[0] and histories[0] == histories[1]):
        return True
    shared = one.person.shares_identifier(other.person)
    numbered = len({one.version.number, other.version.number} - {None}) > 1
    revised = numbered or len({one.version.updated, other.version.updated} - {None}) > 1
    together = _folder(one) == _folder(other)
    if shared is False:
        return False
    if one.person.is_unlike(other.person):  # a correction, or somebody else
        return bool(shared and revised) or (together and numbered)
    born_alike = len(one.person.birth) > 7 and one.person.birth == other.person.birth
    if shared is None and one.person.identifiers and other.person.identifiers and not born_alike:
        return False
    return shared or born_alike or together or None


def is_near(one: Resource, other: Resource) -> bool:
    """Whether they are surely from one server."""
    return bool(one.base) or _folder(one) == _folder(other)
