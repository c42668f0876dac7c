"""Every example of the manual runs, a page at a time, on simulated files with tiny networks."""

import json
import re
import runpy
import shutil
import subprocess
import sys
from contextlib import ExitStack
from http.client import HTTPConnection
from itertools import pairwise
from pathlib import Path

import pytest
import typer
from docs.manual import PAGES, ROOT, SHELL, examples, mentions
from docs.supplies import lay_out
from methods.quick_settings import QUICK_SETTINGS
from support import run

import hilum
from hilum.cli.app import app
from hilum.methods.protocol import Method
from hilum.model.folder import private_folder
from hilum.server.run import serving

EXEMPT = {
    r"venv |pip install|importlib\.metadata|/activate$|pytest ": "installs, or runs these tests",
    r"^python -m benchmarks| (cohen|aiforcovid)/": "needs real data",
    r"^accelerate launch |^ray |^ssh | --ray\b": "needs GPUs or a cluster",
}
"""Shell commands that are not run. Their options are still checked."""

SELF_CONTAINED = "docs/tutorial.md"
"""It starts in an empty folder, and is given nothing on the way."""

COMMANDS = typer.main.get_command(app).commands


def is_exempt(example):
    return example.language == SHELL and any(re.search(rule, example.text) for rule in EXEMPT)


@pytest.fixture(scope="module", autouse=True)
def quick_methods(tiny_encoder, tiny_resnet):
    folders = {"tiny_encoder": tiny_encoder, "tiny_resnet": tiny_resnet}
    configure = Method.configure

    def quickly(method, preset, changes):
        quick = QUICK_SETTINGS.get(method.name, {})
        quick = {key: folders.get(value, value) for key, value in quick.items()}
        if "min_epoch_steps" in method.settings.model_fields:
            quick |= {"epochs": 1, "min_epoch_steps": 1}
        return configure(method, preset, quick | dict(changes))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Method, "configure", quickly)
        yield


@pytest.fixture(scope="module")
def supplies(tmp_path_factory, quick_methods):
    folder = tmp_path_factory.mktemp("supplies")
    lay_out(folder)
    hilum.train(folder / "source.csv", label="diagnosis", out=folder / "model", folds=2)
    return folder


class Reader:
    """Follows one page from top to bottom, in the working directory."""

    def __init__(self, capsys, monkeypatch, servers, *, makes_room):
        self.capsys, self.monkeypatch, self.servers = capsys, monkeypatch, servers
        self.makes_room = makes_room
        self.names = {"__name__": "__main__"}
        self.addresses = {}
        monkeypatch.setattr("hilum.server.run.serve", self.serve)

    def follow(self, example):
        if example.language == "python":
            self.make_room(re.findall(r'out="([^"]+)"', example.text))
            exec(compile(example.text, example.place, "exec"), self.names)
        elif example.language == "toml":
            Path("hilum.toml").write_text(example.text)
            self.hilum("train", "cases.csv", "--config", "hilum.toml", "--out", "configured")
        else:
            program, *arguments = example.words
            programs = {"hilum": self.hilum, "curl": self.curl, "python": self.python}
            assert example.language == SHELL and program in programs, "Run it, or exempt it."
            programs[program](*arguments)

    def make_room(self, outputs):
        """A page may show several ways to write one folder, or write one that was supplied."""
        for output in map(Path, outputs if self.makes_room else ()):
            for folder in filter(Path.is_dir, (output, private_folder(output))):
                shutil.rmtree(folder)

    def hilum(self, *arguments):
        outputs = [value for option, value in pairwise(arguments) if option == "--out"]
        if arguments[0] == "train" and not outputs:
            outputs = ["model"]
        self.make_room(outputs)
        outcome = run(self.capsys, *arguments)
        assert outcome.status == 0, outcome.err
        assert all(Path(output).exists() for output in outputs)

    def python(self, script, *arguments):
        self.monkeypatch.setattr(sys, "argv", [script, *arguments])
        runpy.run_path(str(ROOT / script), run_name="__main__")

    def serve(self, model, port=8000, **options):
        """In the background and on a free port, where `curl` finds it."""
        address = self.servers.enter_context(serving(model, port=0, **options))
        self.addresses[f"http://127.0.0.1:{port}"] = address
        connection = HTTPConnection(address.removeprefix("http://"))
        connection.request("GET", "/health")
        assert connection.getresponse().status == 200
        connection.close()

    def curl(self, *arguments):
        if not shutil.which("curl"):
            pytest.skip("curl is not installed")
        arguments = [
            re.sub(r"^https?://[^/]+", lambda url: self.addresses[url.group()], argument)
            for argument in arguments
        ]
        command = ["curl", "--silent", "--fail-with-body", "--noproxy", "*", *arguments]
        answer = subprocess.run(command, capture_output=True, text=True, check=False)
        assert answer.returncode == 0, answer.stdout
        assert "-o" in arguments or not json.loads(answer.stdout).get("error")


def runnable(page):
    return [example for example in examples(page) if not is_exempt(example)]


@pytest.mark.parametrize("page", [page for page in PAGES if runnable(page)])
def test_examples_run(page, supplies, tmp_path, capsys, monkeypatch):
    if page != SELF_CONTAINED:
        shutil.copytree(supplies, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    with ExitStack() as servers:
        reader = Reader(capsys, monkeypatch, servers, makes_room=page != SELF_CONTAINED)
        for example in runnable(page):
            try:
                reader.follow(example)
            except Exception as error:
                error.add_note(f"In the example at {example.place}:\n{example.text}")
                raise


def options_in(words):
    return {word.partition("=")[0] for word in words if word.startswith("--")}


@pytest.mark.parametrize("page", PAGES)
def test_commands_that_are_not_run_have_real_options(page):
    for words in (example.words for example in examples(page) if is_exempt(example)):
        if words[0] == "python" and words[1].endswith(".py"):
            script = (ROOT / words[1]).read_text("utf-8")
            assert all(f'"{option}"' in script for option in options_in(words)), words
        elif "hilum" in words[:-1] and "pip" not in words:
            name, *arguments = words[words.index("hilum") + 1 :]
            COMMANDS[name].make_context(name, arguments)
    for _, name, *arguments in mentions(page):
        if name != "COMMAND" and not name.startswith("--"):
            known = {option for parameter in COMMANDS[name].params for option in parameter.opts}
            assert options_in(arguments) <= known | {"--help"}, name


def test_every_command_has_an_example():
    commands = (example for page in PAGES for example in examples(page))
    shown = {command.text.split()[1] for command in commands if command.text.startswith("hilum ")}
    assert shown >= COMMANDS.keys() - {"cache"}
