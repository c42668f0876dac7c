"""Fitting HoFN with SCResNet."""

from copy import deepcopy

import numpy as np
import torch

from hilum.console import progress
from hilum.errors import HilumError
from hilum.methods.hofn.explanations import field_weights, frequent_interactions
from hilum.methods.hofn.learner import HofnLearner
from hilum.methods.hofn.predictor import IMAGE_BATCH, HofnPredictor, ImageBranch, RecordBranch
from hilum.methods.hofn.record import RecordNetwork
from hilum.methods.hofn.screening import start_interactions
from hilum.methods.hofn.scresnet import SCResNet
from hilum.methods.hofn.settings import RECORD_SHAPE, HofnSettings
from hilum.methods.inputs import Inputs
from hilum.methods.modality import modality_in_headers, modality_in_name
from hilum.methods.network_fitting import image_columns, train_network
from hilum.methods.network_layers import per_case
from hilum.methods.protocol import Fitted, Run
from hilum.methods.resnet import split_resnet
from hilum.methods.resnet_front import ResNetFront
from hilum.prepare.fields import FieldScales


def fit(
    inputs: Inputs,
    labels: np.ndarray,
    settings: HofnSettings,
    run: Run,
    target: Inputs | None = None,
) -> Fitted:
    scales = FieldScales.fit(inputs.cohort)
    fields = scales.apply(inputs.cohort)
    has_record = settings.use_record and bool(scales.columns)
    columns = image_columns(inputs) if settings.use_images else []
    if not (has_record or columns):
        wanted = {"number or category columns": settings.use_record, "images": settings.use_images}
        needs = " or ".join(name for name, used in wanted.items() if used)
        raise HilumError(
            f"hofn needs {needs or 'use_record or use_images'}, and has none to learn from. "
            "It does not read notes; the methods auto and pcn2 do."
        )

    def build(learning: np.ndarray) -> HofnLearner:
        record = _record_network(scales, inputs.outputs, settings) if has_record else None
        interacting = np.zeros(len(scales.columns), bool)
        if record:
            learned = fields.take(learning), labels[learning], inputs.cohort.groups[learning]
            # The table of interactions needs the search even where training does not use it.
            started = record if settings.screening else deepcopy(record)
            interacting = start_interactions(started, *learned)
        fronts, images = {}, []
        for column in columns:
            fronts[column], network = _image_branch(inputs.take(learning), column, settings)
            images.append(network)
        return HofnLearner(inputs, settings, fields, record, fronts, images, interacting)

    trained = train_network(build, inputs, labels, settings, run)
    learner, record, tables, candidates = trained.learner, None, {}, {}
    if learner.record:
        record = RecordBranch(scales=scales, network=learner.record.stored())
        explained = learner.record, fields, scales.columns, inputs.cohort.groups
        tables["Weight of each field"] = field_weights(*explained)
        rows = frequent_interactions(*explained, labels, inputs.cohort.classes, learner.interacting)
        candidates["Most frequent interactions"] = rows
    images = [
        ImageBranch(column=column, front=front, network=network.stored())
        for column, front, network in learner.image_branches()
    ]
    predictor = HofnPredictor(record=record, images=images, log_prior=trained.log_prior)
    return Fitted(predictor, trained.held_out, tables, candidates, trained.history)


def _record_network(scales: FieldScales, classes: int, settings: HofnSettings) -> RecordNetwork:
    shape = settings.model_dump(include=RECORD_SHAPE)
    levels = [len(names) for names in scales.levels.values()]
    return RecordNetwork(len(scales.numbers), levels, classes, **shape)


def _image_branch(
    inputs: Inputs, column: str, settings: HofnSettings
) -> tuple[ResNetFront, SCResNet]:
    front, back = split_resnet(settings.image_encoder, settings.image_size, settings.frozen_blocks)
    crop = settings.lung_crop == "always" or (
        settings.lung_crop == "auto" and _is_ct(inputs, column)
    )
    front = front.model_copy(update={"lung_crop": crop})
    network = SCResNet(back.config, settings.attention, settings.dropout, inputs.outputs)
    network.trunk.resnet.load_state_dict(back.state_dict())
    if front.frozen_blocks and column in image_columns(inputs):
        _standardise(network, front, inputs, column)
    return front, network


def _is_ct(inputs: Inputs, column: str) -> bool:
    """Decided once per column, so that a slice is cropped alike as DICOM and as PNG."""
    return (modality_in_headers(inputs, column) or modality_in_name(column)) == "ct"


@torch.no_grad()
def _standardise(network: SCResNet, front: ResNetFront, inputs: Inputs, column: str) -> None:
    """This pass also fills the cache with the front's maps."""
    pooled = []
    with progress("Reading images", len(inputs)) as advance:
        for batch in inputs.batches(IMAGE_BATCH):
            maps = front.maps(inputs.take(batch), column)
            frames, mask = torch.from_numpy(maps.values), torch.from_numpy(maps.mask)
            pooled.append(per_case(network.trunk.eval(), frames, mask)[maps.present])
            advance(len(mask))
    network.standardise(torch.cat(pooled))
