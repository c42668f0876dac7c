"""One model before and after it was moved to a target."""

from dataclasses import dataclass, replace
from typing import Self

from hilum.adaptation.adapt import UNSHIFTED, Adapted, AdaptOutcome, adapt_model, without_guarantees
from hilum.adaptation.target import Target
from hilum.methods.inputs import Inputs
from hilum.model.model import Model
from hilum.probability import softmax
from hilum.tasks.protocol import Prevalence


@dataclass(frozen=True)
class Transfer:
    before: Target
    """As the model that never saw the target has it."""
    adapted: Adapted
    prevalence: Prevalence | None
    aligned: bool | None = None
    """Whether a network that was aligned with the target is kept; None if there was none."""

    @classmethod
    def of(cls, model: Model, raw: Inputs, prevalence: Prevalence | None) -> Self:
        target = Target.of(model, raw)
        return cls(target, adapt_model(target, prevalence), prevalence)

    def with_aligned(self, model: Model, raw: Inputs) -> Self:
        """Alignment also splits a target of one class, so it passes the same checks as any move."""
        if self.adapted.outcome not in UNSHIFTED:
            adapted = adapt_model(Target.of(model, raw), self.prevalence)
            if adapted.outcome in (AdaptOutcome.GROUPS, AdaptOutcome.GIVEN_SHARES):
                return replace(self, adapted=adapted, aligned=True)
        return replace(self, aligned=False)

    def with_unguarded(self, model: Model, raw: Inputs) -> Self:
        shares = softmax(Target.of(model, raw).logits).mean(axis=0)
        adapted = Adapted(without_guarantees(model), AdaptOutcome.UNGUARDED, shares)
        return replace(self, adapted=adapted, aligned=True)
