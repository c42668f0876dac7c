"""Public functions whose keyword arguments are the fields of an options class.

Type checkers see the options through a `ParamSpec` that is bound to the class's constructor.
`help` and `inspect.signature` see them through `documented`.
"""

import textwrap
from collections.abc import Callable
from functools import wraps
from inspect import Parameter, cleandoc, formatannotation, signature
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar

from hilum.machine import without_spinning
from hilum.options import CONFIG_HELP, Options, PathLike
from hilum.outputs import running

P = ParamSpec("P")
Owner = TypeVar("Owner")
First = TypeVar("First")
Result = TypeVar("Result")


class Command(Generic[P]):
    """Declares `train = _TrainCommand(TrainOptions).function`, which is a plain function.

    A subclass defines the static method `function`, ending in `*_: P.args, **options: P.kwargs`.
    A decorator would not do: `Concatenate` cannot keep parameters' names and defaults.
    """

    def __init__(self, kind: Callable[P, Options]) -> None:
        function = vars(type(self))["function"].__func__
        name = type(self).__name__.strip("_").removesuffix("Command").lower()
        function.__name__ = function.__qualname__ = name
        vars(self)["function"] = documented(without_spinning()(function), kind)


def method_with(
    kind: Callable[P, Options],
) -> Callable[
    [Callable[Concatenate[Owner, First, ...], Result]],
    Callable[Concatenate[Owner, First, P], Result],
]:
    """For a method that takes one argument and then the options."""
    return lambda method: documented(method, kind)


def documented(function: Callable[..., Result], kind: Any) -> Callable[..., Result]:
    """`function`, with each option in its signature and in its docstring."""
    declared = signature(function)
    own = [
        p for p in declared.parameters.values() if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
    ]
    fields = {
        name: (f.annotation, f.default, f.description) for name, f in kind.model_fields.items()
    }
    fields["config"] = PathLike | None, None, CONFIG_HELP
    added, lines = [], ["Other Parameters", "----------------"]
    for name, (annotation, default, description) in fields.items():
        if name not in declared.parameters:
            added.append(
                Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=annotation)
            )
            lines.append(f"{name} : {formatannotation(annotation)}")
            lines.append(textwrap.indent(textwrap.fill(description or "", 92), "    "))

    @wraps(function)
    def call(*arguments: Any, **options: Any) -> Result:
        if len(arguments) > len(own):
            raise TypeError(f"{function.__name__}() takes its options by keyword")
        with running(function.__name__):
            return function(*arguments, **options)

    vars(call)["__signature__"] = declared.replace(parameters=own + added)
    before, heading, after = cleandoc(function.__doc__ or "").partition("\n\nReturns\n")
    call.__doc__ = before + "\n\n" + "\n".join(lines) + heading + after
    return call
