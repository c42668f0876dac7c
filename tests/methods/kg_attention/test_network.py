import numpy as np
import pytest
import torch
from scipy.special import expit, softmax
from torch import nn

from hilum.methods.kg_attention.classifier import ResNet34
from hilum.methods.kg_attention.network import Gate
from hilum.methods.kg_attention.settings import Architecture
from hilum.methods.kg_attention.tcsan import Tcsan


def tcsan(**changes):
    torch.manual_seed(0)
    return Tcsan(Architecture(channels=8, **changes)).eval()


@pytest.mark.parametrize("self_attention", [True, False])
def test_no_output_depends_on_a_later_step(self_attention):
    network = tcsan(blocks=4, self_attention=self_attention)
    mask = torch.ones(1, 12, dtype=torch.bool)
    slopes = torch.autograd.functional.jacobian(
        lambda steps: network.states(steps, mask).sum(dim=2), torch.randn(1, 12, 8)
    )
    depends = slopes[0, :, 0].abs().sum(dim=2) > 0
    assert torch.equal(depends, torch.ones(12, 12, dtype=torch.bool).tril())


def test_blocks_are_self_attention_then_a_dilated_convolution():
    network = tcsan(blocks=3, kernel_size=3).requires_grad_(False)
    steps = torch.randn(1, 10, 8)
    state = steps[0].numpy()
    for dilation, block in zip((1, 2, 4), network.blocks, strict=True):
        query, key, value = np.split(state @ block.projections.weight.numpy().T, 3, axis=1)
        attended = [softmax(key[: t + 1] @ query[t] / 8**0.5) @ value[: t + 1] for t in range(10)]
        filters = block.convolution.weight.numpy()[:, :, ::-1]
        convolved = [
            sum(
                filters[:, :, j] @ attended[t - j * dilation] for j in range(3) if t >= j * dilation
            )
            for t in range(10)
        ]
        state = state + np.maximum(convolved, 0)
    found = network.states(steps, torch.ones(1, 10, dtype=torch.bool))
    np.testing.assert_allclose(found[0], state, atol=1e-5)


def test_a_masked_step_counts_for_nothing():
    network, steps = tcsan(), torch.randn(1, 6, 8)
    prior = torch.tensor([[0, 1, 0, 0.5, 0.5, 0]])
    features, shares = network(steps, prior)
    torch.testing.assert_close(network(steps + 5 * (prior == 0)[:, :, None], prior)[0], features)
    torch.testing.assert_close(network(steps[:, :5], prior[:, :5])[0], features)
    assert torch.equal(shares > 0, prior > 0)


def test_the_gate_scales_the_features_by_a_sigmoid():
    gate = Gate(4, 3).requires_grad_(False)
    features, knowledge = torch.randn(5, 4), torch.randn(5, 3)
    expected = expit(gate.g(torch.hstack([features, knowledge])).numpy()) * features.numpy()
    np.testing.assert_allclose(gate(features, knowledge), expected, atol=1e-6)


def test_the_classifier_has_34_layers():
    network = ResNet34(size=50, rows=4, width=2, classes=3)
    layers = [
        name
        for name, layer in network.named_modules()
        if isinstance(layer, nn.Conv1d | nn.Linear) and "shortcut" not in name
    ]
    assert len(layers) == 34
    assert network(torch.randn(2, 50)).shape == (2, 3)
