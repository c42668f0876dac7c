"""The words that masking treats specially, in English and Chinese."""


def listed(text: str) -> frozenset[str]:
    """Entries stand between spaces; a hyphen inside one also matches a space or nothing."""
    return frozenset(text.split())


GLUE = listed(
    """a an the and or but of for with in on at to by from as is are was were be been being has
    have had he she it they his her its their this that these which who patient went got also
    的 了 为 是 呈 有 和 与 及 患 者"""
)
"""Words that say nothing alone. They go only with a clause that has nothing else left."""

EVERYDAY = GLUE | listed(
    """no not non none nor neither never without nil denies denied deny absent absence free
    cannot don't doesn't didn't isn't wasn't can't yes other others else true false present any
    all some both i we you my do does did if than then there vs versus
    无 未 不 没 非 否 其 他 它 無 沒"""
)
"""Denials and everyday words, which no name and no fitted rule removes."""

ANSWERS = listed(
    "y n am so think believe sure maybe yeah positive negative unknown 对 是 有 过 嗯 得 阳 阴 性"
)
"""With everyday words, what a bare answer to a question is made of."""

SPEAKERS = listed("patient pt relative 病人 患者 家属")

CONCLUSIONS = listed(
    """impression imp diagnosis diagnoses dx ddx assessment conclusion opinion summary 诊断 初步诊断
    印象 结论"""
)
"""Headings over a diagnosis."""

ALSO_WORDS = listed("cap caps hap")
"""Abbreviations of diseases that count only in capitals."""

GENERIC = listed(
    """diagnosis diagnoses diagnostic dx label labels class classes finding findings result results
    outcome target group category type status case cases final primary main truth ground gold
    standard morbidity severity grade stage level score condition disease diseases infection
    illness syndrome positive negative pos neg confirmed suspected unknown control controls test
    lung lungs chest pulmonary respiratory acute chronic heart left right day days clinical needed
    need required binary flag code name id rest
    诊断 标签 类别 分类 结果 结局 类型 分组 阳性 阴性"""
)
"""Words of a header or a class that name no disease when they stand alone."""

TESTS = listed(
    """pcr rt-pcr rrt-pcr qpcr rt-qpcr qrt-pcr polymerase-chain-reaction naat nucleic-acid rna swab
    culture antigen serology smear assay xpert genexpert igra quantiferon lateral-flow
    核酸 拭子 培养 抗原 涂片"""
)
"""Tests that settle a diagnosis."""

TESTING = listed("test tested testing result sample specimen biopsy antibody igm 检测 结果 抗体")

POSITIVE_RESULTS = listed(
    """positive positivity pos confirmed confirm confirming confirmation detected proven proved
    diagnosed grew 阳性 陽性 确诊 確診 检出"""
)
NEGATIVE_RESULTS = listed("negative negativity neg undetected undetectable excluded 阴性 陰性 排除")

STATEMENT_WORDS = listed(
    """nasopharyngeal oropharyngeal pharyngeal nasal nose throat sputum blood viral virus rapid
    real-time reverse transcription transcriptase rt laboratory lab came come back returned turned
    out later subsequently repeat initial first second infection diagnosis case status
    咽 鼻 痰 病毒 提示 显示 回报 感染"""
)
"""Words that belong to the statement of a result when they stand beside it."""

OBSERVATIONS = listed(
    """fever febrile afebrile cough dry productive sputum dyspnea breath breathless breathlessness
    shortness wheeze wheezing crackle crepitation rale rhonchi pain pleuritic fatigue malaise
    myalgia headache anosmia ageusia smell taste loss diarrhea nausea vomiting hemoptysis sweat
    night weight chill rigor sore throat hypoxia hypoxemia tachypnea tachycardia lymphopenia
    leukocytosis opacity opacification consolidation infiltrate infiltration ground glass ggo
    effusion nodule nodular mass cavity cavitation cavitary atelectasis edema reticular interstitial
    alveolar airspace patchy hazy diffuse focal multifocal lobar lobe bilateral unilateral
    peripheral central basal apical upper lower middle left right zone lung chest heart pleural
    hilar perihilar subpleural bronchogram thickening crazy paving clear normal unremarkable mild
    moderate severe shadow field dense"""
) | frozenset("发热烧咳嗽干痰乏力胸闷痛气促喘呼吸困难磨玻璃影实变斑片双肺结节积液左右上下叶")
"""Symptoms and signs. One class may truly be alone in having them."""
