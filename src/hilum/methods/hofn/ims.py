"""The inter-modality similarity loss."""

from torch import Tensor
from torch.nn import functional


def ims_loss(record: Tensor, image: Tensor, labels: Tensor) -> Tensor:
    """mean(1 - cos(record, image)) + the sum over classes of |centre_record - centre_image|^2.

    `record` and `image` are [cases, width], of the cases that have both; with none, it is 0.
    """
    if not len(labels):
        return record.sum()
    apart = 1 - functional.cosine_similarity(record, image, dim=1)
    members = (labels.unique()[:, None] == labels).to(record.dtype)
    centre_gaps = members @ (record - image) / members.sum(dim=1, keepdim=True)
    return apart.mean() + centre_gaps.float().square().sum()
