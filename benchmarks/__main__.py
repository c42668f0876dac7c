"""Usage: python -m benchmarks [--record] NAME [ARGUMENT ...], from the root of the repository.

With --record, what the benchmark prints is kept in benchmarks/results/.
"""

import ast
import compileall
import runpy
import sys
from itertools import groupby
from pathlib import Path


def scripts() -> dict[str, Path]:
    """Each benchmark by name: every module in a topic's folder."""
    paths = sorted(Path(__file__).parent.glob("*/[!_]*.py"))
    return {path.stem: path for path in paths if path.parent.name != "shared"}


def summary(path: Path) -> str:
    """The first paragraph of a module's docstring, read without importing the module."""
    docstring = ast.get_docstring(ast.parse(path.read_bytes())) or ""
    return " ".join(docstring.partition("\n\n")[0].split())


def listing() -> str:
    lines = [__doc__.strip()]
    width = max(map(len, scripts()))
    for folder, paths in groupby(scripts().values(), lambda path: path.parent):
        lines.append(f"\n{folder.name}: {summary(folder / '__init__.py')}")
        lines += [f"  {path.stem:{width}}  {summary(path)}" for path in paths]
    return "\n".join(lines)


def main() -> None:
    if sys.argv[1:] in ([], ["-h"], ["--help"], ["--record"]):
        print(listing())
        return
    if sys.argv[1] == "--record":
        # Imported here, so that a benchmark's own process starts without hilum loaded.
        from benchmarks.records import record

        print(f"Recorded in {record(sys.argv[2:])}", file=sys.stderr)
        return
    name = sys.argv.pop(1)
    if not (path := scripts().get(name)):
        sys.exit(f"There is no benchmark {name!r}. `python -m benchmarks` lists them.")
    # As pip does. Else each timed process of an editable install may compile hilum again.
    compileall.compile_dir(Path(__file__).parents[1] / "src", quiet=1)
    # With `alter_sys`, a spawned process finds the benchmark's functions in `__main__`.
    runpy.run_module(f"benchmarks.{path.parent.name}.{name}", run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    main()
