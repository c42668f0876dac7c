"""Results that are dictionaries, and whose keys a type checker also knows as attributes."""

import inspect
from typing import TYPE_CHECKING, Any, Self, dataclass_transform


@dataclass_transform(kw_only_default=True)
class Record(dict[str, Any]):
    """A subclass declares its keys as annotations.

    >>> class Count(Record):
    ...     cases: int
    >>> count = Count(cases=3)
    >>> count.cases, count["cases"], count == {"cases": 3}
    (3, 3, True)
    """

    @classmethod
    def names(cls) -> tuple[str, ...]:
        """The declared keys, those of its bases first."""
        declared = map(inspect.get_annotations, reversed(cls.__mro__))
        return tuple(dict.fromkeys(name for names in declared for name in names))

    def plus(self, **more: Any) -> Self:
        """A copy with more keys."""
        return type(self)(**self | more)

    if not TYPE_CHECKING:  # A type checker would accept every name.

        def __getattr__(self, name: str) -> Any:
            if name in self:
                return self[name]
            raise AttributeError(f"{type(self).__name__} has no {name!r}")
