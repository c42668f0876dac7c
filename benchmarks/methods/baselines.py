"""The baselines beside hofn and auto, on the same folds by patient.

Usage: python -m benchmarks baselines TABLE LABEL [--preset paper]
"""

import argparse

import hilum

BASELINES = ["logistic", "svm", "tree", "forest", "mlp", "wide-deep", "deepfm"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table")
    parser.add_argument("label")
    parser.add_argument("--preset", default="default")
    given = parser.parse_args()
    methods = ["auto", "hofn", *BASELINES]
    print(hilum.compare(given.table, given.label, methods=methods, preset=given.preset, fresh=True))


if __name__ == "__main__":
    main()
