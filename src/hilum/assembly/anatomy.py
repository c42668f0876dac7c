"""What a DICOM image shows: whether it includes the chest, and from which side."""

import re
import unicodedata
from collections.abc import Collection
from functools import lru_cache

from hilum.assembly.dicom_headers import Header, coded_items

# The standard's terms join words, as in CHESTABDPELVIS. Sites also type their own language.
_CHEST = re.compile(
    r"CHEST|TH?ORAX|TORACE\b|\bLUNG|PULMO|POLMON|POUMON|PLEURA|MEDIASTIN|\bHEART\b|BRUSTKORB"
    r"|KLATKA|\bPECHO\b|\b(CXR|CAP|TAP|TORSO|TRUNK)\b|(WHOLE|ENTIRE|TOTAL) ?BODY"
    r"|TH?ORAC(O|IC) ?(ABD|CAVITY|STRUCTURE)|INTRA THORACIC"
    r"|胸(?![椎腰骨锁鎖])|肺|ГРУДН\w* КЛЕТ|ЛЕГКИ|흉부"
)
_UNSTATED = re.compile(r"|UNKNOWN|UNSPECIFIED|UNDEFINED|NONE|NULL|N ?A|ANONYMI[SZ]ED|ANONYMOUS")
_SIDEWAYS = re.compile(
    r"\b(LL|RL|[LR]LD|[LR][LAP]O|LAT|LATERAL|OBL|OBLIQUE|SAGITTAL|TANGENTIAL)\b|侧位|斜位"
)
_FRONTAL = {
    "PA": re.compile(r"\b(PA|POSTERO ?ANTERIOR|POSTERIOR ANTERIOR)\b"),
    "AP": re.compile(r"\b(AP|ANTERO ?POSTERIOR|ANTERIOR POSTERIOR)\b"),
    "": re.compile(r"\bFRONTAL\b|正位|正侧位"),
}
_VIEW_FIELDS = ("ViewCodeSequence", "ViewPosition", "SeriesDescription", "PatientOrientation")
# Context groups of DICOM PS3.16.
_REGIONS, _VIEWS = "CID4", "CID4010"
_SNOMED_RT = ("SRT", "SNM3", "99SDM")
_RETIRED = {"51185008": "Chest", "T-D3000": "Chest", "R-10214": "postero-anterior"}


def body_part(header: Header) -> str:
    """The part that the header states, or "". A standard code wins over typed text."""
    return _body_part(header.get("AnatomicRegionSequence", ""), header.get("BodyPartExamined", ""))


@lru_cache(maxsize=1 << 12)
def _body_part(sequence: str, typed: str) -> str:
    items = coded_items(sequence)
    coded = [_standard_meaning(_REGIONS, value, scheme) for value, scheme, _ in items]
    stated = (coded, [typed], [meaning for *_, meaning in items])
    parts = (", ".join(p for p in own if not _UNSTATED.fullmatch(_words(p))) for own in stated)
    return next(filter(None, parts), "")


def is_wanted(part: str, also: Collection[str] = ()) -> bool:
    """Whether a stated part includes the chest, or is one of `also`."""
    return bool(_CHEST.search(_words(part))) or _words(part) in map(_words, also)


def view(header: Header) -> str | None:
    """PA, AP, "" if none is stated, or None for a film that is not frontal."""
    return _view(*(header.get(keyword, "") for keyword in _VIEW_FIELDS))


@lru_cache(maxsize=1 << 12)
def _view(sequence: str, position: str, description: str, orientation: str) -> str | None:
    for value, scheme, _ in (items := coded_items(sequence)):
        if meaning := _standard_meaning(_VIEWS, value, scheme):
            said = _views_in(meaning)
            if said != {""}:
                return said.pop() if len(said) == 1 else None
    texts = [meaning for *_, meaning in items]
    for text in (position, *texts, description):
        said = _views_in(text)
        # "PA and lateral" describes the examination, and not this film.
        if said and (said == {None} or None not in said):
            return None if None in said else max(filter(None, said), default="")
    # The rows of a lateral film run to the front or the back.
    return None if orientation.startswith(("A", "P")) else ""


def _views_in(text: str) -> set[str | None]:
    words = _words(text)
    said: set[str | None] = {name for name, pattern in _FRONTAL.items() if pattern.search(words)}
    return said | {None} if _SIDEWAYS.search(words) else said


@lru_cache(maxsize=1 << 12)
def _words(text: str) -> str:
    """In capitals, without accents or punctuation."""
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    return " ".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFC", bare).upper()))


@lru_cache(maxsize=1 << 10)
def _standard_meaning(group: str, value: str, scheme: str) -> str:
    """The code's English name, since a file may give its meaning in any language, or not at all."""
    from pydicom.sr.codedict import Collection as ContextGroup
    from pydicom.sr.coding import Code

    code = Code(value, "SRT" if scheme in _SNOMED_RT else scheme, "")
    found = (own.meaning for own in ContextGroup(group).concepts.values() if own == code)
    return _RETIRED.get(value) or next(found, "")
