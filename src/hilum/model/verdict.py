"""The verdict that goes with a model, wherever it is served or sent."""

import json
from contextlib import suppress
from typing import Any

from hilum.evaluation.earlier import up_to_date
from hilum.evaluation.verdict import Verdict
from hilum.evaluation.verdict.adaptation import adaptation_verdict
from hilum.evaluation.wording import METRIC_NAMES
from hilum.model.folder import METRICS
from hilum.model.model import Model


def verdict_of(model: Model) -> Verdict:
    """A folder keeps it in `metrics.json`, so that a target's labels leave `model.json` alone."""
    if stored := getattr(model, "verdict", None):
        return stored
    if model.folder:
        # The file is not checksummed, so it may be absent or hold anything.
        with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
            saved = json.loads((model.folder / METRICS).read_bytes())
            if "distances" not in saved:
                return _stored(up_to_date(saved))
            saved = model.task.facts() | saved
            return _stored(saved | adaptation_verdict(saved))
    adapted = " It was adapted to another hospital." if model.adapted else ""
    return Verdict.unknown(f"No metrics came with this model, so its accuracy is unknown.{adapted}")


def with_verdict(model: Model, sent: dict[str, Any]) -> Model:
    """`sent` is the summary of `train` or `adapt`, in its form for sending."""
    return model.model_copy(update={"verdict": _stored(sent)})


def _stored(sent: dict[str, Any]) -> Verdict:
    rows = (
        sent["splits"] | {sent["scheme"]: sent} if "splits" in sent else {"target": sent["after"]}
    )
    scores = {
        scheme: {name: row[name] for name in METRIC_NAMES if name in row}
        for scheme, row in rows.items()
        if row
    }
    return Verdict(statements=sent["statements"], scores=scores)
