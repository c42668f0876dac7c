"""What a header says about its column."""

import re
import unicodedata
from collections.abc import Collection
from functools import lru_cache

from hilum.cohort.cells import normalised

NAMELESS = "Unnamed: "
"""With its position, the name of a column that has none; pandas writes the same."""
AN_ID = "an id"
PERSONAL = "names or contact details"
VAGUE_RANK = 3
"""From this `patient_rank` on, a header may as well name something else."""

_LONGEST = 1000
"""No more of a header is read for its meaning."""
_ID = r"(id|ids|identifier|uid|uuid|no|nr|num|number|nummer|numero|code|key|ref|hash|pseudonym)"
_PERSON = r"(patient|patienten|patiente|paciente|paziente|subject|subj|participant|person)"
_QUALIFIER = r"(unique|anon|anonymous|anonymi[sz]ed|deid|deidentified|masked|hashed|study|new|to)?"
_PATIENT_HEADERS = [
    re.compile(pattern)
    for pattern in (
        rf"{_QUALIFIER}({_PERSON}s?|pat|pt){_ID}|{_ID}(de|del|du|do|of)?{_PERSON}"
        r"|(患者|病人|病患|受试者)(id|编号|号|编码|序号|号码)",
        rf"{_QUALIFIER}{_PERSON}s?|患者|病人|(patient)?mrn{_ID}?|medicalrecord{_ID}|pid|usubjid"
        rf"|(nhs|chart|individual|volunteer){_ID}|uhid|empi|eid|病案号|病历号|住院号|门诊号",
        rf".*{_PERSON}(id|uid|identifier)|.*patient.*(id|identifier)|.*mrn|personalid",
        rf"{_PERSON}s?name|(full)?name|(患者|病人)?姓名",
        rf"(case|record|study|anon|research){_ID}|id|case|pseudonym|编号|病例(编?号)?"
        r"|hospital(number|no|id)|fallnummer|fallnr|nhc|ipp",
    )
]
_SITE = re.compile(
    r"((study|clinical|source|data|medical|recruiting|treating|admitting|referring|origin) )?"
    r"(name of )?(site|hospital|hosp|centre|center|location|source|institution|institute"
    r"|clinic|facility|klinik|krankenhaus|zentrum|hopital|centro|ospedale|datasource|dataset"
    r"|医院|中心|院区|来源|机构)"
    r"( ?(id|name|code|no|number|名称|编号))?"
)
_IDENTIFIER = re.compile(
    r"\b(id|uid|uuid|guid|identifier|accession|mrn|barcode|ssn|pmid|pmcid)\b"
    r"|^(idx|index|row|no|nr|serial)$"
    r"|\b(study|visit|case|record|exam|sample|specimen|series|order|admission|encounter|bed|room"
    r"|serial|row|image|scan|patient|acc) ?(id|uid|no|nr|num|number)$|^sr? no$"
    r"|编号|序号|检查号|住院号|床号|身份证"
)
_PERSONAL = re.compile(
    rf"^(({_PERSON}s?|pt|first|last|middle|given|family|full|sur|fore|nick|vor|nach) ?)?names?$"
    rf"|^(initials|nom|prenom|nombre|name of)( (d. )?{_PERSON})?$|姓名|电话|地址"
    r"|\b(phone|telephone|e ?mail|address|postcode|zip)\b"
    r"|^(\w+ing )?(doctor|physician|radiologist|clinician|reader|author|operator)( ?name)?$"
)
_DATE = re.compile(
    r"\b(date|datetime|timestamp|dob|birth ?date|birthday|datum|fecha)$|^date\b|日期"
)
_SOURCE = re.compile(r"\b(url|doi|licen[cs]e|copyright|citation)\b")
_FILE = re.compile(r"\b(file|file ?name|file ?path|path|folder|directory)$|文件|路径")
_IMAGE = re.compile(
    r"\b(images?|img|picture|photo|film|scan|x ?ray|cxr|radiograph|ct|mri|dicom|dcm|nifti|series"
    r"|volume|clip|video|frame|slice|frontal|lateral|ultrasound)\b|图像|影像|图片"
)
_NOTE = re.compile(
    r"\b(notes?|report|text|comments?|remarks?|impression|narrative|summary|dialogue|description)$"
    r"|主诉|病史|报告|备注|描述"
)
_MASK = re.compile(r"\b(masks?|segmentations?|seg)\b|lungmask")


@lru_cache(maxsize=1 << 15)
def header_key(header: str) -> str:
    """What is left of a header without letter case, spaces and underscores."""
    return re.sub(r"[\s_]+", "", normalised(header)).casefold()


def match_header(name: str, headers: Collection[str]) -> str | None:
    if name in headers:
        return name
    matches = [header for header in headers if header_key(header) == header_key(name)]
    return matches[0] if len(matches) == 1 else None


def match_headers(names: Collection[str], headers: Collection[str]) -> dict[str, str]:
    """`match_header` for many names at once; the names that match nothing are left out."""
    spare = {header_key(header): header for header in headers if header not in names}
    found = {name: name if name in headers else spare.get(header_key(name)) for name in names}
    return {name: header for name, header in found.items() if header is not None}


@lru_cache(maxsize=1 << 15)
def _words(header: str) -> str:
    plain = "".join(
        c for c in normalised(header[:_LONGEST], "NFKD") if not unicodedata.combining(c)
    )
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", plain)
    return " ".join(re.findall(r"[^\W_]+", spaced.replace("#", " no ").casefold()))


def patient_rank(header: str) -> int | None:
    """How surely the header names the patient, from 0 for the surest; None if it does not."""
    joined = _words(re.sub(r"\(.*\)", "", header[:_LONGEST])).replace(" ", "")
    ranks = (rank for rank, pattern in enumerate(_PATIENT_HEADERS) if pattern.fullmatch(joined))
    return next(ranks, None)


def is_site(header: str) -> bool:
    return bool(_SITE.fullmatch(_words(header)))


def is_file(header: str) -> bool:
    return bool(_FILE.search(_words(header)))


def is_image(header: str) -> bool:
    return is_file(header) or bool(_IMAGE.search(_words(header)))


def is_image_number(header: str) -> bool:
    pattern = r"(image|img|picture|film|scan|x ?ray|cxr|file|series) ?(id|name|no|number|index)?"
    return bool(re.fullmatch(pattern, _words(header)))


def is_mask(header: str) -> bool:
    return bool(_MASK.search(_words(header)))


def is_note(header: str) -> bool:
    return bool(_NOTE.search(_words(header)))


def is_time(header: str) -> bool:
    return bool(re.search(r"\b(time|day|admi\w+|discharged?|onset)\b|时间", _words(header)))


def reason_to_ignore(header: str) -> str:
    """Why a column with this header is no feature; "" if it may be one."""
    words = _words(header)
    if header.startswith(NAMELESS):
        return "no header"
    for pattern, reason in (
        (_PERSONAL, PERSONAL),
        (_IDENTIFIER, AN_ID),
        (_DATE, "dates"),
        (_SOURCE, "where it was published"),
    ):
        if pattern.search(words):
            return reason
    if patient_rank(header) is not None:
        return AN_ID
    return "a second site column" if is_site(header) else ""
