"""From a table to an explanation, on a simulated cohort. Its figures say nothing of real patients.

python examples/table_to_explanation.py FOLDER [--image-encoder NAME]
"""

import argparse
from pathlib import Path

import pandas as pd
from sklearn.model_selection import GroupKFold, cross_validate

import hilum
from hilum.workflows.simulate import simulate

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path, help="where the tables, the model and the pages go")
parser.add_argument("--image-encoder", help="a timm or transformers model; else the default")
arguments = parser.parse_args()
folder, encoder = arguments.folder, arguments.image_encoder

# A case table has one row per case: ids, an image path, notes, fields and the label.
cases = simulate(folder, patients=60)
new = simulate(folder, patients=6, seed=1, name="new")

# Audit, fit and validate by patient. The model and its report go to one folder.
training = hilum.train(
    cases, label="diagnosis", out=folder / "model", overwrite=True, image_encoder=encoder
)
print(training)

# Score new patients, then ask why: for the first row, and over the table.
model = hilum.load(folder / "model")
print(model.predict(new)[["patient_id", "prediction", "p_pneumonia", "prediction_set"]])
print(hilum.explain(model, new, row=1, out=folder / "case.html"))
print(hilum.explain(model, new, out=folder / "model.html"))

# The same method inside scikit-learn.
table = pd.read_csv(cases)
classifier = hilum.HilumClassifier(images=folder, image_encoder=encoder)
X, y, patients = table.drop(columns="diagnosis"), table["diagnosis"], table["patient_id"]
scores = cross_validate(classifier, X, y, groups=patients, cv=GroupKFold(3), scoring="roc_auc")
print("AUROC per fold:", scores["test_score"].round(2))
