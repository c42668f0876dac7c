"""The tables of an OMOP Common Data Model, version 5, to records."""

from hilum.assembly.omop.read import VISIT, read_omop

__all__ = ["VISIT", "read_omop"]
