"""A schema as a few lines to print before long work."""

from hilum.cohort.schema import Role, Schema
from hilum.tables.headers import split_unit
from hilum.tables.units import written

_SHOWN = 12


def describe_roles(schema: Schema) -> str:
    lines = schema.task.describe()
    for role in (Role.PATIENT, Role.SITE, Role.IMAGE, Role.TEXT, Role.NUMBER, Role.CATEGORY):
        names = [
            f"{column.name} [{written(column.unit)}]"
            if column.unit and not split_unit(column.name)[1]
            else column.name
            for column in schema.columns
            if column.role == role
        ]
        lines[role.value] = _listed(names) if role == Role.NUMBER else ", ".join(names)
    reasons: dict[str, list[str]] = {}
    for column in schema.columns:
        if column.role == Role.IGNORED:
            reasons.setdefault(column.reason, []).append(column.name)
    lines["ignored"] = "; ".join(f"{_listed(names)} ({why})" for why, names in reasons.items())
    return "\n".join(f"{title:<9} {text}" for title, text in lines.items() if text)


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - _SHOWN} more" if len(names) > _SHOWN else ""
    return ", ".join(names[:_SHOWN]) + more
