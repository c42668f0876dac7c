"""How a task is put into words, so that no page needs to know its kind."""

from hilum.record import Record


class TaskWording(Record):
    claim: str
    """Completes "the model ... of 0.9", and so ends in its first compared metric."""
    outcome: str
    output: str
    """What the model gives for a case."""
    baseline: str
    """The name of the answer that knows nothing of the case."""
    evidence: str
    """The unit of an explanation's evidence."""
    value: str
    """What `Task.explained_value` is."""
