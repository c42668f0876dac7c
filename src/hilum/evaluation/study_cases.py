"""The rows behind a study, from which `report` makes Table 1 and the ratios. They are private."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Self

import numpy as np
import safetensors.numpy
from pydantic import Field

from hilum.cohort.cases import Cohort, FlowStep
from hilum.cohort.schema import Schema
from hilum.errors import HilumError
from hilum.files import replacing
from hilum.parts import Array, Part, SerialisationContext
from hilum.tasks.registry import StoredTask

MODEL = "Model"
"""The name of a study's only estimates."""


class Coded(Part):
    """A column of text."""

    names: list[str]
    codes: Array
    """Into `names`, and their number where the cell is empty."""

    @classmethod
    def of(cls, cells: np.ndarray) -> Self:
        names = sorted(set(cells.tolist()) - {""})
        code = {name: k for k, name in enumerate([*names, ""])}
        return cls(names=names, codes=np.array([code[cell] for cell in cells], np.int32))


class StudyCases(Part):
    """Every array has a row per case. It holds no id, note or picture."""

    task: StoredTask
    labels: Array
    groups: Array
    fewest: int
    """How many patients a site or a category needs to be named."""
    sites: Coded
    columns: list[str]
    """The inputs, in the table's order."""
    units: dict[str, str]
    numbers: dict[str, Array]
    categories: dict[str, Coded]
    present: dict[str, Array]
    """Of each image and note."""
    estimates: dict[str, Array] = Field(default_factory=dict)
    """Held out, by the name of the model."""
    flow: list[FlowStep] = Field(default_factory=list)
    """Of a comparison, whose metrics do not hold it."""

    @classmethod
    def of(
        cls, cohort: Cohort, estimates: dict[str, np.ndarray], flow: Sequence[FlowStep] = ()
    ) -> Self:
        filled, columns = cohort.filled(), cohort.schema.columns
        return cls(
            task=cohort.task,
            labels=cohort.labels,
            groups=cohort.groups,
            fewest=cohort.holders.fewest,
            sites=Coded.of(cohort.sites),
            columns=[column.name for column in columns if column.name in filled],
            units={column.name: column.unit for column in columns if column.unit},
            numbers=cohort.numbers,
            categories={name: Coded.of(cells) for name, cells in cohort.categories.items()},
            present={name: filled[name] for name in (*cohort.images, *cohort.texts)},
            estimates=estimates,
            flow=list(flow),
        )

    def outcomes_only(self) -> Cohort:
        """The cases without their inputs."""
        schema, count = Schema(columns=(), task=self.task), len(self.groups)
        cohort = Cohort.anonymous(schema, np.arange(count), np.full(count, ""), {})
        return replace(cohort, labels=self.labels, groups=self.groups)

    def write(self, path: Path) -> None:
        context = SerialisationContext()
        content = json.dumps(self.model_dump(mode="json", context=context))
        path.write_bytes(safetensors.numpy.save(context.arrays, {"content": content}))

    def write_privately(self, path: Path) -> None:
        """Atomically, in a folder that is closed to other users if it is new."""
        with suppress(OSError):  # `replacing` names the cause.
            path.parent.parent.mkdir(parents=True, exist_ok=True)
            path.parent.mkdir(mode=0o700)
        with replacing(path) as draft:
            self.write(draft)

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            with safetensors.safe_open(path, "numpy") as file:
                content = json.loads(file.metadata()["content"])
            context = SerialisationContext(safetensors.numpy.load_file(path))
            return cls.model_validate(content, context=context)
        except Exception as error:  # JSON of another shape, and safetensors, fail in many ways.
            raise HilumError(f"{path} is damaged. Copy it again, or repeat its run.") from error
