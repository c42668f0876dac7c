"""The phrases that deny or doubt a finding, that only seem to, and that end their reach.

English phrases are split at spaces; Chinese phrases are read character by character.
"""

from itertools import product


def _phrases(listed: str) -> frozenset[str]:
    return frozenset(phrase.strip() for phrase in listed.split(","))


def _each(*parts: str) -> frozenset[str]:
    """Every phrase that takes one entry of each part."""
    return frozenset(" ".join(choice).strip() for choice in product(*map(_phrases, parts)))


# A phrase is also found with these inside it, or a word in -ly: "not yet been entirely excluded".
INSERTS = _phrases(
    "be, been, being, also, yet, well, again, quite, complete, interval, significant"
)

_AUXILIARIES = ("do", "does", "did", "is", "are", "was", "were", "has", "have", "had")
_CONTRACTIONS = frozenset(verb + ending for verb in _AUXILIARIES for ending in ("n't", "nt"))

# These take a whole list as their object: "denies fever, cough".
BEFORE_A_LIST = _phrases("deny, denies, denied, denying, negative for, neg for, -ve for")

BEFORE = _CONTRACTIONS | _phrases(
    """no, not, without, w / o, never, neither, nor, absence of, free of, clear of, lack of,
    no longer, ruled out for, rules out, resolution of, clearing of, clearance of,
    disappearance of, fails to show, failed to show, fails to reveal, failed to reveal,
    unlikely to, cannot see,
    无, 無, 没, 沒, 没有, 沒有, 未, 未见, 未見, 未发现, 未出现, 未闻及, 未触及, 未及, 未诉, 否认,
    否認, 不伴, 不伴有, 不存在, 不考虑, 不支持"""
)

# 不 builds many plain words (不适, 不张, 不规则), so it denies only before these characters.
VERB_DENIAL = "不"
DENIABLE_VERBS = frozenset("咳发發烧燒痛疼喘流胸吸抽喝头頭腹恶呕吐拉憋闷乏怕鼻咽气痒")

_SEEN = """seen, present, identified, detected, observed, noted, found, evident, visible, apparent,
    visualized, visualised, demonstrated, appreciated, heard, elicited, suspected"""
AFTER = (
    _each("not, no longer, never, none, cannot, isn't, aren't, wasn't, weren't", _SEEN)
    | _each("is, was, are, were, been", "excluded")
    | _each("has, have, had", "resolved, cleared, disappeared, subsided, gone")
    | _phrases("unlikely, not likely, - free, ( no ), 阴性, 陰性, 消失, 已退")
)

# These deny what follows when they open a clause, and what came before when they close it.
EITHER_SIDE = _phrases(
    """absent, negative, neg, -ve, ( - ), ruled out, resolved, none, nil, 已排除, 可排除, 已除外,
    未检出"""
)
OPENERS = _phrases("a, an, with, and, had, has")

# Looking back from a cue, these close the finding before: "influenza positive PCR negative".
AFFIRMATIONS = _phrases("yes, y, true, positive, present, +, ve, 阳")
# And so do these: in "opacity representing scar versus atelectasis" the opacity is certain.
EXPLAINING = _phrases(
    "represent, represents, representing, reflect, reflects, reflecting, favoring"
)
PLURAL_VERBS = _phrases("are, were, have")

# An answer on a form: "Fever: no".
ANSWER_MARKS = frozenset(":=?-–")
ANSWERS = _phrases("no, none, nil, never, denies, denied, 无, 無, 否, 没有, 沒有, 未见, 否认")
# These are answers only after a colon or the like.
CODED_ANSWERS = _phrases("n, 0, false, -")
EMPTY_BOXES = _phrases("[ ], [ _ ], ( ), ☐, □")
TICKED_BOXES = _phrases("[ x ], [ ✓ ], [ ✔ ], [ + ], ( x ), ☑, ☒, ■")

_CANNOT = "not, cannot, can't, cant, couldn't, never, " + ", ".join(sorted(_CONTRACTIONS))
_HARD_TO = "difficult to, hard to, unable to, impossible to, not possible to, not able to"
DOUBT_BEFORE = _each(f"{_CANNOT}, {_HARD_TO}", "exclude, rule out")
DOUBT_BEFORE |= _each("may, might, could", "be, have, represent, reflect, indicate, show, relate")
DOUBT_BEFORE |= _phrases(
    """possibly, probably, perhaps, maybe, presumed, presumably, presumptive, suspect, suspicion,
    suspicious, suggest, suggests, suggesting, suggestive, suggestion, concern for, concerning for,
    worrisome, question, questionable, query, equivocal, possibility of, differential, consider,
    favor, favour,
    可能是, 可能有, 可能为, 疑似, 疑为, 可疑, 怀疑, 考虑, 不排除, 不除外, 不能排除, 不能除外,
    未排除, 未能排除, 未除外"""
)
DOUBT_AFTER = _each(f"{_CANNOT}, to, should, must", "excluded, ruled out") | _phrases(
    """a possibility, a consideration, in the differential, : unknown, : unsure, : n / a, 待排,
    待排除, 待查, 可能性大"""
)
DOUBT_EITHER_SIDE = _phrases("possible, probable, likely, suspected, uncertain, favored, 可能")
ALTERNATIVES = _phrases("versus, vs, vs .")

# What follows has not happened, or is only being looked for.
CONDITIONS = (
    _each(
        """evaluate, evaluation, assess, watch, monitor, look, check, screen, screening, observe,
        return, correlate""",
        "for",
    )
    | _each("if, unless, should", "i, you, he, she, they, there, patient, the patient")
    | _phrases(
        """if, unless, whether, in case of, in the event of, risk of, risk for, to prevent,
        rule out, r / o, to exclude, 如果, 如有, 如出现, 若, 一旦, 警惕, 预防"""
    )
)

# "No change in the effusion" denies the change.
CHANGES = _phrases(
    """change, changes, increase, decrease, improvement, worsening, progression, regression, growth,
    reduction, difference, enlargement, deterioration, alteration, relief"""
)
AFTER_A_CHANGE = _phrases("in, of, to, or, from, is, was, seen, noted, regarding")

_GOING = "resolved, cleared, resolution of, clearing of, clearance of"
_PSEUDO = (
    _each("partial, partially, partly, near, near -, nearly, almost, mostly, largely", _GOING)
    | _each("has, have, had", "partially, partly, nearly, almost, mostly, largely", _GOING)
    | _each("no, not, without, incomplete, incompletely, some, slight, document, ensure", _GOING)
    | _each(
        "not", _SEEN, "previously, before, on prior, on previous, on the prior, on the previous"
    )
    | _each("not previously", _SEEN)
)
_PSEUDO |= _phrases(
    """no change, no changes, no increase, no decrease, no improvement, no relief, no doubt,
    no better, no worse, no response, no idea, without change, without improvement, without relief,
    without difficulty, without contrast, not only, not just, not sure, not certain, not clear,
    not necessarily, not know, not better, not get better, not getting better, not able,
    not respond, not responding, not responsive, not relieved, not resolve, not stop, not go away,
    not going away, not improve, not improved, not improving, not changed, not increased,
    not decreased, not resolving, not absent, not negative, whether or not, or not, with or without,
    with and without, gram negative, gram - negative, gram -ve, false negative, false - negative,
    negative pressure, nil by mouth,
    无法, 無法, 无力, 無力, 无论, 无创, 无效, 无变化, 无明显变化, 无好转, 无明显好转, 无缓解,
    无明显缓解, 无改善, 无明显改善, 无诱因, 无明显诱因, 无明显原因, 有无, 有没有, 没办法, 没有办法,
    没法, 没关系, 没力, 没劲, 没有力, 没有好转, 没有变化, 没好, 未来, 未知, 未必,
    未愈, 未退, 未好转, 未缓解, 未见好转, 未见明显好转, 未见变化, 未见明显变化, 未消失,
    没有消失, 革兰阴性, 革兰氏阴性, 假阴性, 是否, 无意, 没想到, 没精神, 没有精神"""
)
PSEUDO = _PSEUDO | {
    contraction + phrase.removeprefix("not")
    for phrase in _PSEUDO
    if phrase.startswith("not ")
    for contraction in _CONTRACTIONS
}

ENDS = _phrases(
    """but, however, although, though, yet, except, apart, aside, besides, whereas, while, despite,
    because, since, so, which, who, still, only, just, then, until, instead, otherwise, due,
    other than, positive for, and the, and a, and an, cause of, cause for, source of,
    但, 但是, 可是, 不过, 然而, 而, 却, 仅, 只, 就是, 伴, 仍, 因, 所以, 除了, 可见, 偶有, 稍有"""
)

# A new subject or verb ends a denial once the denial has had its finding.
NEW_CLAUSE = _phrases(
    """i, he, she, we, they, it, there, patient, is, are, was, were, has, have, had, with, reports,
    reported, complains, presents, presented, shows, showed, developed, admits, endorses, remains,
    persists, 有"""
)

# An item that opens with one of these is stated: "no pneumothorax, small effusion".
STATING = _phrases(
    """small, tiny, trace, minimal, mild, moderate, stable, unchanged, persistent, normal, possible,
    possibly, probable, probably, likely"""
)

# The reach is counted afresh after these: "no focal opacity to suggest pneumonia".
LINKS = _phrases("suggest, suggesting, suggestive, indicate, suspicious, concerning, evidence")

# Words that carry no finding. They are never marked, and do not count towards a denial's reach.
FILLERS = _phrases(
    """a, an, the, any, of, in, on, at, to, for, from, or, and, be, been, is, are, was, were, has,
    have, had, with, my, his, her, 有, 及, 和, 或, 与"""
)

# Words between a cue and its finding: "no contact with", "has not presented with".
QUALIFIERS = _phrases(
    "contact, associated, consistent, compatible, present, presented, reported, developed, 伴, 见"
)
