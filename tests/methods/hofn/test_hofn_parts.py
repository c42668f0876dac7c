from itertools import combinations

import pytest
import torch

from hilum.methods.hofn.ims import ims_loss
from hilum.methods.hofn.record import RecordNetwork, anova_kernels
from hilum.methods.hofn.scresnet import SpatialChannelAttention


def randomised(module):
    torch.manual_seed(0)
    for parameter in module.parameters():
        torch.nn.init.normal_(parameter, std=0.5)
    return module.eval()


def brute_force(embedded, order):
    sets = combinations(range(embedded.shape[-1]), order)
    terms = (embedded[..., list(fields)].prod(dim=-1) for fields in sets)
    return sum(terms, torch.zeros_like(embedded[..., 0]))


@pytest.mark.parametrize("fields", [1, 3, 4, 9])
def test_each_order_is_the_sum_over_all_sets_of_distinct_fields(fields):
    embedded = torch.randn(3, 5, fields, dtype=torch.float64)
    for order, kernel in enumerate(anova_kernels(embedded, 4), start=1):
        torch.testing.assert_close(kernel, brute_force(embedded, order))


@pytest.mark.parametrize("highest_order", [1, 2, 3, 4])
def test_the_logits_add_up_the_orders_and_the_deep_part(highest_order):
    network = randomised(RecordNetwork(3, [2, 3, 2], 2, highest_order, 4, 0, 6, 0))
    numbers, measured = torch.tensor([[0.5, 0, -2]]), torch.tensor([[True, False, True]])
    one_hot = torch.tensor([0.5, 0, -2, 0, 1, 0, 0, 1, 1, 0]) / 6**0.5
    deep = network.deep(torch.tensor([0.5, 1, 0, 0, -2, 1]))
    expected = network.bias + one_hot @ network.weights + deep @ network.deep_output
    for order in range(2, highest_order + 1):
        expected += brute_force(network.embeddings.T * one_hot, order) @ network.order_weights(
            order
        )
    torch.testing.assert_close(network(numbers, measured, torch.tensor([[2, 3, 1]]))[0], expected)


def test_a_binned_number_is_a_category():
    network = RecordNetwork(1, [], 2, 2, 4, 4, 6, 0)
    numbers, measured = torch.tensor([[0.1], [0.6], [0.8], [0]]), torch.arange(4)[:, None] < 3
    embedded = network.embedded(numbers, measured, torch.zeros(4, 0, dtype=torch.int64))[:, 0]
    torch.testing.assert_close(embedded[:3], network.embeddings[[2, 2, 3]])
    assert not embedded[3].any()


def test_ims_has_a_known_value():
    record = torch.tensor([[1.0, 0], [1, 0], [0, 2]])
    image = torch.tensor([[0.0, 1], [3, 0], [0, -1]])
    labels = torch.tensor([0, 0, 2])
    assert float(ims_loss(record, image, labels)) == pytest.approx((1 + 0 + 2) / 3 + 0.5 + 9)
    assert float(ims_loss(record[:0], image[:0], labels[:0])) == 0


def test_both_attentions_come_from_one_map_and_start_as_no_change():
    attention, maps = SpatialChannelAttention(32), torch.randn(2, 32, 5, 3)
    torch.testing.assert_close(attention(maps), maps)
    randomised(attention)
    pooled = maps.mean(dim=(2, 3)), maps.amax(dim=(2, 3))
    channel = sum(attention.excite(attention.squeeze(each).relu()) for each in pooled).sigmoid()
    spatial = attention.spatial(torch.stack([maps.mean(dim=1), maps.amax(dim=1)], 1)).sigmoid()
    expected = 4 * maps * channel[:, :, None, None] * spatial
    torch.testing.assert_close(attention(maps), expected)
    torch.testing.assert_close(attention.pooled(maps), expected.mean(dim=(2, 3)))
