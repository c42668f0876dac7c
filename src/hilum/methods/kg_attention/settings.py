"""The settings, presets and ablations of kg-attention."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, Field, NonNegativeInt, PositiveInt, model_validator

from hilum.encoders.image import DEFAULT_IMAGE_ENCODER
from hilum.methods.network_settings import ImageSize, NetworkSettings
from hilum.privacy import MIN_PATIENTS
from hilum.training.settings import Power, Rate, Schedule, Share, Size, Strength


class Architecture(BaseModel, use_attribute_docstrings=True):
    """What a stored network is built from. One that lacks a setting was built with its default."""

    embedding_size: Size = 64
    """The length of a node's projection, of the knowledge, and of what the classifier reads."""

    knowledge: Literal["attention", "gat", "gcn", "none"] = "attention"
    """What reads the graph: the three attentions, GAT, GCN, or nothing."""
    class_shares: bool = False  # KgAttentionSettings turns these three on for new models.
    adds_knowledge: bool = False
    shortcut: bool = False
    single_level: bool = True
    """Whether a node's neighbours on one meta-path are weighed by attention, or equally."""
    multiple_level: bool = True
    """Whether meta-paths are weighed by attention, or equally."""
    cross_level: bool = True
    """Whether the two levels are fused by attention, or equally."""
    heads: Size = 8
    """The heads of the attention over neighbours."""
    q: Size = 32
    """The length of the vector that scores a meta-path."""
    attention_dropout: Share = 0.1
    """Dropout on the weights of neighbours."""

    blocks: Annotated[int, Field(ge=1, le=256)] = 2
    """TCSAN's blocks. The dilation doubles with each."""
    channels: Size = 32
    """The width of TCSAN."""
    kernel_size: Size = 5
    """The steps that one causal convolution reads."""
    self_attention: bool = True
    """Whether a block has self-attention; without it TCSAN is a plain TCN."""
    dropout: Share = 0.5
    """Dropout in TCSAN's blocks."""

    classifier: Literal["resnet", "linear"] = "resnet"
    """A one-dimensional ResNet-34, or one linear layer."""
    classifier_width: Size = 8
    """The channels of the ResNet's first stage. They double with each of the three others."""
    classifier_rows: Size = 16
    """The channels that the ResNet's input is folded into; 1 reads it as one long signal."""


class KgAttentionSettings(Architecture, NetworkSettings):
    epochs: PositiveInt = 8
    learning_rate: Rate = 3e-3
    schedule: Schedule = "cosine"
    weight_decay: Strength = 0.1
    class_weights: Power = 0.5
    averaging: Share = 0.9
    patience: NonNegativeInt = 0
    mixed_precision: bool = False

    triples: bool = True
    """Whether the graph holds each case's fields and findings as triples."""
    class_shares: bool = True
    """Whether a node carries the class prevalences of its patients, out of fold in training."""
    adds_knowledge: bool = True
    """Whether the knowledge is added to what the gate scales. The paper's gate only scales."""
    shortcut: bool = True
    """Whether a linear layer goes around the gate and the classifier, which then correct it."""
    graph_rate: Strength = 1.0
    """The learning rate of the graph's layers, as a multiple of learning_rate."""
    graph_decay: Strength = 0.1
    """The weight decay of the graph's layers."""
    projection_rate: Strength = 0.03
    """The learning rate of the layers that read the features, as a multiple of their part's."""
    linear_start: bool = True
    """Whether TCSAN's encoders start from a ridge regression per input, or at random."""

    modalities: str = ""
    """What image columns hold, as in film:xray,scan:ct,echo:ultrasound. Else headers or names."""
    use_images: bool = True
    """Whether it reads the images."""
    image_encoder: str = DEFAULT_IMAGE_ENCODER
    """A timm or transformers model: a hub name or a folder."""
    image_size: ImageSize = 224
    """The side that images are resized to."""
    regional: bool = True
    """Whether feature maps are pooled as for auto, with their spread and the lung fields."""

    use_text: bool = True
    """Whether it reads the notes and dialogues."""
    words: bool = True
    """Whether a sentence is read as its words."""
    text_encoder: str | None = None
    """A transformers model whose embedding of each sentence is read too."""
    denials: bool = True
    """Whether a denied finding is told apart from a stated one."""
    max_steps: PositiveInt = 16
    """The most steps of text per case. Beyond it, neighbouring sentences share a step."""

    neighbours: Annotated[int, Field(ge=1, le=1024)] = 5
    """How many pooled nodes a case is linked to."""
    pool_size: Annotated[int, Field(ge=MIN_PATIENTS, le=2**31)] = MIN_PATIENTS
    """The fewest patients in a pooled node."""
    max_pools: PositiveInt = 128
    """The most pooled nodes of one type. A large table gets larger pools."""

    @model_validator(mode="after")
    def _text_is_readable(self) -> Self:
        if self.use_text and not (self.words or self.text_encoder):
            raise ValueError("words=false needs a text_encoder, or use_text=false")
        return self


PRESETS: dict[str, dict[str, Any]] = {
    "paper": {
        "image_encoder": "timm/vgg16.tv_in1k",
        "text_encoder": "google-bert/bert-base-uncased",
        "regional": False,
        "words": False,
        "max_steps": 256,
        "embedding_size": 512,
        "q": 128,
        "attention_dropout": 0.6,
        "blocks": 10,
        "channels": 128,
        "classifier_width": 64,
        "classifier_rows": 1,
        "optimiser": "adam",
        "learning_rate": 1e-3,
        "weight_decay": 1e-4,
        "graph_rate": 5,
        "graph_decay": 1e-3,
        "projection_rate": 1,
        "class_shares": False,
        "adds_knowledge": False,
        "shortcut": False,
        "linear_start": False,
        "schedule": "constant",
        "epochs": 100,
        "batch_size": 16,
        "min_epoch_steps": 1,
        "patience": 0,
        "averaging": 0,
        "class_weights": 0,
        "weigh_patients": False,
    }
}

ABLATIONS: dict[str, dict[str, Any]] = {
    "no-knowledge": {"knowledge": "none"},
    "no-triples": {"triples": False},
    "no-class-shares": {"class_shares": False},
    "no-self-attention": {"self_attention": False},
    "no-single-level": {"single_level": False},
    "no-multiple-level": {"multiple_level": False},
    "no-cross-level": {"cross_level": False},
    "no-text": {"use_text": False},
    "gcn": {"knowledge": "gcn"},
    "gat": {"knowledge": "gat"},
    "linear-head": {"classifier": "linear"},
    "random-start": {"linear_start": False, "shortcut": False, "projection_rate": 0.3},
    "no-denials": {"denials": False},
}
