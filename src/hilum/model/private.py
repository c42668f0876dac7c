"""What `model.private/` knows of the training patients, so that `evaluate` can leave them out."""

import hashlib
from typing import Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from hilum.checks.duplicates import matches
from hilum.checks.fingerprint import LENGTH
from hilum.checks.survey import ImageSummaries
from hilum.checks.texture import SIDE
from hilum.cohort.cases import Cohort
from hilum.cohort.ids import shared_ids
from hilum.features.image_store import ImageStore
from hilum.features.spill import disk_backed_take
from hilum.parts import Array, Part
from hilum.privacy import count_patients

SPARE_BITS = 6
"""How much rarer than chance, among all pairs of patients, a record must be to name one."""


class TrainingPatients(Part):
    ids: list[str]
    other_ids: dict[str, list[str]] = Field(default_factory=dict)
    """By column, where none is known to be the patient's but nearly every row has its own."""
    records: Array
    """Hashes of the records that could belong to no other patient."""
    fingerprints: dict[str, Array]
    miniatures: dict[str, Array] = Field(default_factory=dict)
    """Of the same pictures, to find mirrored, turned and cropped copies. Older folders: none."""
    mean_fingerprints: list[Array] = Field(default_factory=list)
    """Of each column's clips and volumes, to find trimmed copies. Older folders: none."""

    @model_validator(mode="after")
    def _can_be_compared(self) -> Self:
        if self.records.ndim != 1 or self.records.dtype != np.int64:
            raise ValueError("its records are not a list of hashes")
        for each in *self.fingerprints.values(), *self.mean_fingerprints:
            if each.shape[1:] != (LENGTH,) or each.dtype.kind != "f" or np.isnan(each).any():
                raise ValueError("its fingerprints are of another kind")
        for name, each in self.miniatures.items():
            if each.shape != (len(self.fingerprints.get(name, ())), SIDE, SIDE):
                raise ValueError("its miniatures do not go with its fingerprints")
        return self

    @classmethod
    def of(
        cls, cohort: Cohort, image_store: ImageStore, surveys: dict[str, ImageSummaries]
    ) -> Self:
        plain, with_id = _record_hashes(cohort, image_store)
        holders = pd.Series(cohort.groups).groupby(plain).transform("nunique").to_numpy()
        # Many patients are men of 50, so a short record identifies one only together with his id.
        needed = 2 * np.log2(count_patients(cohort.groups)) + SPARE_BITS
        identifying = (holders == 1) & (_surprisal(cohort) >= needed)
        return cls(
            ids=sorted(set(cohort.patients) - {""}),
            other_ids={
                name: sorted(different)
                for name, cells in cohort.other_ids.items()
                if len(different := set(cells) - {""}) >= 0.9 * len(cells)
            },
            records=np.union1d(plain[identifying], with_id[cohort.patients != ""]),
            fingerprints={
                name: disk_backed_take(one.fingerprints, one.present)
                for name, one in surveys.items()
            },
            miniatures={
                name: disk_backed_take(one.miniatures, one.present) for name, one in surveys.items()
            },
            mean_fingerprints=[
                disk_backed_take(one.mean_fingerprints, several)
                for one in surveys.values()
                if (several := one.source_frames > 1).any()
            ],
        )

    def share_a_picture(self, cases: int, surveys: dict[str, ImageSummaries]) -> np.ndarray:
        shared = np.zeros(cases, bool)
        for survey in surveys.values():
            present = np.flatnonzero(survey.present)
            for name, trained in self.fingerprints.items():
                miniatures = survey.miniatures[present], self.miniatures.get(name)
                pairs = matches(survey.fingerprints[present], trained, *miniatures)
                shared[present[pairs[:, 0]]] = True
            for trained in self.mean_fingerprints:
                shared[matches(survey.mean_fingerprints, trained)[:, 0]] = True
        return shared

    def share_a_record(self, cohort: Cohort, image_store: ImageStore) -> np.ndarray:
        plain, with_id = np.isin(_record_hashes(cohort, image_store), self.records)
        return plain | with_id

    def share_an_id(self, cohort: Cohort) -> tuple[np.ndarray, np.ndarray]:
        """The cases with a training patient's id, and those of them that chance cannot explain."""
        shared, proven = shared_ids(cohort.patients.tolist(), self.ids)
        sure = shared & proven
        for name, cells in cohort.other_ids.items():
            if len(earlier := self.other_ids.get(name, ())):
                matched, proven = shared_ids(cells.tolist(), earlier)
                sure |= matched & proven
        return shared | sure, sure


def _record(cohort: Cohort) -> dict[str, np.ndarray]:
    return dict(sorted({**cohort.texts, **cohort.numbers, **cohort.categories}.items()))


def _record_hashes(cohort: Cohort, image_store: ImageStore) -> np.ndarray:
    """[2, cases]: of the notes and fields; and of those with the id and the image files."""
    frame = pd.DataFrame(_record(cohort), index=range(len(cohort)))
    plain = [repr(row) for row in frame.to_numpy(object).tolist()]
    files = [[image_store.digest(source) for source in cells] for cells in cohort.images.values()]
    with_id = [repr(parts) for parts in zip(plain, cohort.patients, *files, strict=True)]
    digests = (hashlib.blake2b(text.encode(), digest_size=8).digest() for text in plain + with_id)
    return np.frombuffer(b"".join(digests), np.int64).reshape(2, -1)


def _surprisal(cohort: Cohort) -> np.ndarray:
    """Bits of identifying information in each record. A note counts double."""
    bits = np.zeros(len(cohort))
    filled = cohort.filled()
    for name, cells in _record(cohort).items():
        codes = pd.factorize(cells, use_na_sentinel=False)[0]
        rarity = np.log2(len(cohort) / np.bincount(codes)[codes])
        bits += filled[name] * rarity * (2 if name in cohort.texts else 1)
    return bits
