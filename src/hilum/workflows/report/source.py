"""The metrics and rows of a result, wherever it is kept."""

import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

from hilum.errors import HilumError
from hilum.evaluation.earlier import up_to_date
from hilum.evaluation.study_cases import StudyCases
from hilum.model.folder import CASES, METRICS, is_model, load, private_folder
from hilum.model.method_facts import method_summary, settings_in_use
from hilum.model.model import Model
from hilum.outputs import protect_throughout


@runtime_checkable
class Scored(Protocol):
    """What `train`, `evaluate` and `compare` return. Importing their classes would take long."""

    @property
    def metrics(self) -> dict[str, Any]: ...
    @property
    def cases(self) -> StudyCases | None: ...


Result = Scored | Model | str | os.PathLike[str]

_REMEDY = "Give the folder that train, evaluate or compare wrote with --out."
_NEEDS_ROWS = (
    "Table 1 and the ratios are missing, and so are curves that the metrics do not hold: they "
    "need the rows that train, evaluate and compare keep in {}."
)


@dataclass(frozen=True)
class Source:
    metrics: dict[str, Any]
    cases: StudyCases | None
    missing: list[str] = field(default_factory=list)


def open_result(result: Result) -> Source:
    if isinstance(result, Scored):
        return Source(_checked(result.metrics, "This"), result.cases)
    if isinstance(result, Model) and result.folder:
        result = result.folder
    if not isinstance(result, str | os.PathLike):
        raise HilumError(f"Give what train, evaluate or compare returned. {_REMEDY}")
    path = Path(result).expanduser()
    if path.suffix == ".private" and path.with_suffix("").is_dir():
        path = path.with_suffix("")
    if not path.is_dir():
        missing = _NEEDS_ROWS.format("a private folder beside their --out folder")
        return Source(_read(path), None, [missing])
    trained = load(path) if is_model(path) and not _is_current(path) else None
    source = _in_folder(path)
    if trained:  # Earlier releases described every model by all that its method could read.
        facts = trained.scorer, trained.table_schema
        source.metrics["method_summary"] = method_summary(*facts)
        source.metrics["settings"] = settings_in_use(trained.settings, *facts)
    return source


def _is_current(folder: Path) -> bool:
    return "task" in _json(folder / METRICS)


def _in_folder(folder: Path) -> Source:
    private, path = private_folder(folder), folder / METRICS
    if not path.is_file():
        from hilum.workflows.compare.results import DATA

        path = folder / DATA if (folder / DATA).is_file() else path
    metrics = _read(path)
    if "runs" not in metrics and (private / METRICS).is_file():
        exact, main = _read(private / METRICS), metrics["compared"][0]
        withheld = metrics[main]["value"] is None
        if exact["label"] != metrics["label"] or not (withheld or exact.get(main) == metrics[main]):
            raise HilumError(
                f"{private} is from another run than {folder}. Put that run's own private folder "
                "there, or move this one away."
            )
        metrics = exact
    if not (private / CASES).is_file():
        return Source(metrics, None, [_NEEDS_ROWS.format(f"{private.name}/{CASES}")])
    protect_throughout(private / CASES)
    return Source(metrics, StudyCases.read(private / CASES))


def _json(path: Path) -> Any:
    protect_throughout(path)
    try:
        return json.loads(path.read_bytes())
    except OSError as error:
        raise HilumError(f"{path} cannot be read ({error.strerror}). {_REMEDY}") from error
    except ValueError as error:
        raise HilumError(f"{path} holds no metrics. {_REMEDY}") from error


def _read(path: Path) -> dict[str, Any]:
    return _checked(_json(path), path)


def _checked(metrics: Any, name: object) -> dict[str, Any]:
    keys = metrics.keys() if isinstance(metrics, dict) else set()
    if "distances" in keys:
        raise HilumError(
            f"{name} is the result of adapt, which report does not cover. Score the adapted model "
            "with evaluate --out FOLDER, and report that folder."
        )
    if "runs" in keys and "added_value" not in keys:
        raise HilumError(f"{name} is from an earlier version. Run compare again.")
    if "runs" in keys and metrics["runs"]:
        return metrics
    if {"scheme", "splits", "private"} <= keys:
        return up_to_date(metrics)
    raise HilumError(f"{name} holds no finished result that report can read. {_REMEDY}")
