"""The Methods of a study in sentences, from a summary in either form.

The page, the checklist and the manuscript all use these.
"""

from typing import Any

from hilum.evaluation.wording import METRIC_NAMES, count, listed, population

Summary = dict[str, Any]

MOST_NAMES = 40
_KINDS = {"image": "images", "text": "free text", "number": "numbers", "category": "categories"}
_WITH_INDICATORS = ("auto", "logistic", "svm", "tree", "forest", "mlp", "wide-deep", "deepfm")
"""The methods that read `FieldScales.matrix`."""
_TUNED = ("auto", "logistic", "svm")


def methods(summary: Summary) -> dict[str, str]:
    """Paragraphs, by their headings."""
    paragraphs = {
        "Design and participants": [design, eligibility, sample_size],
        "Outcome and predictors": [outcome, predictors, preparation, missing_data],
        "Model": [model, scaling, imbalance, output],
        "Validation and statistical analysis": [validation, sites, measures, intervals, software],
    }
    return {
        heading: sentences(*(part(summary) for part in parts))
        for heading, parts in paragraphs.items()
    }


def sentences(*parts: object) -> str:
    """Joins those that are not empty."""
    return " ".join(str(part) for part in parts if part)


def is_external(summary: Summary) -> bool:
    return summary["scheme"] == "external"


def design(summary: Summary) -> str:
    done = "evaluated" if is_external(summary) else "developed and internally validated"
    return f"A model to predict “{summary['label']}” was {done} on {population(summary)}."


def eligibility(summary: Summary) -> str:
    if not (flow := summary.get("flow")):
        return ""
    if len(flow) == 1:
        return "Every row of the table was eligible."
    steps = "; ".join(
        step["description"][:1].lower() + step["description"][1:] for step in flow[1:]
    )
    return f"Of the table's {population(flow[0])}, these were kept, in order: {steps}."


def sample_size(summary: Summary) -> str:
    return sentences(
        "All eligible cases were used.",
        summary.get("sample_size")
        and "The sample size was checked afterwards by Riley’s criteria, at the performance found.",
        summary["plots"].get("learning_curve")
        and "A learning curve came from refitting on fewer patients.",
    )


def outcome(summary: Summary) -> str:
    words = summary["wording"]["outcome"]
    return f"The outcome was {words[0].lower()}{words[1:]}"


def predictors(summary: Summary, most: float = MOST_NAMES) -> str:
    named = []
    for role, kind in _KINDS.items():
        if names := [name for name in summary["inputs"] if summary["roles"].get(name) == role]:
            named.append(
                f"{kind} ({', '.join(names) if len(names) <= most else f'{len(names)} columns'})"
            )
    empty = summary["input_facts"]["empty_columns"]
    return sentences(
        named and f"The predictors were {listed(named)}.",
        empty and f"{count(empty, 'predictor')} had no value in this table.",
    )


def preparation(summary: Summary) -> str:
    done = [_without_advice(each) for each in (*summary["actions"], *summary["unsafe"])]
    if is_external(summary):
        return sentences("New cases were prepared as the training cases had been.", *done)
    return sentences(
        "Before any fit, the whole table was audited once for inputs that give the outcome away.",
        *(done or ["Nothing was changed as a result."]),
    )


def _without_advice(action: str) -> str:
    """One that names an option ends with advice to the user, which is not for a reader."""
    done = action.rpartition(". ")[0]
    return f"{done}." if done and "--" in action else action


def missing_data(summary: Summary) -> str:
    kinds = set(summary["roles"].values())
    indicated = summary["method"] in _WITH_INDICATORS
    return sentences(
        "A case that lacked some predictors was scored from the others.",
        indicated
        and "number" in kinds
        and "A missing number was set to the training mean and flagged by an indicator.",
    )


def model(summary: Summary) -> str:
    method, settings = summary["method"], summary["settings"]
    tuned = method in _TUNED and not settings.get("penalty") and not is_external(summary)
    return sentences(
        method and f"The method was “{method}”. {summary['method_summary']}",
        *(
            f"It used the pretrained encoder {each['name']} (licence: "
            f"{each.get('licence') or 'not stated'})."
            for each in summary["encoders"]
        ),
        tuned and "Penalties were chosen by cross-validation within the training data.",
        "Its estimates were recalibrated on training cases that the fit had held out.",
    )


def scaling(summary: Summary) -> str:
    if summary["method"] not in _WITH_INDICATORS:
        return ""
    kinds = set(summary["roles"].values())
    return sentences(
        "number" in kinds
        and "Numbers were standardised, after an inverse hyperbolic sine if they were skewed to "
        "the right, and clipped at four standard deviations.",
        "category" in kinds and "Categories were coded as indicators, without their rare values.",
        "text" in kinds and "Notes were coded by their words, weighted by TF-IDF.",
    )


def imbalance(summary: Summary) -> str:
    if not summary["classes"]:
        return ""
    if power := summary["settings"].get("class_weights"):
        return (
            f"In training, each class was weighted by its frequency to the power of −{power:g}; "
            "recalibration restored the observed prevalence."
        )
    return "Classes were neither resampled nor reweighted."


def output(summary: Summary) -> str:
    words, decision = summary["wording"]["output"], summary["decision"]
    point = decision.get("operating point")
    return sentences(
        f"For each case the model gives {words[0].lower()}{words[1:]}",
        "threshold" in decision and f"The threshold was {decision['threshold']:g}.",
        "thresholds" in decision and "Each class or finding has a threshold of its own.",
        point and f"The operating point ({point}) was set on training cases.",
        summary["task"] == "regression"
        and f"The interval aims to hold {decision['coverage']:.0%} of true values.",
    )


def folds(summary: Summary) -> str:
    """Also for a comparison."""
    split = "grouped by patient"
    if summary["scheme"] == "row":
        split = "split by row, so that one patient’s cases could be in both training and scoring"
    repeats = summary.get("repeats", 1)
    return sentences(
        f"Performance was estimated by {summary['folds']}-fold cross-validation (seed "
        f"{summary['seed']}), stratified by outcome and {split}.",
        "Scaling, the model and its calibration were fitted within each training fold, and the "
        "out-of-fold predictions were pooled.",
        repeats > 1
        and f"This was done {repeats} times, with other folds. Its metrics are means over the "
        "repeats, whose variation the intervals include. Curves are those of the first.",
    )


def validation(summary: Summary) -> str:
    if is_external(summary):
        return "The saved model was applied to this table unchanged; nothing was fitted to it."
    return sentences(
        folds(summary),
        summary["splits"]["time"]
        and "A model trained on earlier patients was also scored on later ones.",
        "The final model was fitted to all cases.",
    )


def sites(summary: Summary) -> str:
    if summary["splits"]["site"]:
        return (
            "Cross-validation was repeated with whole sites left out. Each site was scored on its "
            "own, and the scores were averaged, those of ranking with van Elteren’s weights."
        )
    return "Each site was also scored on its own." * ("Site" in summary["subgroups"])


def subgroups(summary: Summary) -> str:
    divided = [title.lower() for title in summary["subgroups"] if title in ("Sex", "Age", "Site")]
    return f"Performance is given by {listed(divided)}." if divided else ""


def measures(summary: Summary) -> str:
    if summary["task"] == "regression":
        said = (
            "Accuracy was measured by the mean absolute error, the root mean squared error and R², "
            "and agreement by the bias and a Bland–Altman plot."
        )
    elif summary["task"] == "survival":
        said = (
            "Discrimination was measured by Harrell’s and Uno’s C-index. At each horizon, the "
            "AUROC, the Brier score and the ratio of observed to expected events used inverse "
            "probability of censoring weights."
        )
    else:
        names = ("calibration_slope", "calibration_intercept", "calibration_error", "brier")
        given = [_in_sentence(METRIC_NAMES[name]) for name in names if name in summary]
        said = f"Discrimination was measured by the AUROC, and calibration by the {listed(given)}."
    curves = summary["curves"].values()
    return sentences(
        said,
        "weighted_kappa" in summary and "Agreement on the grade was measured by weighted kappa.",
        any(each.get("smooth_calibration") for each in curves)
        and "The smooth calibration curve is a logistic regression of the outcome on a restricted "
        "cubic spline of the predicted log-odds, with a pointwise band clustered by patient.",
        curves and "Clinical utility was assessed by decision curves.",
        subgroups(summary),
        *(
            f"The model was compared with “{column}”, which was not an input, on the same patients "
            f"and resamples. {result['reading']}"
            for column, result in summary.get("against", {}).items()
        ),
    )


def _in_sentence(name: str) -> str:
    return name.replace("Calibration", "calibration")


def intervals(summary: Summary) -> str:
    kinds = "their percentiles"
    if "auroc" in summary:
        kinds = (
            "a score interval for AUROC, test inversion for the debiased calibration error, and "
            "percentiles for the rest, with an exact binomial bound where they would be 0 or 1"
        )
    elif "c_index" in summary:
        kinds = "a score interval for the C-indices and AUROC, and percentiles for the rest"
    return sentences(
        f"95% intervals come from {count(summary['resamples'])} bootstrap resamples of patients: "
        f"{kinds}.",
        "calibration_slope" in summary
        and "The calibration slope, the intercept (with the slope fixed at 1) and observed over "
        "expected have Wald intervals, clustered by patient.",
    )


def software(summary: Summary) -> str:
    return f"The analysis used {sentences('hilum', summary.get('version'))}."
