import json
import os
import socket
import subprocess
import sys

import numpy as np
import pandas as pd
import safetensors.numpy

import hilum

# The real command, with each process also writing down what it learned.
WATCHED = """
import os
import safetensors.torch
from hilum.cli.app import main
from hilum.training.loop import Loop

run = Loop.run

def watched(loop, *arguments):
    logits = run(loop, *arguments)
    assert loop.accelerator.num_processes == 2
    safetensors.torch.save_file(loop.best, f"rank-{os.environ['RANK']}.safetensors")
    return logits

Loop.run = watched
main()
"""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def test_two_cpu_processes_train_one_model(tmp_path):
    labels = np.arange(80) % 2
    numbers = np.random.default_rng(0).normal(size=(2, 80)) + 1.5 * labels
    table = pd.DataFrame(
        {"crp": numbers[0], "ldh": numbers[1], "ill": np.array(["no", "yes"])[labels]}
    )
    table.round(2).to_csv(tmp_path / "cases.csv", index=False)
    (tmp_path / "watched.py").write_text(WATCHED)
    address = f"--main_process_ip 127.0.0.1 --main_process_port {free_port()}"
    launch = f"-m accelerate.commands.launch --multi_gpu --num_processes 2 {address} watched.py"
    train = "train cases.csv --label ill --method hofn --folds 2 --set epochs=3 --out model"
    loopback = "lo0" if sys.platform == "darwin" else "lo"
    done = subprocess.run(
        [sys.executable, *launch.split(), *train.split()],
        cwd=tmp_path,
        env=os.environ
        | {"HILUM_DEVICE": "cpu", "GLOO_SOCKET_IFNAME": loopback, "OMP_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, done.stderr
    first, second = (
        safetensors.numpy.load_file(tmp_path / f"rank-{n}.safetensors") for n in (0, 1)
    )
    assert first["record.weights"].any()
    np.testing.assert_equal(first, second)
    assert json.loads((tmp_path / "model/metrics.json").read_text())["auroc"]["value"] > 0.8
    assert (
        hilum.load(tmp_path / "model").predict(table)["prediction"] == table["ill"]
    ).mean() > 0.7
