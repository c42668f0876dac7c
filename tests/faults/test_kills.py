"""Verbs that are killed, run out of space, or share a cache."""

import itertools
import random
import shutil
import signal
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from faults.runs import ROUNDS, Run, die_at, files_up_to
from support import cases

import hilum
from hilum.files import recover
from hilum.workflows.evaluate.run import training_patients

LEARNING = "--label label --out model --overwrite --image-encoder ../encoder"
AUTO = f"{LEARNING} --set trees=5"
NETWORK = (
    f"{LEARNING} --method kg-attention --set epochs=2 --set min_epoch_steps=1 --set heads=1 "
    "--set embedding_size=8 --set classifier=linear"
)
VERBS = {
    "train": (f"train ../cases.csv --folds 2 {AUTO}", "model"),
    "train-network": (f"train ../cases.csv --folds 2 {NETWORK}", "model"),
    "adapt": (f"adapt ../cases.csv ../target.csv {NETWORK}", "model"),
    "embed": ("embed ../cases.csv --image-encoder ../encoder", None),
    "assemble": (
        "assemble --table ../cases.csv --label label --out joined.csv --overwrite",
        "joined.csv",
    ),
}
"""Each command, and its main output: None if it only fills the cache."""
STORED = Path(__file__).parents[1] / "stored" / "format-1"


@dataclass
class Verb:
    arguments: list
    output: str | None
    home: Path
    earlier: object = None
    whole: Run = None
    """A run with no fault."""
    result: object = None

    def folder(self, name):
        """With an empty feature cache, and an earlier output in the way."""
        folder = self.home / name
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        if self.output == "model":
            for ending in ("", ".private"):
                shutil.copytree(STORED / f"auto{ending}", folder / f"model{ending}")
        elif self.output:
            (folder / self.output).write_text("earlier")
        return folder

    def found(self, folder):
        """What the output holds. It fails unless that is whole."""
        if self.output == "model":
            model = hilum.load(folder / "model")
            assert (folder / "model" / "metrics.json").read_text().endswith("}")
            arrays = model.scorer.calibration.offset, model.familiarity.fields.mean
            return np.concatenate(arrays).round(4).tolist(), training_patients(model).ids
        if self.output:
            recover(folder / self.output)
            return (folder / self.output).read_text()
        return None


@pytest.fixture(scope="module")
def verb(request, verbs):
    return verbs(request.param)


@pytest.fixture(scope="module")
def verbs(tmp_path_factory, tiny_encoder):
    home, known = tmp_path_factory.mktemp("faults"), {}
    shutil.copytree(tiny_encoder, home / "encoder")
    cases(home / "films", patients=50).to_csv(home / "cases.csv", index=False)
    cases(home / "films", patients=24, seed=1).to_csv(home / "target.csv", index=False)

    def verb(name):
        if name not in known:
            command, output = VERBS[name]
            made = known[name] = Verb(command.split(), output, home)
            folder = made.folder("whole")
            made.earlier = made.found(folder)
            made.whole = Run(folder, made.arguments).ended()
            assert made.whole.status == 0, made.whole.said
            made.result = made.found(folder)
            assert output is None or made.result != made.earlier
        return known[name]

    return verb


def assert_the_next_run_finishes(verb, folder, *interrupted):
    written = verb.output and verb.found(folder) == verb.result
    following = Run(folder, verb.arguments).ended()
    assert following.status == 0, following.said
    assert verb.found(folder) == verb.result
    assert [path.name for path in folder.glob(".*")] == []
    encoded = {frame for batch in following.logged("encoded") for frame in batch}
    for run in interrupted:
        # The last batch may have been cut short.
        assert encoded.isdisjoint(frame for batch in run.logged("encoded")[:-1] for frame in batch)
        if not written:
            assert not [fit for fit in run.logged("fitted") if fit in following.logged("step")]
    return following


def test_the_log_shows_the_work(verbs):
    whole = verbs("train-network").whole
    assert sum(map(len, whole.logged("encoded"))) == 50
    assert len(whole.logged("step")) > len(whole.logged("fitted")) == 3


@pytest.mark.parametrize("verb", VERBS, indirect=True)
@pytest.mark.parametrize("seed", range(ROUNDS))
def test_kills_at_random_moments_lose_nothing(verb, seed):
    folder, moments, killed = verb.folder("killed"), random.Random(seed), []
    for _ in range(2):
        run = Run(folder, verb.arguments).ended(moments.uniform(0.1, 0.9) * verb.whole.seconds)
        assert verb.found(folder) in (verb.earlier, verb.result)
        killed.append(run)
    assert_the_next_run_finishes(verb, folder, *killed)


@pytest.mark.parametrize("verb", ["train-network", "adapt"], indirect=True)
def test_a_kill_between_the_last_renames_keeps_the_earlier_model_and_the_work(verb):
    folder = verb.folder("renaming")
    killed = Run(folder, verb.arguments, partial(die_at, 1, ["os.rename"], "drafts/model'")).ended()
    assert killed.status == -signal.SIGKILL
    assert not (folder / "model").exists()
    assert (folder / ".model.partial").stat().st_mode & 0o077 == 0
    assert verb.found(folder) == verb.earlier
    following = assert_the_next_run_finishes(verb, folder, killed)
    assert following.logged("step") == following.logged("encoded") == []


@pytest.mark.parametrize("verb", ["assemble"], indirect=True)
def test_a_table_is_never_beside_another_runs_records(verb):
    for step in itertools.count(1):
        folder = verb.folder("assembling")
        run = Run(folder, verb.arguments, partial(die_at, step, ["os.rename"])).ended()
        new = verb.found(folder) == verb.result
        assert len(list(folder.glob("joined.*"))) == (3 if new else 1)
        assert not list(folder.glob(".*"))
        if run.status == 0:
            break
    assert step > 3


@pytest.mark.parametrize("verb", ["train-network"], indirect=True)
def test_with_no_space_for_the_encoder_or_the_model_the_earlier_one_survives(verb):
    folder = verb.folder("full")
    for place in ("hilum-encoders", "model cannot be written"):
        run = Run(folder, verb.arguments, partial(files_up_to, 15_000)).ended()
        assert (run.status, place in run.said.splitlines()[-1]) == (2, True), run.said
        assert [path.name for path in folder.glob(".*")] == []
        assert verb.found(folder) == verb.earlier
        # Now the encoder is there. The features and the checkpoints still find no space.
        Run(folder, verb.arguments, partial(die_at, 1, ["os.mkdir"], "checkpoints/")).ended()
    assert "The fit goes on" in run.said
    assert_the_next_run_finishes(verb, folder)


@pytest.mark.parametrize("verb", ["train-network"], indirect=True)
def test_trainings_share_a_cache_their_checkpoints_and_an_output(verb):
    folder = verb.folder("shared")
    other = [*verb.arguments, "--out", "other", "--seed", "1"]
    runs = [Run(folder, each) for each in (verb.arguments, verb.arguments, other)]
    assert [run.ended().status for run in runs] == [0, 0, 0], [run.said for run in runs]
    assert not any("cannot be used" in run.said for run in runs)
    assert verb.found(folder) == verb.result
    assert len(pd.read_csv(folder / "other.private" / "out-of-fold.csv")) == 50
    assert [path.name for path in folder.glob(".*")] == []
