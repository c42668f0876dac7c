"""What a header says about its column."""

import re

from hilum.tables.headers import (
    _LONGEST,
    NAMELESS,
    header_words,
)

AN_ID = "an id"
PERSONAL = "names or contact details"
VAGUE_RANK = 3
"""From this `patient_rank` on, a header may as well name something else."""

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
    r"|(redcap )?data access group|redcap dag|dag|医院|中心|院区|来源|机构)"
    r"( ?(id|name|code|no|number|名称|编号))?"
)
_EVENT = r"visit|exam|specimen|series|order|admission|encounter|row|image|scan"
_IDENTIFIER = re.compile(
    r"\b(id|uid|uuid|guid|identifier|accession|mrn|barcode|ssn|pmid|pmcid)\b"
    r"|^(idx|index|row|no|nr|serial)$"
    rf"|\b({_EVENT}|study|case|record|sample|bed|room|serial|patient|acc)"
    r" ?(id|uid|no|nr|num|number)$|^sr? no$"
    r"|编号|序号|检查号|住院号|床号|身份证"
)
_ROW_NUMBER = re.compile(
    rf"idx|index|row|accession|({_EVENT}|accession) ?(id|uid|no|nr|num|number)"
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
_FOLLOW_UP = re.compile(r"^follow ?up (time|days|weeks|months|years|event|status)$")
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


def patient_rank(header: str) -> int | None:
    """How surely the header names the patient, from 0 for the surest; None if it does not."""
    joined = header_words(re.sub(r"\(.*\)", "", header[:_LONGEST])).replace(" ", "")
    ranks = (rank for rank, pattern in enumerate(_PATIENT_HEADERS) if pattern.fullmatch(joined))
    return next(ranks, None)


def is_site(header: str) -> bool:
    return bool(_SITE.fullmatch(header_words(header)))


def numbers_rows(header: str) -> bool:
    """Whether it is the id of a row, a visit or an image, which says nothing of who is who."""
    return header.startswith(NAMELESS) or bool(_ROW_NUMBER.fullmatch(header_words(header)))


def is_file(header: str) -> bool:
    return bool(_FILE.search(header_words(header)))


def is_image(header: str) -> bool:
    return is_file(header) or bool(_IMAGE.search(header_words(header)))


def is_image_number(header: str) -> bool:
    pattern = r"(image|img|picture|film|scan|x ?ray|cxr|file|series) ?(id|name|no|number|index)?"
    return bool(re.fullmatch(pattern, header_words(header)))


def is_note(header: str) -> bool:
    return bool(_NOTE.search(header_words(header)))


def is_time(header: str) -> bool:
    return bool(re.search(r"\b(time|day|admi\w+|discharged?|onset)\b|时间", header_words(header)))


def reason_to_ignore(header: str) -> str:
    """Why a column with this header is no feature; "" if it may be one."""
    words = header_words(header)
    if header.startswith(NAMELESS):
        return "no header"
    for pattern, reason in (
        (_PERSONAL, PERSONAL),
        (_IDENTIFIER, AN_ID),
        (_DATE, "dates"),
        (_FOLLOW_UP, "follow-up, which is known only afterwards"),
        (_SOURCE, "where it was published"),
    ):
        if pattern.search(words):
            return reason
    if patient_rank(header) is not None:
        return AN_ID
    return "a second site column" if is_site(header) else ""
