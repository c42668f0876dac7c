"""Options from keywords, TOML files and the command line. Only a `HilumError` may come out."""

import datetime
import json
import math
import random
from contextlib import suppress
from pathlib import Path

import pytest
import torch
from faults.runs import ROUNDS
from support import cases, run

import hilum
from hilum import HilumError
from hilum.methods.baselines.networks import Mlp
from hilum.methods.registry import METHODS, method_named
from hilum.options import parse_options
from hilum.validation.fitting import MethodConfig
from hilum.workflows.adapt.options import AdaptOptions
from hilum.workflows.compare.options import CompareOptions
from hilum.workflows.compare.plan import planned
from hilum.workflows.options import EvaluateOptions, TrainOptions

TEXTS = [
    "",
    " ",
    "=",
    "a=b",
    "a=1,b",
    "x\ny",
    "\r",
    '"',
    "\0",
    "-1",
    "nan",
    "1e999",
    "２",
    "~x",
    ":",
]
TEXTS += ["x" * 200_000, "9" * 5000, "\udcff", "auto", "hofn:", "mlp:epochs=", "0.5", "3"]
VALUES = [*TEXTS, True, -1, 0, 2, 10**30, 0.5, math.nan, math.inf, b"x", datetime.date.min, Path()]
SETTINGS = sorted({key for name in METHODS for key in method_named(name).settings.model_fields})
TOML = """label = "label"
ignore = ["a", "b"]
time-limit = 60
images = "films"
prevalence = { sick = 0.1 }
[settings]
trees = 5
"""


def value(draws, depth=0):
    if depth > 1 or draws.random() < 0.6:
        return draws.choice(VALUES)
    if draws.random() < 0.4:
        return [value(draws, depth + 1) for _ in range(draws.randrange(3))]
    return {draws.choice([*SETTINGS, 1, ""]): value(draws, depth + 1)}


def test_any_keywords_are_taken_or_refused():
    draws, taken = random.Random(0), 0
    for _ in range(1500 * ROUNDS):
        kind = draws.choice([TrainOptions, AdaptOptions, CompareOptions, EvaluateOptions])
        keys = draws.choices(
            [*kind.model_fields, "config", "settings", "seeed"], k=draws.randint(1, 2)
        )
        method = draws.choice(list(METHODS))
        given = {"methods": method} if kind is CompareOptions else {}
        with suppress(HilumError):
            options = parse_options(kind, given | {key: value(draws) for key in keys})
            if kind is CompareOptions:
                planned(options)
            elif kind is not EvaluateOptions:
                json.dumps(MethodConfig.of(method, options).settings.for_sending(), allow_nan=False)
            taken += 1
    assert 100 * ROUNDS < taken < 1400 * ROUNDS


def test_any_toml_file_is_taken_or_refused(tmp_path):
    draws, path, taken = random.Random(0), tmp_path / "options.toml", 0
    pieces = [*(bytes([byte]) for byte in b"[]{}=,.\"'\n#\\-0\0\xff"), b"", b"[" * 5000, b"\\u0000"]
    for _ in range(500 * ROUNDS):
        text = bytearray(TOML.encode())
        for _ in range(draws.randint(1, 3)):
            at = draws.randrange(len(text))
            text[at : at + draws.randrange(3)] = draws.choice(pieces)
        path.write_bytes(text)
        with suppress(HilumError):
            MethodConfig.of("auto", parse_options(TrainOptions, {"config": path}))
            taken += 1
    assert 0 < taken < 400 * ROUNDS


def test_any_flags_are_taken_or_refused(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    draws = random.Random(0)
    flags = ["--set", "--ignore", "--order", "--prevalence", "--config", "--folds", "--images"]
    flags += ["--method", "--preset", "--time-limit", "--out", "--image-encoder"]
    for _ in range(40 * ROUNDS):
        text = draws.choice([text for text in TEXTS if text not in ("\0", "\udcff")])
        flag, key = draws.choice(flags), draws.choice(SETTINGS)
        given = f"{key}={text}" if flag == "--set" and draws.random() < 0.8 else text
        outcome = run(capsys, "train", "absent.csv", "--out", "model", f"{flag}={given}")
        assert outcome.status == 2


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"time_limit": True}, "takes a number"),
        ({"config": {"seed": 1}}, "TOML file"),
        ({"method": "mlp", "settings": {"first_width": 10**9}}, "first_width.*less than"),
        ({"method": "tree", "settings": {"depth": 10**30}}, "depth.*less than"),
        ({"method": "kg-attention", "settings": {"blocks": 10**9}}, "blocks.*less than"),
    ],
)
def test_an_impossible_value_is_named_before_any_work(given, message):
    with pytest.raises(HilumError, match=message):
        hilum.train("absent.csv", **given)


def test_a_stray_quote_or_line_break_stays_in_its_own_list(capsys, tmp_path):
    cases(tmp_path, patients=20)[["age", "sex", "crp", "label"]].to_csv(
        tmp_path / "t.csv", index=False
    )
    audit = "audit", tmp_path / "t.csv", "--label", "label"
    assert run(capsys, *audit, "--ignore", '"age', "--ignore", "sex").status == 0
    assert "double quotes" in run(capsys, *audit, "--ignore", "age\nsex").err


def test_a_network_too_large_for_the_memory_is_a_clear_error(tmp_path, monkeypatch):
    monkeypatch.setattr(Mlp, "forward", lambda *_: torch.empty(2**50))
    with pytest.raises(HilumError, match="not enough memory"):
        hilum.train(cases(tmp_path, patients=20)[["crp", "label"]], "label", method="mlp")
