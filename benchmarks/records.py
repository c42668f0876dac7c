"""What a benchmark printed, kept in `results/` with the command, the version and the CPU."""

import platform
import re
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from hilum import __version__
from hilum.machine import allowed_cores

RESULTS = Path(__file__).with_name("results")
_ABSOLUTE_PATH = re.compile(r"(?<![\w/:.])(?:[A-Za-z]:\\|/)([\w.@+~-]+)(?:[\\/][\w.@+~-]+)*/?")


@dataclass(frozen=True)
class Record:
    command: str
    version: str
    cpu: str
    output: str

    @classmethod
    def read(cls, path: Path) -> "Record":
        _, header, output = path.read_text("utf-8").split("---\n", 2)
        fields = dict(line.split(": ", 1) for line in header.splitlines())
        return cls(**fields, output=output.strip())

    def write(self, path: Path) -> None:
        header = f"command: {self.command}\nversion: {self.version}\ncpu: {self.cpu}\n"
        path.write_text(f"---\n{header}---\n\n{self.output}\n", "utf-8", newline="\n")


def record(arguments: list[str], folder: Path = RESULTS) -> Path:
    """Runs a benchmark, and replaces the record of the same command. A failed run keeps nothing."""
    command = [sys.executable, "-u", "-m", "benchmarks", *arguments]
    lines = []
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as run:
        for line in run.stdout or ():
            print(line, end="", flush=True)
            lines.append(line)
    if run.returncode:
        sys.exit(f"The benchmark failed with status {run.returncode}, so nothing was recorded.")
    shown = [without_paths(argument) for argument in arguments]
    words = re.findall(r"[\w.]+", " ".join(shown).replace("PATH", ""))
    path = folder / f"{'-'.join(words)}.md"
    folder.mkdir(exist_ok=True)
    output = without_paths("".join(lines)).strip()
    Record(f"python -m benchmarks {shlex.join(shown)}", __version__, cpu(), output).write(path)
    return path


def without_paths(text: str) -> str:
    """Replaces this machine's absolute paths. A route such as `/predict` is no such path."""

    def replace(match: re.Match[str]) -> str:
        return "PATH" if Path(match.string[match.start() : match.end(1)]).exists() else match[0]

    return _ABSOLUTE_PATH.sub(replace, text)


def cpu() -> str:
    """The CPU's name, whether it has bfloat16 instructions, and the cores that a run may use."""
    source = Path("/proc/cpuinfo")
    details = source.read_text() if source.exists() else ""
    named = re.search(r"^model name\s*: (.+)", details, re.MULTILINE)
    name = named[1] if named else platform.processor() or platform.machine()
    bfloat16 = " with bfloat16" if "bf16" in details else ""
    cores = allowed_cores()
    return f"{name}{bfloat16}, {cores} core{'s' * (cores > 1)}"
