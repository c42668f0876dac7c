"""Of a resource's versions only the latest counts, even if that is a withdrawal."""

from collections import defaultdict
from typing import Any

from hilum.assembly.fhir.resources import Resource, instant, is_uuid
from hilum.assembly.fhir.servers import is_near
from hilum.assembly.records import Kind
from hilum.assembly.statuses import Status


def keep_latest(resources: list[Resource]) -> None:
    """Leaves out earlier versions and copies. Each record must have its patient by now."""
    by_id = defaultdict(list)
    for resource in resources:
        if resource.id:
            by_id[_key(resource, resource.id)].append(resource)
    for namesakes in by_id.values():
        for versions in _one_resource_each(namesakes) if len(namesakes) > 1 else ():
            _keep_latest_of(versions)
    for resource in resources:
        for id_ in resource.replaces if resource.record.entries else ():
            for replaced in by_id.get(_key(resource, id_), ()):
                if replaced.record.patient == resource.record.patient and id_ != resource.id:
                    replaced.leave_out(Status.SUPERSEDED)
    _drop_corrected(resources)


def _key(resource: Resource, id_: str) -> tuple[str, str, str]:
    return "" if is_uuid(id_) else resource.server, resource.kind, id_


def _one_resource_each(namesakes: list[Resource]) -> list[list[Resource]]:
    """A later version may move a result to another patient. Otherwise, two patients have two."""
    stated = [resource for resource in namesakes if not resource.is_deletion]
    patients = {resource.record.patient for resource in stated}
    numbers = {resource.version.number for resource in stated} - {None}
    in_history = all(resource.version.history for resource in stated)
    revised = len(numbers) >= len(patients) or in_history or is_uuid(namesakes[0].id)
    if len(patients) < 2 or (revised and all(is_near(stated[0], other) for other in stated)):
        return [namesakes]
    return [[r for r in namesakes if r.is_deletion or r.record.patient == p] for p in patients]


def _keep_latest_of(versions: list[Resource]) -> None:
    numbers, updates, histories, finalities = zip(*(r.version for r in versions), strict=True)
    in_one_history = all(histories) and len({history[0] for history in histories}) == 1
    # A version's id is opaque in the standard, but servers that number theirs count upwards.
    evidence: list[Any] = [own for own in (numbers, updates) if None not in own]
    evidence += [histories] * in_one_history + [finalities]
    evidence.append([_issued(resource) for resource in versions])
    ranks = list(zip(*evidence, strict=True))
    latest, seen = max(ranks), set()
    removed = versions[ranks.index(latest)].record.status == Status.WITHDRAWN
    for resource, rank in zip(versions, ranks, strict=True):
        content = repr(resource.record.entries)
        if rank < latest:
            resource.leave_out(Status.WITHDRAWN if removed else Status.SUPERSEDED)
        elif content in seen and resource.record.entries:
            resource.leave_out(Status.COPY)
        else:
            seen.add(content)


def _issued(resource: Resource) -> float:
    return max((instant(entry.known) or 0 for entry in resource.record.entries), default=0)


def _drop_corrected(resources: list[Resource]) -> None:
    """A result may also be corrected, or made final, by a new resource for the same sample."""
    samples = defaultdict(list)
    for resource in resources:
        entries = resource.record.entries
        if entries and entries[0].kind == Kind.VALUE and "T" in (time := entries[0].time or ""):
            tests = tuple(entry.test for entry in entries)
            samples[resource.record.patient, tests, instant(time)].append(resource)
    for rivals in samples.values():
        best = max(resource.version.finality for resource in rivals)
        for resource in rivals:
            if resource.version.finality < best:
                resource.leave_out(Status.SUPERSEDED)
