"""A command's flags, made from the settings that declare them."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

from tfdata_playground.views.settings import Settings


def with_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Each parameter whose type is a kind of `Settings` becomes a flag for each of those that has one."""
    signature = inspect.signature(command)
    groups = {
        name: each.annotation
        for name, each in signature.parameters.items()
        if type(each.annotation) is type(Settings)
    }

    @functools.wraps(command)
    def run(**given: Any) -> None:
        for group, kind in groups.items():
            names = [name for name in kind.model_fields if f"{group}__{name}" in given]
            given[group] = kind.model_construct(**{name: given.pop(f"{group}__{name}") for name in names})
        command(**given)

    parameters = [each for name, each in signature.parameters.items() if name not in groups]
    for group, kind in groups.items():
        for name, offered in kind.offers():
            if offered.flag:
                field, (low, high) = kind.model_fields[name], kind.bounds(name)
                option = typer.Option(*offered.flag.split(), help=offered.help, min=low, max=high)
                annotation = Annotated[field.annotation, option]  # type: ignore[name-defined]
                parameters.append(
                    inspect.Parameter(
                        f"{group}__{name}",
                        inspect.Parameter.KEYWORD_ONLY,
                        default=field.default,
                        annotation=annotation,
                    )
                )
    run.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run
