"""The plain script: what a researcher would write in ten minutes. Speeds are ratios to it.

python benchmarks/shared/plain.py TABLE [LABEL]

Without a label it stops after encoding, which is all but the last step of a prediction.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import timm
import torch
from PIL import Image
from sklearn.linear_model import LogisticRegression

MEAN, DEVIATION = np.float32([0.485, 0.456, 0.406]), np.float32([0.229, 0.224, 0.225])


def main(path: Path, label: str | None = None) -> None:
    table = pd.read_csv(path)
    name = "vit_small_patch14_dinov2.lvd142m"
    model = timm.create_model(name, pretrained=True, num_classes=0, img_size=224).eval()
    features = []
    with torch.no_grad():
        for start in range(0, len(table), 16):
            files = table["image"][start : start + 16]
            pictures = [
                Image.open(path.parent / f).convert("RGB").resize((224, 224)) for f in files
            ]
            batch = (np.stack(pictures) / np.float32(255) - MEAN) / DEVIATION
            features.append(model(torch.from_numpy(batch).permute(0, 3, 1, 2)).numpy())
    if label:
        LogisticRegression(max_iter=1000).fit(np.concatenate(features), table[label])


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
