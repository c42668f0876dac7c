"""Split a dialogue into speaker turns."""

import re
from dataclasses import dataclass

_ROLES = {
    "doctor": ("doctor", "dr", "physician", "clinician", "医生", "醫生", "医师", "大夫"),
    "patient": ("patient", "pt", "病人", "患者"),
    "nurse": ("nurse", "护士", "護士"),
    "relative": ("relative", "caregiver", "家属", "家屬"),
}
_SPEAKER_OF = {name: speaker for speaker, names in _ROLES.items() for name in names}
# A table cell often holds a dialogue on one line, so a label may also follow a full stop.
_LABEL = re.compile(
    r"(?:^|(?<=[\r\n.?!。？！\ufeff]))[^\S\r\n]{0,8}"
    rf"(?a:({'|'.join(_SPEAKER_OF)}))\.?[^\S\r\n]{{0,4}}[:：]",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Turn:
    """`speaker` is doctor, patient, nurse or relative in any language, or "" if none is named."""

    speaker: str
    text: str


def turns(text: str) -> list[Turn]:
    """The turns in order. Text before the first speaker, or a plain note, has no speaker."""
    opening, *labelled = _LABEL.split(text)
    speakers = ["", *(_SPEAKER_OF[name.lower()] for name in labelled[::2])]
    speeches = (speech.lstrip("\ufeff").strip() for speech in [opening, *labelled[1::2]])
    return [Turn(who, speech) for who, speech in zip(speakers, speeches, strict=True) if speech]
