"""The phrases that deny a finding, that only seem to, and that end a denial.

English phrases are split at spaces; Chinese phrases are read character by character.
"""


def _phrases(listed: str) -> frozenset[str]:
    return frozenset(phrase.strip() for phrase in listed.split(","))


_AUXILIARIES = ("do", "does", "did", "is", "are", "was", "were", "has", "have", "had")
_CONTRACTIONS = frozenset(verb + ending for verb in _AUXILIARIES for ending in ("n't", "nt"))

# These take a whole list as their object: "denies fever, cough".
BEFORE_A_LIST = _phrases("deny, denies, denied, denying, negative for, neg for")

BEFORE = _CONTRACTIONS | _phrases(
    """no, not, without, w / o, never, neither, nor, absence of, free of, clear of, lack of,
    no longer, ruled out for, rules out, resolution of, fails to show, failed to show,
    无, 無, 没, 沒, 没有, 沒有, 未, 未见, 未見, 未发现, 未出现, 未闻及, 未触及, 未及, 未诉, 否认,
    否認, 不伴, 不伴有, 不存在, 不考虑, 不支持"""
)

# 不 builds many plain words (不适, 不张, 不规则), so it denies only before these characters.
VERB_DENIAL = "不"
DENIABLE_VERBS = frozenset("咳发發烧燒痛疼喘流胸吸抽喝头頭腹恶呕吐拉憋闷乏怕鼻咽气痒")

AFTER = _phrases(
    """not seen, not present, not identified, not detected, not observed, not noted, not found,
    not evident, not visible, not demonstrated, not appreciated, no longer seen, no longer present,
    no longer visible, is excluded, was excluded, are excluded, were excluded, been excluded,
    unlikely, has resolved, have resolved, had resolved, ( - ), 阴性, 陰性, 消失"""
)

# These deny what follows when they open a clause, and what came before when they close it.
EITHER_SIDE = _phrases(
    "absent, negative, ruled out, resolved, none, nil, 已排除, 可排除, 已除外, 未检出"
)
OPENERS = _phrases("a, an, with, and, had, has")

# Looking back from a cue, these close the finding before: "influenza positive PCR negative".
AFFIRMATIONS = _phrases("yes, positive, present, +, 阳")
PLURAL_VERBS = _phrases("are, were, have")

# An answer on a form: "Fever: no".
ANSWER_MARKS = frozenset(":=?-–")
ANSWERS = _phrases("no, none, nil, never, denies, denied, 无, 無, 否, 没有, 沒有, 未见, 否认")

_PSEUDO = _phrases(
    """no change, no changes, no interval change, no significant change, no increase, no decrease,
    no significant interval change, no improvement, no significant improvement, no relief, no doubt,
    no better, no worse, no response, no idea, without change, without improvement, without relief,
    without significant change, without interval change, without difficulty, without contrast,
    not only, not just, not sure, not certain, not clear, not necessarily, not know, not better,
    not get better, not getting better, not able, not been able, not respond, not responding,
    not responsive, not relieved, not resolve, not stop, not go away, not going away,
    not improve, not improved, not improving, not changed, not resolved, not resolving,
    not yet resolved, not completely resolved, not fully resolved, partially resolved, not absent,
    partly resolved, nearly resolved, almost resolved, partial resolution of, not negative,
    incomplete resolution of, not ruled out, not been ruled out, be ruled out, not be ruled out,
    not rule out, not excluded, not been excluded, not be excluded, not exclude, whether or not,
    or not, with or without, with and without, gram negative, gram - negative, false negative,
    false - negative, negative pressure, nil by mouth,
    无法, 無法, 无力, 無力, 无论, 无创, 无效, 无变化, 无明显变化, 无好转, 无明显好转, 无缓解,
    无明显缓解, 无改善, 无明显改善, 无诱因, 无明显诱因, 无明显原因, 有无, 有没有, 没办法, 没有办法,
    没法, 没关系, 没力, 没劲, 没有力, 没有好转, 没有变化, 没好, 未来, 未知, 未必, 未排除, 未能排除,
    未除外, 未愈, 未退, 未好转, 未缓解, 未见好转, 未见明显好转, 未见变化, 未见明显变化, 未消失,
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

# Words that carry no finding. They are never marked, and do not count towards a denial's reach.
FILLERS = _phrases(
    """a, an, the, any, of, in, on, at, to, for, from, or, and, be, been, is, are, was, were, has,
    have, had, with, my, his, her, 有, 及, 和, 或, 与"""
)

# Words between a cue and its finding: "no contact with", "has not presented with".
QUALIFIERS = _phrases(
    "contact, associated, consistent, compatible, present, presented, reported, developed, 伴, 见"
)
