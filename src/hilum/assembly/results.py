"""What a laboratory says beside a result: its status, and its specimen."""

import re

from hilum.assembly import words
from hilum.assembly.records import Stage
from hilum.tables.cells import as_text, fold

BLOOD = ""
"""Blood, serum, plasma, or no stated specimen."""

STATUS_HEADER = r"\b(status|state|stat|obx ?11|estado|statut)\b|status$|状态"
SPECIMEN_HEADER = (
    r"^(lab )?(specimen|sample|spec|fluid|material|matrix|probe|muestra)"
    r"( ?(type|source|name|kind|desc\w*|material))*$|^(标本|样本)(类型|种类|名称)?$"
)
WITHDRAWN = (
    r"\b(cancel|delet|void|retract|withdraw|reject|invalid|erron|revok|discontinu|supersed|abort"
    r"|storn|annul|anulad|gel.scht)|\b(in ?)?error\b|\bwrong\b|^not (done|performed)"
    r"|取消|作废|撤销|撤回|删除|退回|拒收|无效"
)
# The single letters are HL7's (table 0085).
_STAGES = (
    (Stage.WITHDRAWN, rf"{WITHDRAWN}|^[xdw]$"),
    (
        Stage.PRELIMINARY,
        r"\b(prelim|provision|partial|interim|pending|regist|unver|unval|unauth|unconf|vorl.ufig)"
        r"|^(not|in pro)|^[prsio]$|初步|初审|未审|待审",
    ),
    (
        Stage.CORRECTED,
        r"\b(correct|amend|append|revis|modif|edit|korrig|corrig)|^[ca]$|更正|修[正改订]",
    ),
    (
        Stage.FINAL,
        r"\b(final|verif|valid|complet|auth|releas|sign|result|report|approv|confirm|endg|freigeg"
        r"|d.finiti)|^(f|u|ok|done|active|unknown|)$|已审|审核|最终|已发布|完成",
    ),
)
_BLOOD = (
    r"^((whole|venous|peripheral|edta|heparin|citrated?|capillary|blood|serum|plasma|ser|plas|bld"
    r"|or|specimen|sample|blut|vollblut|sang|sangre|suero|unknown) ?)*$|^(静脉|全)?血[清浆液]?$"
)
_FLUID = (
    r"\b(urin|orina|csf|cerebrospinal|liquor|pleura|ascit|periton|synovial|pericard|stool|fa?ec"
    r"|saliva|dialys|drain)|\bfluid\b|尿|脑脊液|[胸腹]水|便"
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
    return known and len(cell.split()) <= 3
