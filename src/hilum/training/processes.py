"""This process's place among those that `accelerate launch` started. It imports no PyTorch."""

import os


def is_main_process() -> bool:
    """Every launched process runs the whole command; only the main one may write results."""
    ranks = "RANK", "PMI_RANK", "OMPI_COMM_WORLD_RANK", "MV2_COMM_WORLD_RANK"
    return all(os.environ.get(name, "0") == "0" for name in ranks)
