"""Small simulated exports."""

import io
import textwrap

import numpy as np
import pandas as pd
from pydicom import Dataset, uid
from pydicom.dataset import FileMetaDataset

AXIAL, CORONAL = [1, 0, 0, 0, 1, 0], [1, 0, 0, 0, 0, -1]


def table(text):
    """A DataFrame of the cells as they are typed here."""
    rows = io.StringIO(textwrap.dedent(text).strip())
    return pd.read_csv(rows, dtype=str, keep_default_na=False)


def column(assembly, name):
    return [None if pd.isna(cell) or cell == "" else cell for cell in assembly.cases[name]]


def statuses(assembly, source=-1):
    return assembly.records["status"][_of(assembly, source)].tolist()


def _of(assembly, source):
    sizes = [counts["records"] for counts in assembly.summary["sources"]]
    return np.repeat(range(len(sizes)), sizes) == source % len(sizes)


def dicom(path, patient="P1", study=1, series=1, syntax=uid.ExplicitVRLittleEndian, **fields):
    image = Dataset()
    image.file_meta = FileMetaDataset()
    image.file_meta.TransferSyntaxUID = syntax
    usual = {
        "SOPClassUID": uid.DigitalXRayImageStorageForPresentation,
        "SOPInstanceUID": uid.generate_uid(),
        "StudyInstanceUID": f"1.2.{study}",
        "SeriesInstanceUID": f"1.2.{study}.{series}",
        "SeriesNumber": series,
        "PatientID": patient,
        "PatientName": "Secret^Name",
        "PatientAddress": "1 Secret Street",
        "AccessionNumber": "SECRET1",
        "Modality": "DX",
        "StudyDate": "20200310",
        "StudyTime": "120000",
        "Rows": 16,
        "Columns": 16,
        "SamplesPerPixel": 1,
        "PhotometricInterpretation": "MONOCHROME2",
        "BitsAllocated": 8,
        "BitsStored": 8,
        "HighBit": 7,
        "PixelRepresentation": 0,
        "PixelData": np.random.default_rng(study).bytes(256),
    }
    image.update({key: value for key, value in (usual | fields).items() if value is not None})
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save_as(path, enforce_file_format=True)


def ct_series(folder, series, slices, orientation=AXIAL, **fields):
    for number in range(slices):
        dicom(
            folder / f"{series}-{number}",
            series=series,
            Modality="CT",
            SOPClassUID=uid.CTImageStorage,
            InstanceNumber=number,
            ImageOrientationPatient=orientation,
            ImagePositionPatient=[0, 0, number],
            **fields,
        )
