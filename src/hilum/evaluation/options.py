"""The options that set a model beside another way to predict."""

from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from hilum.errors import HilumError
from hilum.options import Several, option
from hilum.tables.options import FileOptions

if TYPE_CHECKING:  # The command starts without pandas.
    from hilum.tasks.protocol import Task


class BenefitOptions(FileOptions):
    benefit_at: Several[Annotated[float, Field(gt=0, lt=1)]] = option(())
    """The risk thresholds for comparing net benefit; by default three around the prevalence."""

    def check_benefit(self, needed: str, *, given: bool, task: "Task") -> None:
        """An option that would have no effect is refused."""
        if self.benefit_at and not given:
            raise HilumError(f"--benefit-at has no effect without {needed}. Leave it out.")
        if self.benefit_at and task.kind == "regression":
            task.refuse("--benefit-at")


class AgainstOptions(BenefitOptions):
    against: Several[str] = option(())
    """An existing score, probability or reader to score beside the model. It is never an input."""
