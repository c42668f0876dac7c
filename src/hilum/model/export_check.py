"""Whether an export answers as its original does. Nothing here reads or writes the cache."""

from dataclasses import dataclass, replace

import numpy as np

from hilum.cohort.cases import Cohort
from hilum.errors import HilumError
from hilum.features.image_store import ImageStore
from hilum.methods.inputs import Inputs
from hilum.model.export import in_float32, networks_of, with_networks
from hilum.model.model import Model
from hilum.runtime.network import Network

NETWORK_TOLERANCE = 0.001
"""As a share of a network's largest output. A head may ignore a synthetic image's features."""
LOGIT_TOLERANCE = 0.01
"""Against the original in float32. A probability near 0 or 1 would hide a fault."""
PROBABILITY_TOLERANCE = 0.1
"""Against the original as `predict` runs it, which may be in 16 bits."""
CASES_WITH_GAPS = 2


@dataclass(frozen=True)
class Agreement:
    """Differences in probability, over the cases and their copies with missing inputs."""

    cases: int
    largest: float
    mean: float
    largest_in_float32: float
    precision: str
    """That the original runs in on this machine."""


def check_export(original: Model, exported: Model, cohort: Cohort) -> Agreement:
    """Raises `HilumError` unless they agree."""
    batches = _batches(_decoded(cohort, original))
    precisions = {network.path[-1] for network in networks_of(original)} - {"float32"}
    exact, exact_outputs = _watched(with_networks(original, in_float32), batches)
    usual = _logits(original, batches) if precisions else exact
    try:
        ours, our_outputs = _watched(exported, batches)
    except Exception as error:  # ONNX Runtime's errors share no base.
        raise _failed(f"it cannot score a case that the original can ({error})") from error
    for found, wanted in zip(our_outputs, exact_outputs, strict=True):
        allowed = NETWORK_TOLERANCE * max(np.abs(wanted).max(), 1)
        if found.shape != wanted.shape or not np.allclose(found, wanted, rtol=0, atol=allowed):
            raise _failed("a network's outputs differ from the original's")
    if not np.allclose(ours, exact, rtol=1e-3, atol=LOGIT_TOLERANCE):
        raise _failed(f"its logits differ from the original's by {np.abs(ours - exact).max():.3g}")

    def gaps(theirs: np.ndarray) -> np.ndarray:
        apart = exported.scorer.from_logits(ours, exported.task) - original.scorer.from_logits(
            theirs, original.task
        )
        return np.abs(apart).max(axis=1)

    agreement = Agreement(
        cases=len(ours),
        largest=float(gaps(usual).max()),
        mean=float(gaps(usual).mean()),
        largest_in_float32=float(gaps(exact).max()),
        precision=min(precisions, default="float32"),
    )
    if agreement.largest > PROBABILITY_TOLERANCE:
        raise HilumError(
            f"Nothing was exported: the original runs in {agreement.precision} here, which moves a "
            f"probability by {agreement.largest:.2f} from the export's. "
            "Set HILUM_PRECISION=float32 to train, predict and export in full precision."
        )
    return agreement


def _decoded(cohort: Cohort, model: Model) -> Cohort:
    """Pixels in memory are never cached, so a stored embedding cannot stand in for a network."""
    image_store = ImageStore(sampling=model.scorer.sampling)
    images = {
        name: np.array(list(image_store.pictures(sources)), dtype=object)
        for name, sources in cohort.images.items()
    }
    return replace(cohort, images=images)


def _batches(cohort: Cohort) -> list[Inputs]:
    """All cases together, the first alone, and the first few with each input missing in turn."""
    whole = Inputs(cohort)
    few = whole.take(np.arange(len(whole))[:CASES_WITH_GAPS])
    withheld = [few.without(columns) for columns in whole.by_name().values()]
    every_other = [*cohort.numbers, *cohort.categories][::2]
    return [whole, whole.take(np.arange(1)).without(every_other), *withheld]


def _logits(model: Model, batches: list[Inputs]) -> np.ndarray:
    scorer = model.scorer
    fresh = (scorer.prepared(Inputs(batch.cohort)) for batch in batches)
    return np.concatenate([scorer.predictor.logits(inputs) for inputs in fresh])


def _watched(model: Model, batches: list[Inputs]) -> tuple[np.ndarray, list[np.ndarray]]:
    """The logits, and what each call of a network gave on the way to them."""
    outputs: list[np.ndarray] = []

    class Watched(Network):
        def __call__(self, **arrays: np.ndarray) -> np.ndarray:
            output = super().__call__(**arrays)
            outputs.append(output.copy())
            return output

    def watched(network: Network) -> Network:
        return Watched(**{name: getattr(network, name) for name in Network.model_fields})

    return _logits(with_networks(model, watched), batches), outputs


def _failed(cause: str) -> HilumError:
    return HilumError(
        f"Nothing was exported, because the export failed its check: {cause}. The original is "
        "unharmed; serve that, or train with another encoder."
    )
