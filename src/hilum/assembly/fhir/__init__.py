"""FHIR R4 resources to records. Nothing that a URL names is ever fetched."""

from hilum.assembly.fhir.read import read_fhir

__all__ = ["read_fhir"]
