"""Peak memory of `hilum train` on many simulated films. Linux only.

    python -m benchmarks train_memory [FILMS ...] [--folds 5] [--set KEY=VALUE] [--real-encoder]

The films, the cache and the spilled features go to the temporary folder: about 250 kB a film.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import psutil
from PIL import Image

from benchmarks.shared.tasks import markdown
from hilum.workflows.phantoms import film

SIDE, TEMPLATES, FINDINGS = 112, 100, 14
SECONDS_PER_SAMPLE = 0.02


def simulate(folder: Path, films: int) -> Path:
    """A table like NIH's. Each film is one of a few blurred drawings, with a texture of its own."""
    random = np.random.default_rng(0)
    drawn = (film(random, opacity=bool(number % 2)) for number in range(TEMPLATES))
    templates = [
        np.asarray(Image.fromarray(each).reduce(32).resize((SIDE, SIDE))) for each in drawn
    ]
    for number in range(films):
        mottle = Image.fromarray(12 * random.standard_normal((40, 40), np.float32))
        greys = templates[number % TEMPLATES] + np.asarray(mottle.resize((SIDE, SIDE)))
        Image.fromarray(greys.clip(0, 255).astype("u1")).save(folder / f"film{number}.jpg")
    has = random.random((films, FINDINGS)) < 0.08
    has[:, 0] = np.arange(films) % 2
    names = np.array([f"finding {letter}" for letter in "abcdefghijklmn"])
    table = {
        "patient_id": [f"P{number}" for number in random.permutation(films)],
        "image": [f"film{number}.jpg" for number in range(films)],
        "age": random.integers(18, 90, films),
        "sex": random.choice(["F", "M"], films),
        "view": random.choice(["AP", "PA"], films),
        "findings": ["|".join(names[row]) or "No Finding" for row in has],
    }
    pd.DataFrame(table).sample(frac=1, random_state=0).to_csv(folder / "cases.csv", index=False)
    return folder / "cases.csv"


def measure(films: int, given: argparse.Namespace) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        program = "hilum" if given.real_encoder else "benchmarks.shared.stand_in_encoder"
        command = [sys.executable, "-m", program, "train", simulate(folder, films)]
        command += ["--label", "findings", "--folds", str(given.folds), "--out", folder / "model"]
        command += [word for setting in given.set for word in ("--set", setting)]
        environment = os.environ | {"HILUM_CACHE": str(folder / "cache")}
        peak = 0
        with psutil.Popen(command, env=environment, stdout=subprocess.DEVNULL) as run:
            while run.status() != psutil.STATUS_ZOMBIE:
                memory = run.memory_info()
                peak = max(peak, memory.rss - memory.shared)
                time.sleep(SECONDS_PER_SAMPLE)
            seconds = sum(run.cpu_times()[:2])
        if run.wait():
            sys.exit("The training failed.")
    return {
        "Films": f"{films:,}",
        "Peak memory that cannot be paged out, GB": f"{peak / 1e9:.2f}",
        "CPU minutes": f"{seconds / 60:.1f}",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("films", nargs="*", type=int, default=[10_000])
    parser.add_argument("--folds", type=int, default=5)
    parser.add_argument("--set", action="append", default=[], help="as for `hilum train`")
    parser.add_argument("--real-encoder", action="store_true")
    given = parser.parse_args()
    print(markdown([measure(films, given) for films in given.films]))
    stand_in = (
        " After its first batch, the encoder was replaced by a stand-in whose rows are as large, "
        "and the search for each film's anatomy was skipped, so the times leave out both."
    )
    print(
        f"\n`hilum train` from an empty cache with {given.folds} folds, on simulated films of one "
        f"patient each, with {FINDINGS} findings and three fields. The memory is the process's "
        f"anonymous resident set, read every {SECONDS_PER_SAMPLE * 1000:.0f} ms."
        + ("" if given.real_encoder else stand_in)
    )


if __name__ == "__main__":
    main()
