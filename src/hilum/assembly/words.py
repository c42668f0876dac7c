"""What the headers of hospital exports mean, in English and Chinese."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from hilum.cohort import headers

_WHOSE = r"((lab|laboratory|test|observation|obs|measurement|vital|result|original|source) ?)*"
_LAB = r"(检验|检查|检测|化验|测定|测量)?"
_TEST = (
    r"(test|item|analyte|assay|component|parameter|param|measure|measurement|observation|variable"
    r"|lab|exam|examination|investigation|marker|biomarker|vital|vital sign|concept|event|loinc)"
)

TESTS = (
    rf"{_WHOSE}{_TEST} ?(name|label|desc|description)"
    rf"|{_LAB}(项目|指标)(中文)?名称?|(检验|化验)名称",
    rf"{_WHOSE}{_TEST}( ?type)?|result name|lbtest|{_LAB}(项目|指标|细项|子项)|检验项|化验项",
    rf"{_WHOSE}{_TEST} ?(code|id|cd)|{_LAB}(项目|指标)(代码|编码|编号)",
)
VAGUE_TESTS = (r"label|description|display|名称", r"name", r"code|type|key")
VALUES = (
    rf"{_WHOSE}(value|val|result|reading)s?|ord value|lborres|{_LAB}(结果|结果值|数值|值|定量结果)",
    rf"{_WHOSE}((value|result) ?(as )?(num|numeric|number)|(num|numeric) ?(value|result))",
    rf"{_WHOSE}(value|result) ?(text|string)|measurement|amount|level|wert|ergebnis",
)
UNITS = (
    rf"{_WHOSE}(value ?|reference )?(units?|uom)( of measure\w*| name)?|lborresu|einheit|\w*单位",
)
OUTCOMES = (
    r"((clinical|final|patient|primary) )?(outcome|label|target)"
    r"|(临床|治疗)?(结局|转归|预后)|出院方式|标签",
    r".*\b(died|dead|death|deceased|mortality|expired?|survived|survival|alive)\b.*|.*(死亡|存活).*",
    r".*\boutcome\b.*|discharge (status|disposition)|出院(情况|状态)|离院方式",
    r"((final|discharge) )?diagnosis|severity|(出院|最终)?诊断|严重程度",
    r".*\b(icu|intubated|ventilated|readmitted|readmission)\b.*",
)

TIME_WORDS = r"\b(date ?time|time ?stamp|date|time|dt|dttm|at|on|of|when)\b|(date|time)$|日期|时间"
UNIT_WORDS = r"\b(units?|uom)$|单位"
BIRTH = r"\bbirth ?(date|day|year|time)|\b(of birth|dob|yob|born)\b|^birth$|出生(日|年|时|$)|生日"
EPISODE = (
    r"\b(admi|onset|enrol|regist|arriv|present|hospitali|symptom|vaccin)|入院|入科|发病|就诊|入组"
)
CLERICAL = r"\b(export|extract|print|download|load)|导出|打印"
REPORTED = r"\b(result|report|issue|verif|valid|store|sign|avail|releas|final)|报告|审核|发布|结果"
ORDERED = r"\b(order|request)|申请|开单|医嘱"
TAKEN = r"\b(collect|sampl|specimen|draw|taken|chart|obs|measur|effective)|采样|采集|标本|测量"
AFTER_THE_FACT = (
    r"(?<!nasal )(?<!eye )(?<!ear )(?<!wound )(?<!vaginal )\bdisch"
    r"|\b(death|died|dead|deceased|dod|mortality|expired?|surviv|alive)(?! ?space)"
    r"|\b(outcome|autopsy|readmi)"
    r"|\b(los|stay|follow ?up|disposition|censor\w*|final diagnosis)\b"
    r"|\b((time|days) to|last (seen|contact))\b"
    r"|\b(icu|itu|intubat\w+|ventilated|recovered|recovery|cured|total (cost|charges?))\b"
    r"|\b(hospital|vent\w*) (free )?days\b|\bdays (in hospital|on vent\w*)|^deathtime|^vital status"
    r"|出院|离院|死亡|存活|生存|结局|转归|预后|随访|住院(天数|日$|时长|费用)|总费用|最终诊断|插管|icu(天|时)|[入转]icu"
)
NOT_OF_A_VALUE = f"{BIRTH}|{CLERICAL}|{EPISODE}|{AFTER_THE_FACT}"
"""Dates that say nothing of when a value was taken or reported."""
IDENTIFYING = (
    r"\b(surname|forename|kin|guardian|spouse|employer|street|city|town|county|postal|zipcode|mobile"
    r"|tel|fax|passport|insurance (no|number|id)|social security|nhs|ssn|id card|birthplace)\b"
    r"|(?<!drug )(?<!test )(?<!medication )(?<!diagnosis )(?<!disease )\b(first|last|full)?name$"
    r"|^contact( (no|number|person|details|info\w*))?$"
    r"|^(first|last|middle|maiden|drivers|lat|lon|latitude|longitude|姓|名)$"
    r"|住址|联系|手机|邮编|邮箱|籍贯|户籍|出生地|证件|身份证|医保号|卡号|家属|医生|医师|名字|工作单位"
)
STUDY = r"\b(accession|acc (no|num)|study ?(instance)? ?u?id|exam (id|no))|检查号|影像号|检查编号"
VISIT = rf"{STUDY}|^(hadm|admission|encounter|enc|visit|stay|episode) ?(id|no|num|number)$"
REPORT = r"\b(report|impression|findings?|conclusion|interpretation|befund)\b|报告|所见|诊断意见"
FINDING = (
    r"atelecta|cardiomegaly|mediastin|consolidat|edema|emphysema|effusion|fibrosis|fracture|hernia"
    r"|infiltrat|lesion|^mass$|no finding|nodule|opacit|pleural|pneumo(nia|thorax)|support device"
)
LAST_SEEN = r"\b(last (seen|contact|known|visit|follow|fu)|follow ?up|censor)|随访"
FORM_KEEPING = r"\b(repeat (instance|instrument)|instance|event name|complete|survey identifier)$"
_SUMMARY = (
    r"\b(peak|max|maximum|maximal|highest|lowest|min|minimum|minimal|nadir|worst|last|final|ever"
    r"|cumulative|mean|average|avg|median|during|pk|delta|total .*days|day ?([2-9]|[1-9]\d))\b"
    r"|峰值|最[高低大小差]|末次"
)
_NO_SUMMARY = (
    r"\b(baseline|admission|prior|previous|pre|past|before|triage|initial|home|smok\w+|menstrual"
    r"|flow|[ie]\w+piratory|airway|arterial|corpusc\w+|platelet vol\w+|cell|years?|months?)\b"
    r"|\b(per|l|ml|breaths|beats|6|six) min\b|\bmean (bp|blood)|入院"
)
AGE = (
    r"(?<!gestational )(?<!per )(?<!for )(?<!by )\bage\b"
    r"(?! ?(adjusted|group|band|predicted|matched))|^(alter|edad)$|年龄|岁数"
)
SEX = r"^(patient ?s? )?(sex|gender)\b|性别"


@lru_cache(maxsize=1 << 15)
def _words(header: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", header))
    return " ".join(re.findall(r"[^\W_]+", spaced.casefold()))


def matches(header: str, pattern: str) -> bool:
    return re.search(pattern, _words(header)) is not None


def best_match(candidates: Iterable[str], patterns: tuple[str, ...]) -> str | None:
    """The first header that fully matches a pattern. Earlier patterns take precedence."""
    names = list(candidates)
    found = (name for p in patterns for name in names if re.fullmatch(p, _words(name)))
    return next(found, None)


def stem(header: str, pattern: str) -> str:
    """What a header is about: "crp" for "CRP date", without the words of time."""
    return re.sub(pattern, "", _words(header)).replace(" ", "")


def is_bare_time(header: str) -> bool:
    return matches(header, TIME_WORDS) and not stem(header, TIME_WORDS)


def is_summary(header: str) -> bool:
    """Whether it names a summary of the whole stay, as "peak CRP" does."""
    plain = re.sub(r"/ ?min\b|[(\[]min[)\]]", "", header)
    return matches(plain, _SUMMARY) and not matches(plain, _NO_SUMMARY)


def is_identifying(header: str) -> bool:
    if headers.is_site(header):
        return False
    personal = headers.reason_to_ignore(header) == headers.PERSONAL
    return personal or matches(header, IDENTIFYING) or matches(header, BIRTH)


def is_about_patient(header: str) -> bool:
    """Age, sex and site, which an export repeats on each of a patient's rows."""
    return matches(header, AGE) or matches(header, SEX) or headers.is_site(header)
