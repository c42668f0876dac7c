"""`assemble`: hospital exports to a case table."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from hilum.assembly.exports import ExportPaths, Exports
from hilum.assembly.ids import hide_file_names, key_path, pseudonyms
from hilum.assembly.join import PATIENT, STUDY, join
from hilum.assembly.options import AssembleOptions
from hilum.assembly.recipe import AssemblyRecipe
from hilum.assembly.result import Assembly, Outputs
from hilum.command import Command, P
from hilum.console import say
from hilum.errors import HilumError
from hilum.files import check_output
from hilum.options import PathLike, parse_options
from hilum.outputs import claim
from hilum.tables.file_names import is_table_name
from hilum.tables.table import TableSource

Paths = PathLike | Sequence[PathLike] | None


class _AssembleCommand(Command[P]):
    @staticmethod
    def function(
        dicom: Paths = None,
        images: Paths = None,
        table: TableSource | Sequence[TableSource] | None = None,
        notes: Paths = None,
        fhir: Paths = None,
        recipe: PathLike | None = None,
        out: PathLike | None = None,
        omop: Paths = None,
        *_: P.args,
        **options: P.kwargs,
    ) -> Assembly:
        """Joins hospital exports into a table of cases, with nothing from the future.

        Parameters
        ----------
        dicom, images, table, notes, fhir, omop
            The exports, each a path or a list of paths. A table may be a DataFrame.
        recipe
            An earlier run's recipe, to join in the same way into the same columns.
        out
            The case table to write. Without it nothing is written.

        Returns
        -------
        Assembly
            The cases, a summary of the join, and its recipe.

        Examples
        --------
        >>> import pandas as pd
        >>> visits = pd.DataFrame({"patient_id": ["a", "b"], "admitted": ["2021-03-02"] * 2})
        >>> labs = pd.DataFrame(
        ...     [["a", "2021-03-01", "crp", 12], ["a", "2021-03-05", "crp", 80]],
        ...     columns=["patient_id", "time", "test", "value"],
        ... )
        >>> float(hilum.assemble(table=[visits, labs], at="admitted").cases["crp"].iloc[0])
        12.0
        >>> hilum.assemble(window="7d")
        Traceback (most recent call last):
        hilum.errors.HilumError: Name the exports with ...
        """
        return _assemble(_given(dicom, images, table, notes, fhir, omop), recipe, out, options)


assemble = _AssembleCommand(AssembleOptions).function


def _assemble(
    given: ExportPaths, recipe: PathLike | None, out: PathLike | None, options: dict[str, Any]
) -> Assembly:
    recipe_path = None if recipe is None else Path(recipe).expanduser().resolve()
    saved = AssemblyRecipe.load(recipe_path) if recipe_path else None
    chosen = _options(options, saved)
    outputs = Outputs.beside(Path(out or "cases.csv"))
    if out is not None:
        _check_outputs(outputs, given, recipe_path, chosen)

    exports = Exports(chosen, saved, outputs.series, list(outputs))
    exports.read(given)
    joined = join(exports)
    assembly = Assembly(joined.cases, joined.summary, joined.recipe, exports.sources)
    if chosen.pseudonymise:
        assembly = _pseudonymised(assembly, chosen)
    if out is not None:
        assembly.write(outputs, joined.links, with_recipe=outputs.recipe != recipe_path)
    elif joined.links:
        raise HilumError(
            "A series shares its folder with other files, and needs one of its own. Give `out`."
        )
    return assembly


def _given(*named: Any) -> ExportPaths:
    dicom, images, tables, notes, fhir, omop = map(_several, named)
    if not (dicom or images or tables or fhir or omop):
        raise HilumError("Name the exports with --dicom, --images, --table, --fhir or --omop.")

    def is_table(source: Any) -> bool:
        return not isinstance(source, Path) or is_table_name(source.name)

    tables += [source for source in notes if is_table(source)]
    return ExportPaths(
        dicom, images, tables, [source for source in notes if not is_table(source)], fhir, omop
    )


def _several(sources: Any) -> list[Any]:
    if not isinstance(sources, list | tuple):
        sources = [] if sources is None else [sources]
    return [Path(s).expanduser() if isinstance(s, str | os.PathLike) else s for s in sources]


def _options(given: dict[str, Any], saved: AssemblyRecipe | None) -> AssembleOptions:
    """What is given wins over the recipe."""
    chosen = parse_options(AssembleOptions, given)
    if saved:
        if chosen.also and chosen.also != saved.options.also:
            raise HilumError("A recipe fixes the columns. Leave out --also, or --recipe.")
        named = chosen.model_dump(exclude_unset=True) | {"overwrite": chosen.overwrite}
        chosen = saved.options.model_copy(update=named)
    if chosen.key and not chosen.pseudonymise:
        raise HilumError("--key is for --pseudonymise. Give both, or neither.")
    return chosen.model_copy(update={"key": chosen.key and key_path(chosen.key).absolute()})


def _check_outputs(
    outputs: Outputs, given: ExportPaths, recipe: Path | None, chosen: AssembleOptions
) -> None:
    named = [*given.dicom, *given.images, *given.tables, *given.notes, *given.fhir, *given.omop]
    sources = [source.resolve() for source in named if isinstance(source, Path)]
    for path in (
        outputs.table,
        outputs.records,
        outputs.many_records,
        *{outputs.recipe} - {recipe},
    ):
        check_output(path, *sources, recipe, chosen.key, overwrite=chosen.overwrite)
    if any(source.is_relative_to(outputs.series) for source in sources):
        raise HilumError(f"--out would replace {outputs.series}, a source. Choose another name.")
    claim(outputs.series, sources, overwrite=chosen.overwrite)


def _pseudonymised(assembly: Assembly, options: AssembleOptions) -> Assembly:
    path = key_path(options.key)
    made = not path.exists()
    hashed = pseudonyms(path)
    say(
        f"Ids are hashed with {'a new key, now' if made else 'the key'} in {path}. Keep it, and "
        "never send it with the table. Notes, paths and pixels are not de-identified."
    )
    hide_file_names(assembly.sources, hashed)
    cases = assembly.cases
    cases = cases.assign(
        **{name: cases[name].map(hashed) for name in (PATIENT, STUDY) if name in cases}
    )
    sources = [counts | {"near misses": {}} for counts in assembly.summary["sources"]]
    return replace(assembly, cases=cases, summary=assembly.summary | {"sources": sources})
