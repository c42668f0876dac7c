"""The time of one training step of HoFN with 400 fields over that with 40.

Usage: python -m benchmarks hofn_scaling
"""

import time

import torch

from hilum.methods.hofn.record import RecordNetwork
from hilum.methods.hofn.settings import RECORD_SHAPE, HofnSettings
from hilum.training.optimisers import make_optimiser

CLASSES, LEVELS, STEPS, ROUNDS = 4, 3, 30, 7


def step_seconds(fields: int) -> float:
    """Forward, backward and update. A quarter of the fields are categories."""
    settings = HofnSettings()
    cases, categories = settings.batch_size, fields // 4
    shape = settings.model_dump(include=RECORD_SHAPE)
    network = RecordNetwork(fields - categories, [LEVELS] * categories, CLASSES, **shape)
    optimiser = make_optimiser([{"params": network.parameters()}], settings, torch.device("cpu"))
    numbers = torch.randn(cases, fields - categories)
    codes, labels = torch.randint(LEVELS + 1, (cases, categories)), torch.randint(CLASSES, (cases,))
    rounds = []
    for _ in range(ROUNDS):
        started = time.process_time()
        for _ in range(STEPS):
            logits = network(numbers, torch.ones_like(numbers, dtype=torch.bool), codes)
            torch.nn.functional.cross_entropy(logits, labels).backward()
            optimiser.step()
            optimiser.zero_grad()
        rounds.append((time.process_time() - started) / STEPS)
    return min(rounds)


if __name__ == "__main__":
    torch.set_num_threads(1)
    few, many = step_seconds(40), step_seconds(400)
    print(f"40 fields: {1000 * few:.2f} ms; 400: {1000 * many:.2f} ms; ratio {many / few:.1f}")
