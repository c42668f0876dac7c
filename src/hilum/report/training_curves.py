"""A network's training curves and parameter counts, as a section of a report."""

from dataclasses import dataclass
from typing import Any

from hilum.report.pages import render
from hilum.report.plots import Axis, LinePlot, Series

MARKED_EPOCHS = 20
"""With more epochs, dots would hide the line."""


@dataclass(frozen=True)
class TrainingCurves:
    history: dict[str, Any] | None
    """The fields of a `History`. Without one, the section is empty."""

    def __html__(self) -> str:
        if not self.history:
            return ""
        curves = {
            "Training loss": (
                self.history["training_loss"],
                "The method’s whole loss, with any dropout and augmentation, averaged per epoch.",
            ),
            "Validation loss": (
                self.history["validation_loss"],
                "Cross-entropy on the training patients that were set aside. Where it rises while "
                "the training loss falls, the network is overfitting.",
            ),
        }
        kept = self.history["kept_epoch"]
        plots = [_plot(name, *curve, kept) for name, curve in curves.items() if curve[0]]
        return render("training_curves.html", **self.history, plots=plots)


def _plot(name: str, losses: list[float], note: str, kept: int) -> LinePlot:
    epochs, up = range(1, len(losses) + 1), Axis.around("Loss", [0, *losses])
    series = [
        Series(name, epochs, losses, "marked" if len(losses) <= MARKED_EPOCHS else "line"),
        Series("Epoch kept", (kept, kept), (up.low, up.high), "dotted-guide"),
    ]
    # An axis of fewer than four epochs would have ticks between them.
    return LinePlot(name, series, Axis.around("Epoch", [0, 4, len(losses)]), up, note)
