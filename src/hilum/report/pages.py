"""The Jinja environment behind every page. Users' text is always escaped."""

import re
from collections.abc import Sequence
from functools import cache
from itertools import cycle
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from hilum.evaluation import wording


def render(template: str, /, **context: Any) -> str:
    """A file of `templates/`, filled in. Pages extend `base.html` and import `macros.html`."""
    return _environment().get_template(template).render(context)


def readable(value: Any) -> str:
    """Any plain value as the text of a table cell."""
    match value:
        case None:
            return "none"
        case bool():
            return "yes" if value else "no"
        case float():
            return f"{value:z,.0f}" if abs(value) >= 1000 else f"{value:z.3g}"
        case {"value": _, "low": _, "high": _}:
            return wording.with_interval(value)
        case dict():
            return "; ".join(f"{key}: {readable(each)}" for key, each in value.items()) or "none"
        case list() | tuple():
            between = "; " if any(isinstance(each, list | tuple | dict) for each in value) else ", "
            return between.join(map(readable, value)) or "none"
    return str(value)


def heading(key: str) -> str:
    """A key such as "operating_point" as words."""
    words = key.replace("_", " ").replace("-", " ")
    return words[:1].upper() + words[1:]


def with_columns(rows: Markup, columns: Sequence[str]) -> Markup:
    """Each cell gains its column's name, which a phone shows in place of the header."""
    names = cycle(columns)
    return Markup(re.sub("<td", lambda _: f'<td data-column="{escape(next(names))}"', rows))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("hilum.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update(
        decimal=wording.decimal,
        estimate=wording.estimate,
        span=wording.span,
        with_interval=wording.with_interval,
        counted=wording.count,
        population=wording.population,
        listed=wording.listed,
        readable=readable,
        heading=heading,
        with_columns=with_columns,
    )
    environment.globals.update(
        METRIC_NAMES=wording.METRIC_NAMES, VERDICT_LABELS=wording.VERDICT_LABELS
    )
    return environment
