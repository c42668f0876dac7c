import math

import pytest
import torch

from hilum.methods.marpda import losses


@pytest.fixture
def logits():
    return 3 * torch.randn(6, 3, generator=torch.Generator().manual_seed(0))


def leaky(logits):
    return logits.exp() / (logits.shape[1] + logits.exp().sum(dim=1, keepdim=True))


def test_reversal_keeps_values_and_turns_the_gradient(logits):
    turned = losses.reversed_gradient(logits.requires_grad_(), 0.4)
    turned.sum().backward()
    assert torch.equal(turned, logits)
    assert torch.allclose(logits.grad, torch.tensor(-0.4))
    assert (losses.ramp(0), round(losses.ramp(1), 3)) == (0, 1)


def test_the_auxiliary_losses_match_their_formulas(logits):
    labels, shares = torch.tensor([0, 1, 2, 0, 1, 2]), leaky(logits)
    truth, sums = torch.eye(3)[labels], shares.sum(dim=1)
    binary = -(truth * shares.log() + (1 - truth) * (1 - shares).log()).sum(dim=1).mean()
    by_site = -sums[:3].log().mean() - (1 - sums[3:]).log().mean()
    assert torch.allclose(losses.leaky_log_softmax(logits)[:, :3].exp(), shares)
    assert torch.allclose(losses.one_against_rest(logits, labels), binary, atol=1e-4)
    odds = losses.source_log_odds(logits)
    assert torch.allclose(losses.domain_loss(*odds.split(3)), by_site, atol=1e-4)
    assert torch.allclose(losses.sample_weights(logits), (1 - sums) / (1 - sums).mean(), atol=1e-4)


def test_a_sure_auxiliary_classifier_leaves_everything_finite(logits):
    sure = (200 * logits).requires_grad_()
    losses.one_against_rest(sure, torch.zeros(6, dtype=torch.long)).backward()
    assert sure.grad.isfinite().all()
    assert losses.sample_weights(sure.abs()).mean() == pytest.approx(1)


def test_entropy_of_even_odds():
    assert losses.entropy(torch.zeros(2, 4)) == pytest.approx(math.log(4))


def test_the_noise_penalty_matches_its_formula_and_stays_finite(logits):
    expected = -(1 - logits.softmax(dim=1)[:, -1]).log().mean()
    assert losses.against_last_class(logits) == pytest.approx(float(expected), rel=1e-4)
    assert losses.against_last_class(torch.tensor([[0.0, 0.0, 200.0]])) == pytest.approx(
        200 - math.log(2)
    )
