"""`export`: a model folder whose networks are ONNX, which runs without PyTorch."""

import shutil
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from hilum.cohort.cases import Cohort
from hilum.cohort.load import read_new
from hilum.command import Command, P
from hilum.console import say
from hilum.errors import HilumError
from hilum.imaging.sampling import evenly
from hilum.model.export import is_exported, networks_of, with_networks
from hilum.model.export_check import Agreement, check_export
from hilum.model.export_options import ExportOptions
from hilum.model.folder import (
    METRICS,
    REPORT,
    ModelSource,
    check_destination,
    load,
    private_folder,
    replacing_model,
)
from hilum.model.model import Model
from hilum.model.synthetic_cases import synthetic_cases
from hilum.options import PathLike, parse_options
from hilum.runtime.network import Network
from hilum.storage import MANIFEST, write_part
from hilum.tables.cells import counted
from hilum.tables.table import TableSource

SYNTHETIC_CASES = 4
MOST_ROWS = 128


@dataclass(frozen=True, repr=False)
class Export:
    folder: Path
    networks: int
    checked_on: str
    agreement: Agreement

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"folder": str(self.folder)}

    def __repr__(self) -> str:
        found = self.agreement
        lines = [
            f"Wrote {self.folder}, with {counted(self.networks, 'network')} as ONNX.",
            f"Checked on {counted(found.cases, 'case')} ({self.checked_on}, some with inputs "
            f"withheld): probabilities differ from the original's by at most {found.largest:.2g}, "
            f"and by {found.mean:.2g} on average.",
        ]
        if found.precision != "float32":
            lines.append(
                f"The original runs in {found.precision} here. Run in float32, as the export is, "
                f"it differs by at most {found.largest_in_float32:.2g}."
            )
        return "\n".join(lines)


class _ExportCommand(Command[P]):
    @staticmethod
    def function(
        model: ModelSource,
        out: PathLike,
        table: TableSource | None = None,
        *_: P.args,
        **options: P.kwargs,
    ) -> Export:
        """Writes a model with its networks as ONNX, after checking it against the original.

        Parameters
        ----------
        model
            A model, or the folder that `train` wrote.
        out
            The folder for the export.
        table
            The cases to check on; synthetic cases by default.

        Returns
        -------
        Export
            The folder, and how closely the export agrees with the original.

        Examples
        --------
        >>> hilum.export("model", "model-onnx", "new.csv").agreement.largest < 0.001
        True
        >>> hilum.export("model", "model")
        Traceback (most recent call last):
        hilum.errors.HilumError: --out would replace ...
        """
        return _export(model, out, table, parse_options(ExportOptions, options))


export = _ExportCommand(ExportOptions).function


def _export(
    model: ModelSource, out: PathLike, table: TableSource | None, chosen: ExportOptions
) -> Export:
    original, folder = load(model), Path(out)
    if is_exported(original):
        raise HilumError("This model is an export already. Copy its folder, or give the original.")
    _check_destination(original, folder, chosen.overwrite)
    if table is None:
        cohort = synthetic_cases(original, SYNTHETIC_CASES)
    else:
        cohort = _rows(original, table, chosen)
    converted = with_networks(original, _converted)
    with replacing_model(folder, overwrite=chosen.overwrite) as (draft, _):
        _check_destination(original, folder, chosen.overwrite)
        write_part(converted, draft, suffix=".onnx")
        for name in (REPORT, METRICS):
            if original.folder and (original.folder / name).is_file():
                shutil.copyfile(original.folder / name, draft / name)
        say("Checking the export against the original.")
        agreement = check_export(original, load(draft), cohort)
    checked_on = "synthetic" if table is None else "from the table"
    return Export(folder, len(networks_of(original)), checked_on, agreement)


def _converted(network: Network) -> Network:
    say(f"Converting {network.architecture} to ONNX.")
    from hilum.runtime.onnx_convert import to_onnx

    return to_onnx(network)


def _check_destination(original: Model, folder: Path, overwrite: bool) -> None:
    if original.folder:
        for kept in (original.folder, private_folder(original.folder)):
            if kept.is_relative_to(folder.resolve()):
                raise HilumError(f"--out would replace {kept}. Choose another folder.")
    if (private_folder(folder) / MANIFEST).is_file():
        raise HilumError(
            f"{private_folder(folder)} would pass for this export's private folder. "
            "Choose another --out, or move that folder away."
        )
    check_destination(folder, overwrite=overwrite, private=False)


def _rows(model: Model, table: TableSource, options: ExportOptions) -> Cohort:
    reading = read_new(table, model.table_schema, options)
    for notice in reading.notices:
        say(notice)
    readable = np.flatnonzero(reading.cohort.errors == "")
    if not len(readable):
        raise HilumError(f"{reading.table.name} has no row to check on. {reading.cohort.errors[0]}")
    return reading.cohort.take(readable[evenly(len(readable), MOST_ROWS)])
