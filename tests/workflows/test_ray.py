"""The verbs on a cluster of two nodes, which listens on loopback and contacts no other host."""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import pandas as pd
import psutil
import pytest
from support import cases

import hilum
from hilum.features.ray_session import private_cluster

pytest.importorskip("ray")
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Workers are watched in /proc.")

TWO_NODES = """
import sys
from ray.cluster_utils import Cluster
cluster = Cluster()
for _ in range(2):
    cluster.add_node(num_cpus=1, object_store_memory=200_000_000, include_dashboard=False)
cluster.wait_for_nodes()
print(cluster.address, flush=True)
sys.stdin.read()
cluster.shutdown()
"""


class Nodes:
    def __init__(self, process, variables):
        self.process, self.variables = process, variables
        self.address = process.stdout.readline().strip()

    def start(self, *arguments, cache):
        command = [sys.executable, "-m", "hilum", *map(str, arguments), "--ray", self.address]
        variables = self.variables | {"HILUM_CACHE": str(cache)}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(command, env=variables, text=True, **pipes)

    def busy_workers(self):
        workers = []
        for child in psutil.Process(self.process.pid).children(recursive=True):
            with suppress(psutil.Error):
                if "MapBatches" in "".join(child.cmdline()[:1]):
                    workers.append(child)
        return workers


@pytest.fixture(scope="module")
def nodes():
    # The path of a socket is limited to 107 bytes, which pytest's folders pass.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        variables = os.environ | private_cluster(Path(home)) | {"HILUM_DEVICE": "cpu"}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        command = [sys.executable, "-c", TWO_NODES]
        with subprocess.Popen(command, env=variables, text=True, **pipes) as process:
            yield Nodes(process, variables)


@pytest.fixture(scope="module")
def trained(tiny_encoder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("local")
    cases(folder, patients=60).to_csv(folder / "cases.csv", index=False)
    hilum.train(folder / "cases.csv", "label", folder / "model", image_encoder=tiny_encoder)
    return folder


def encoding(worker):
    with suppress(OSError):
        return "openvino" in Path(f"/proc/{worker.pid}/maps").read_text()


def test_a_killed_worker_loses_no_row_and_repeats_none(nodes, trained, tmp_path):
    table = cases(tmp_path, patients=400, seed=1)
    (tmp_path / "broken.png").write_text("no picture")
    table.loc[[5, 6, 300], "image"] = [str(tmp_path / "broken.png"), "", "absent.png"]
    table.to_csv(tmp_path / "new.csv", index=False)
    arguments = "predict", trained / "model", tmp_path / "new.csv", "--out", tmp_path / "ray.csv"
    process, killed = nodes.start(*arguments, cache=tmp_path / "cache"), False
    while not killed and process.poll() is None:
        if victim := next(filter(encoding, nodes.busy_workers()), None):
            victim.kill()
            killed = True
        time.sleep(0.02)
    _, messages = process.communicate(timeout=300)
    assert (killed, process.returncode) == (True, 0), messages

    hilum.predict(trained / "model", tmp_path / "new.csv", tmp_path / "local.csv")
    ours, local = pd.read_csv(tmp_path / "ray.csv"), pd.read_csv(tmp_path / "local.csv")
    assert ours["patient_id"].tolist() == table["patient_id"].tolist()
    assert ours["error"].notna().sum() == 2
    pd.testing.assert_frame_equal(ours, local, atol=1e-6)


def test_training_gives_the_figures_of_one_machine(nodes, trained, tiny_encoder, tmp_path):
    arguments = "train", trained / "cases.csv", "--label", "label", "--out", tmp_path / "model"
    process = nodes.start(
        *arguments,
        "--image-encoder",
        tiny_encoder,
        "--repeats",
        "1",
        "--json",
        cache=tmp_path / "c",
    )
    printed, messages = process.communicate(timeout=300)
    assert process.returncode == 0, messages
    local = json.loads((trained / "model" / "metrics.json").read_text())
    assert json.loads(printed)["auroc"] == pytest.approx(local["auroc"])


def test_a_file_that_a_worker_cannot_see_stops_the_run(trained):
    from hilum.features.cluster_image_store import ClusterImageStore
    from hilum.features.cluster_work import WorkerResult

    class Blind:
        files_per_round = 100

        def digests(self, files):
            return (WorkerResult(None, "There is no such file.") for _ in files)

    files = sorted(trained.glob("*.png"))[:3]
    with pytest.raises(hilum.HilumError, match="see the images at the same path"):
        ClusterImageStore(Blind(), {"image": files}).pictures(files)


def test_options_that_cannot_work_are_refused(trained):
    with pytest.raises(hilum.HilumError, match="ray:// address"):
        hilum.predict(trained / "model", trained / "cases.csv", ray="ray://localhost:10001")
    with pytest.raises(hilum.HilumError, match="--ray or --time-limit"):
        hilum.train(trained / "cases.csv", "label", ray="auto", time_limit=60)
