import numpy as np
import pytest
import torch

from hilum.methods.network_layers import Dropout, per_case
from hilum.training.augmentation import augmented


@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last])
def test_dropout_drops_its_share_and_keeps_the_mean(layout):
    torch.manual_seed(0)
    ones = torch.ones(9, 31, 21, 21).to(memory_format=layout)
    dropped = Dropout(0.3)(ones)
    assert float((dropped == 0).float().mean()) == pytest.approx(0.3, abs=0.005)
    assert float(dropped.mean()) == pytest.approx(1, abs=0.01)
    assert torch.equal(Dropout(0.3).eval()(ones), ones)


@pytest.mark.parametrize("training", [False, True])
def test_a_case_is_the_mean_of_its_real_frames(training):
    frames = torch.tensor([[1.0, 3], [5, 100], [100, 100]])[:, :, None]
    means = per_case(torch.nn.Identity().train(training), frames, frames[:, :, 0] < 100)
    assert means[:, 0].tolist() == [2, 5, 0]


def test_augmentation_moves_a_mark_a_little_and_never_mirrors():
    pixels = torch.zeros(50, 32, 32)
    pixels[:, 14:18, 6:10] = 255
    marks = augmented(pixels, np.random.default_rng(0)) > 128
    columns = (marks * torch.arange(32)).sum(dim=(1, 2)) / marks.sum(dim=(1, 2))
    assert columns.std() > 0.5
    assert (columns - 7.5).abs().max() < 4
    assert torch.equal(augmented(pixels, np.random.default_rng(0), strength=0), pixels)
