"""What may become of a record."""

from enum import IntEnum

STATUS_GROUPS = ("used", "too late", "too early", "unmatched", "unreadable", "left out")


class Status(IntEnum):
    """A record with several values has whichever of their statuses is listed first."""

    group: str
    reason: str

    def __new__(cls, group: str, reason: str) -> "Status":
        status = int.__new__(cls, len(cls.__members__))
        status._value_, status.group, status.reason = len(cls.__members__), group, reason
        return status

    USED = "used", ""
    NO_NUMBER = "unreadable", "no number"
    DOUBTFUL = "unreadable", "a decimal mark or a thousands separator: give --decimal"
    CONFLICT = "unreadable", "differs from another undated value of the patient"
    MISSING_CODE = "unreadable", "a code for missing, or an impossible value"
    NOT_IN_RECIPE = "left out", "a test or unit that the recipe lacks"
    SUPERSEDED = "left out", "replaced by a later version"
    RETRACTED = "left out", "withdrawn by another record"
    OTHER_IMAGE = "left out", "another image was chosen"
    IDENTIFYING = "left out", "it could identify the patient"
    OWN_REPORT = "too late", "dated at the image's own time, with no time of issue: see --keep"
    TOO_LATE = "too late", ""
    BEYOND_HORIZON = "too late", "an outcome beyond the horizon"
    TOO_EARLY = "too early", ""
    OUTCOME_FIRST = "too early", "an outcome before the index time"
    CASE_LEFT_OUT = "left out", "its case's outcome came before the index time"
    NO_ID = "unmatched", "no patient id"
    NEAR_MISS = "unmatched", "the id would match but for leading zeros or case"
    AMBIGUOUS_ID = "unmatched", "several issuers use this id"
    NO_CASE = "unmatched", "no case has this patient"
    NO_STUDY = "unmatched", "no case has this study"
    NO_INDEX = "unmatched", "its case has no index time"
    NO_TIME = "unreadable", "no time that can be read"
    UNKNOWN_STATUS = "unreadable", "a status that is not known: see --keep"
    NO_FILE = "unmatched", "its image was not found"
    DAMAGED = "unreadable", "damaged, or in another format"
    OTHER_PART = "left out", "another part of the body"
    UNCONFIRMED = "left out", "a diagnosis that is not confirmed"
    NOT_CHOSEN = "left out", "not chosen by the rule"
    NOT_WANTED = "left out", "not an input"
    WITHDRAWN = "left out", "cancelled, refuted or entered in error"
    COPY = "left out", "a copy"
    NOT_FETCHED = "left out", "an attachment that is elsewhere, or is not text"
    EMPTY = "unreadable", "no value"
