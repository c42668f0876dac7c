"""The names by which a note could state the label."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import groupby, product

from hilum.notes.tokens import is_chinese
from hilum.prepare.lexicon import Lexicon, name_tokens
from hilum.prepare.word_lists import EVERYDAY, GENERIC, listed
from hilum.tasks.protocol import Task

_CORONAVIRUS = " ".join(
    "".join(parts)
    for parts in (
        *product(
            ("", "novel-", "new-", "2019-novel-", "2019-", "wuhan-"),
            ("coronavirus", "covid", "ncov"),
            ("", "-2", "-19", "-2019", "-disease", "-disease-19", "-disease-2019"),
        ),
        *product(("新冠", "新型冠状病毒", "冠状病毒", "新型冠狀病毒"), ("", "病毒", "肺炎", "病")),
    )
)

_SYNONYMS = (
    f"""{_CORONAVIRUS} corona cov cov-2 cov-19 sars-cov sars-cov-2 sars-cov-19 sars-2 sars-covid
    sars-covid-19 sars-coronavirus-2 severe-acute-respiratory-syndrome-coronavirus-2 hcov-19 ncp
    ncovid-19 c-19 新型肺炎 武汉肺炎 新冠病毒肺炎 新型冠状病毒感染的肺炎""",
    """tuberculosis tb ptb mtb tbc tuberculous tubercular mycobacterium-tuberculosis m-tuberculosis
    phthisis 结核 肺结核 结核病 结核杆菌 結核 肺結核""",
    """pneumonia pneumonic bronchopneumonia pleuropneumonia pneumonitis pna cap hap vap hcap lrti
    chest-infection lung-infection lower-respiratory-tract-infection 肺炎 肺部感染""",
    "influenza flu influenzal h1n1 h3n2 h5n1 h7n9 grippe 流感 流行性感冒 甲流 乙流",
    "pneumothorax ptx hydropneumothorax collapsed-lung 气胸 氣胸",
    """ards acute-respiratory-distress-syndrome adult-respiratory-distress-syndrome
    急性呼吸窘迫综合征""",
    """icu itu micu intensive-care intensive-care-unit intensive-therapy-unit critical-care
    critical-care-unit 重症监护 重症监护室 重症监护病房""",
    "sars severe-acute-respiratory-syndrome sars-cov-1 非典 非典型肺炎",
    "mers mers-cov middle-east-respiratory-syndrome 中东呼吸综合征",
    "pneumocystis pcp pjp pneumocystosis jirovecii jiroveci carinii 肺孢子菌 肺孢子虫",
    "streptococcus streptococcal strep pneumococcus pneumococcal 链球菌",
    "legionella legionnaires legionellosis 军团菌",
    "mycoplasma mycoplasmal 支原体",
    "aspergillosis aspergillus aspergilloma 曲霉 曲霉菌",
    "bacterial bacteria bacterium 细菌 细菌性",
    "viral virus 病毒 病毒性",
    "fungal fungus mycosis 真菌 真菌性",
    "copd chronic-obstructive-pulmonary-disease aecopd 慢阻肺 慢性阻塞性肺疾病",
    "emphysema emphysematous 肺气肿",
    "asthma asthmatic 哮喘",
    "bronchiectasis bronchiectatic 支气管扩张",
    """cancer carcinoma adenocarcinoma malignancy malignant neoplasm tumor nsclc sclc 肺癌 癌 癌症
    肿瘤 恶性肿瘤""",
    "effusion pleural-effusion pleural-fluid hydrothorax 胸腔积液 胸水",
    "edema pulmonary-edema edematous 肺水肿",
    "heart-failure cardiac-failure congestive-heart-failure chf 心衰 心力衰竭",
    "cardiomegaly enlarged-heart cardiac-enlargement 心脏增大 心影增大",
    "atelectasis atelectatic 肺不张",
    "embolism pulmonary-embolism embolus thromboembolism 肺栓塞",
    "fibrosis fibrotic pulmonary-fibrosis ipf 肺纤维化",
    "ild interstitial-lung-disease 间质性肺病",
    "sarcoidosis sarcoid 结节病",
    "sepsis septic septicemia 脓毒症 败血症",
    "intubation intubated intubate 插管 气管插管",
    "death died dead deceased expired mortality passed-away 死亡 去世",
)
_CHINESE_PREFIXES = "其他", "其它", "是否", "没有", "非", "无", "未"


def disease_names(task: Task, mask_words: tuple[str, ...] = ()) -> tuple[str, ...]:
    """The words of the classes, the header, the finding and `mask_words`, with their synonyms."""
    return _names(task.terms(), mask_words)


@lru_cache(maxsize=8)
def _names(of_task: tuple[str, ...], mask_words: tuple[str, ...]) -> tuple[str, ...]:
    names = {name for name in _phrases(of_task) if _could_name_a_disease(name)}
    names |= set(_phrases(mask_words))
    return tuple(sorted(names.union(*map(_synonyms, names))))


def _phrases(names: Iterable[str]) -> Iterator[str]:
    """Each name in the stretches between its everyday words, and each word of those alone."""
    for name in names:
        for prefix in _CHINESE_PREFIXES:
            name = name if name.startswith("非典") else name.removeprefix(prefix)
        for chinese, run in groupby(name_tokens(name), is_chinese):
            if chinese:
                yield from {"".join(run)} - EVERYDAY
                continue
            for everyday, stretch in groupby(run, EVERYDAY.__contains__):
                if not everyday:
                    words = list(stretch)
                    yield " ".join(words)
                    yield from filter(_could_name_a_disease, words)


def _could_name_a_disease(phrase: str) -> bool:
    return any(len(word) > 1 and not word.isdigit() for word in set(phrase.split()) - GENERIC)


def _synonyms(name: str) -> set[str]:
    return {synonym for group, lexicon in _groups() if lexicon.occurs_in(name) for synonym in group}


@lru_cache(maxsize=1)
def _groups() -> list[tuple[frozenset[str], Lexicon]]:
    return [(group, Lexicon(group)) for group in map(listed, _SYNONYMS)]
