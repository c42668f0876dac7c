"""Makes the weights of the network that finds the chest on a film.

    python -m benchmarks fit_chest_network [STEPS]

It overwrites the weights in the package. Stored models depend on them: ship new weights under a new
name. The lung masks are by V7 Labs and CloudFactory (CC BY 4.0).
"""

import sys

import numpy as np
import torch
from scipy.spatial import ConvexHull
from torch import nn
from torch.nn import functional

from benchmarks.shared import phantoms
from benchmarks.shared.lung_masks import masked_images
from hilum.imaging.chest_network import KINDS, SIDE, WEIGHTS, standardised

FILM, CT, OTHER = range(len(KINDS))
FILMS, OTHERS = 22, 14
"""In a batch."""
MISSED_LUNG = 3.0
"""The cost of a missed pixel, in false ones."""


class Network(nn.Module):
    """The twin of `hilum.imaging.chest_network.read_chest`."""

    def __init__(self) -> None:
        super().__init__()
        widths = 1, 8, 12, 16, 16, 16, 12, 8, 8
        self.layers = nn.ModuleList(
            nn.Sequential(
                nn.Conv2d(widths[at], width, 3, 2 if at < 4 else 1, 1, bias=False),
                nn.BatchNorm2d(width),
                nn.ReLU(),
            )
            for at, width in enumerate(widths[1:])
        )
        self.chest, self.kind = nn.Conv2d(8, 1, 3, padding=1), nn.Conv2d(16, 3, 3, padding=1)

    def forward(self, values: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        skipped = []
        for layer in self.layers[:5]:
            skipped.append(values := layer(values))
        kind = self.kind(values).mean(dim=(2, 3))
        values = values[:FILMS]
        for layer, skip in zip(self.layers[5:], skipped[2::-1], strict=True):
            values = layer(functional.interpolate(values, scale_factor=2) + skip[:FILMS])
        return kind, self.chest(values)

    def save(self) -> None:
        fused = [nn.utils.fuse_conv_bn_eval(*layer[:2]) for layer in self.eval().layers]
        layers = [*fused, self.chest, self.kind]
        kernels = [one.weight.detach().permute(2, 3, 1, 0).flatten(0, 2).numpy() for one in layers]
        scales = [np.abs(kernel).max(axis=0) / 127 for kernel in kernels]
        rounded = [
            (one / scale).round().ravel() for one, scale in zip(kernels, scales, strict=True)
        ]
        biases = [one.bias.detach().numpy() for one in layers]
        np.savez_compressed(
            WEIGHTS,
            kernels=np.concatenate(rounded).astype(np.int8),
            outputs=np.stack([np.concatenate(scales), np.concatenate(biases)]),
            shapes=np.array([kernel.shape for kernel in kernels]),
        )


def with_hull(frame: np.ndarray, lungs: np.ndarray) -> np.ndarray:
    """The frame, and the convex hull of its lungs, which holds the heart."""
    planes = ConvexHull(np.argwhere(lungs)).equations
    inside = (np.indices(lungs.shape).T @ planes[:, :2].T + planes[:, 2]).max(axis=2).T < 0.5
    return np.stack([frame, inside])


def examples(random: np.random.Generator) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    """Films with their hulls; other images; and the kinds of those."""
    real = masked_images(phantoms.SIDE, held_out=False)
    frontal = [(frame, lungs) for frame, lungs, _ in real if lungs.any()]
    films = [with_hull(*each) for each in frontal + [phantoms.drawn_film(random) for _ in range(8)]]
    others = [(frame, CT) for frame, _, view in real if view in ("Axial", "Coronal")] * 20
    others += [(frame, OTHER) for frame, _, view in real if view == "L"] * 15
    for frame, _ in frontal:  # Where the network is not taught the chest, it must not look for it.
        others += [(np.rot90(frame, random.integers(1, 4)), OTHER) for _ in range(2)]
        others.append((255 - frame, OTHER))
    for draw, kind in (phantoms.ct_slice, CT), (phantoms.ultrasound, OTHER):
        others += [(draw(random), kind) for _ in range(1200)]
    others += [(phantoms.no_anatomy(random), OTHER) for _ in range(900)]
    frames = np.array([(frame.clip(0, 255), 0 * frame) for frame, _ in others], np.float32)
    kinds = torch.tensor([kind for _, kind in others])
    return torch.tensor(np.array(films, np.float32)), torch.tensor(frames), kinds


def uniform(low: float, high: float, *shape: int) -> torch.Tensor:
    return torch.empty(FILMS + OTHERS, *shape).uniform_(low, high)


def sometimes(chance: float) -> torch.Tensor:
    return uniform(0, 1, 1, 1) < chance


def augmented(batch: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """Other framings and exposures, lungs made dense, and marks."""
    strength = torch.where(torch.arange(len(batch)) < FILMS, 1, 0.4)
    angle = uniform(-0.6, 0.6) * uniform(0, 1) ** 2 * strength
    zoom = (uniform(-0.2, 0.32, 1) + uniform(-0.1, 0.1, 2)).mul(strength[:, None]).exp()
    zoom[:, 0] *= uniform(-1, 3).sign()
    turn = torch.stack([angle.cos(), -angle.sin(), angle.sin(), angle.cos()], 1).view(-1, 2, 2)
    shift = uniform(-0.22, 0.22, 2, 1) * strength[:, None, None]
    moves = torch.cat([turn * zoom[:, None], shift], 2)
    grid = functional.affine_grid(moves, [len(batch), 1, SIDE, SIDE], align_corners=False)
    moved = functional.grid_sample(batch, grid, padding_mode="border", align_corners=False)
    beyond = grid.abs().amax(dim=3) > 1
    grey, hull = moved[:, 0] / 255, moved[:, 1] * ~beyond

    def patch(smallest: float, largest: float) -> torch.Tensor:
        along = (torch.linspace(0, 1, SIDE) - uniform(0, 1, 2, 1)) / uniform(
            smallest, largest, 2, 1
        )
        return along[:, 0, :, None] ** 2 + along[:, 1, None] ** 2

    dense = functional.avg_pool2d(hull, 5, 1, 2) * (3 - 3 * patch(0.25, 0.6)).clamp(0, 1)
    tissue = grey.mean(dim=(1, 2), keepdim=True) + uniform(0.05, 0.25, 1, 1)
    grey = grey + dense * sometimes(0.35) * uniform(0.5, 1, 1, 1) * (tissue - grey).clamp(min=0)
    grey = grey.clamp(0, 1) ** uniform(-0.6, 0.6, 1, 1).exp()
    shading = functional.interpolate(uniform(-0.12, 0.12, 1, 3, 3), SIDE, mode="bilinear")[:, 0]
    grey = grey * (1 + shading) * uniform(0.5, 1.1, 1, 1)
    grey = torch.where(beyond & sometimes(0.6), uniform(0, 1, 1, 1) * sometimes(0.25), grey)
    for _ in range(3):
        mark = (patch(0.02, 0.13) < 1) & sometimes(0.4) & ((hull < 0.5) | sometimes(0.15))
        grey = torch.where(mark, sometimes(0.8).float(), grey)
    frames = torch.from_numpy(standardised(255 * grey.clamp(0, 1).numpy()))
    return frames[:, None], functional.avg_pool2d(hull[:FILMS, None], 2)


def main() -> None:
    steps = int(sys.argv[1]) if sys.argv[1:] else 10_000
    torch.manual_seed(0)
    films, others, kinds = examples(np.random.default_rng(0))
    network = Network().to(memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.02, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.015, steps, pct_start=0.1)
    for step in range(steps):
        some, other = torch.randint(len(films), [FILMS]), torch.randint(len(others), [OTHERS])
        frames, hulls = augmented(torch.cat([films[some], others[other]]))
        kind, chest = network(frames)
        losses = (
            functional.binary_cross_entropy_with_logits(
                chest, hulls, 1 + (MISSED_LUNG - 1) * hulls
            ),
            functional.cross_entropy(kind, torch.cat([torch.full([FILMS], FILM), kinds[other]])),
        )
        optimiser.zero_grad()
        (losses[0] + 0.4 * losses[1]).backward()
        optimiser.step()
        schedule.step()
        if step % 250 == 0:
            print(step, *(f"{loss.item():.3f}" for loss in losses), flush=True)
    network.save()


if __name__ == "__main__":
    main()
