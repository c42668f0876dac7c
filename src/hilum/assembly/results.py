"""What a laboratory says beside a result: its status, and its specimen."""

import re

from hilum.assembly import words
from hilum.assembly.records import Stage
from hilum.tables.cells import as_text, fold

BLOOD = ""
"""Blood, serum, plasma, or no stated specimen."""

STATUS_HEADER = r"\b(status|state|stat|sts|obx ?11|estado|statut|stato|[eé]tat)\b|status$|状态"
OF_RESULT = r"^(result|rslt|lab|report|order|obs|obx|test|befund|status$)|状态"
VALID_HEADER = r"^(is )?(result )?(valid|current)( (flag|ind|yn))?$"
FLAGS = r"^(h+|l+|n|a+|(ab)?normal|(critical )?(high|low)|critical|pos\w*|neg\w*|正常|异常|)$"
SPECIMEN_HEADER = (
    r"^(lab |lb)?(specimen|sample|spec|fluid|material|materiaal|matrix|probe|muestra|campione"
    r"|pr.l.vement|.chantillon|amostra)( ?(type|source|src|name|kind|desc\w*|material|code|cd|c))*$"
    r"|^(标本|样本)(类型|种类|名称)?$"
)
WITHDRAWN = (
    r"\b(canc(el|$)|delet|void|retract|withdraw|reject|invalid|erron|revok|discontinu|supersed|abort"
    r"|storn|(ge)?annul|anulad|gel.scht)|\b(in ?)?error\b|\bwrong\b|^not (done|performed)"
    r"|取消|作废|撤销|撤回|删除|退回|拒收|无效"
)
# The single letters are HL7's (table 0085).
_STAGES = (
    (Stage.WITHDRAWN, rf"{WITHDRAWN}|^([xdw]|can|ca|cxl|del|err|rej)$"),
    (
        Stage.PRELIMINARY,
        r"\b(prel|provis|voorl|partial|interim|pending|regist|unver|unval|unauth|unconf|vorl.ufig)"
        r"|^(not|in pro)|^([prsio]|pre|pend|ip)$|初步|初审|未审|待审",
    ),
    (
        Stage.CORRECTED,
        r"\b(correct|amend|append|revis|modif|edit|korrig|corr[ie]g|gecorr)|^([ca]|corr?|mod)$|更正|修[正改订]",
    ),
    (
        Stage.FINAL,
        r"\b(final|verif|valid|complet|auth|releas|sign|result|report|approv|confirm|endg|freigeg"
        r"|d.finiti)|^(f|fin|u|ok|done|active|unknown|)$|已审|审核|最终|已发布|完成",
    ),
)
_BLOOD = (
    r"^((whole|venous|peripheral|edta|heparin|citrated?|capillary|blood|serum|plasma|ser|plas|bld"
    r"|or|specimen|sample|blut|vollblut|sang|sangue|sangre|suero|siero|s.rum|bloed|unknown) ?)*$"
    r"|^(wb|bldv|(静脉|全)?血[清浆液]?)$"
)
_FLUID = (
    r"\b(urin|orina|csf|cerebrospinal|liquor|pleura|ascit|periton|synovial|pericard|stool|fa?ec"
    r"|saliva|dialys|drain)|\b(fluid|ur|urn|lcr)\b|尿|脑脊液|[胸腹]水|便"
)
_OTHER_SPECIMEN = r"\b(blood|arterial|sputum|swab|tissue|marrow|lavage)\b|血|痰|拭子"


def stage_of(cell: str) -> Stage | None:
    """None for a word that is no status of a result."""
    text = as_text(cell)
    return next((stage for stage, pattern in _STAGES if words.matches(text, pattern)), None)


def specimen_of(cell: str) -> str:
    text = as_text(cell)
    return BLOOD if words.matches(text, _BLOOD) else re.sub(r" (specimen|sample)$", "", fold(text))


def is_fluid(specimen: str) -> bool:
    """Whether it is a fluid in which the tests of blood are also run."""
    return words.matches(specimen, _FLUID)


def is_specimen(cell: str) -> bool:
    known = not specimen_of(cell) or is_fluid(cell) or words.matches(cell, _OTHER_SPECIMEN)
    return known and len(cell.split()) <= 4
