"""DICOM files and series folders."""
