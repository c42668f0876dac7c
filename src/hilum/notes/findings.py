"""Words for symptoms, signs and measurements, and the words that describe them."""

import re


def _with_plurals(listed: str) -> frozenset[str]:
    words = listed.split()
    english = filter(str.isascii, words)
    return frozenset([*words, *(re.sub("(?<![aeo])y$", "ie", word) + "s" for word in english)])


FINDINGS = _with_plurals(
    """fever febrile afebrile pyrexia pyrexial temperature temp chill rigor sweat cough coughing
    sputum phlegm expectoration hemoptysis haemoptysis dyspnea dyspnoea dyspneic sob breath
    breathing breathless breathlessness orthopnea wheeze wheezing stridor crackle crepitation rale
    rhonchi pain ache tightness discomfort tenderness fatigue tired tiredness lethargy weakness
    asthenia malaise myalgia arthralgia headache dizziness dizzy syncope confusion confused delirium
    drowsy seizure anosmia ageusia dysgeusia smell taste appetite anorexia weight diarrhea diarrhoea
    nausea vomiting constipation dysphagia dysuria rash jaundice swelling bleeding palpitation
    rhinorrhea coryza sneezing congestion hoarseness sore cyanosis hypoxia hypoxic hypoxemia
    desaturation saturation sat spo2 tachypnea tachycardia hypotension hypertension pulse distress
    lymphopenia leukopenia leukocytosis lymphocyte leukocyte neutrophil platelet wbc crp
    procalcitonin ferritin lactate anemia diabetes obesity smoker smoking opacity opacification
    consolidation infiltrate infiltration ggo effusion nodule mass cavity cavitation atelectasis
    collapse edema oedema pneumothorax cardiomegaly lymphadenopathy adenopathy bronchogram
    thickening paving shadow shadowing density lesion scarring fibrosis reticulation granuloma
    calcification fracture hyperinflation
    发热 发烧 高热 低热 高烧 低烧 体温 畏寒 寒战 盗汗 咳嗽 干咳 咳痰 痰 咯血 气促 气短 气急 喘
    喘息 呼吸困难 胸闷 痛 疼 疼痛 胸痛 头痛 咽痛 腹痛 酸痛 乏力 无力 疲劳 头晕 心悸 恶心 呕吐 腹泻
    纳差 流涕 鼻塞 皮疹 水肿 啰音 血氧 白细胞 淋巴细胞 磨玻璃影 斑片影 阴影 实变 结节 积液 空洞
    肿块"""
)

SITES = _with_plurals(
    """chest lung pulmonary pleural pericardial airspace air space alveolar interstitial focal
    abdominal back muscle joint throat night shortness loss of"""
)
"""With a finding they make its name: "pleural effusion", "shortness of breath"."""

DETAILS = (
    SITES
    | _with_plurals(
        """left right bilateral bilaterally unilateral both upper middle mid lower basal basilar
        bibasilar base apical apex lobe lobar zone field peripheral central hilar perihilar
        subpleural patchy hazy diffuse multifocal multiple dense nodular reticular ground glass
        crazy dry productive pleuritic mild moderate severe high low grade small large new
        persistent worsening raised elevated reduced hour day week month year one two three four
        five six seven ten several few c f mg l"""
    )
    | frozenset("双两左右上中下肺叶部胸腔轻重度高低多持续反复一二三四五六七八九十天日周月年余")
)
"""Where, how much and how long. Alone they state no finding."""
