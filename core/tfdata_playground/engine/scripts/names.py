"""What a script calls its Datasets."""

from collections.abc import Iterator, Sequence
from types import FunctionType
from typing import Any

from tfdata_playground.engine.internals.iterators import dataset_behind
from tfdata_playground.engine.source.frames import is_users
from tfdata_playground.engine.source.origins import Dataset
from tfdata_playground.splits import is_for_evaluation, is_for_training

Scopes = Sequence[dict[str, Any]]
LONGEST_COLLECTION = 20


def name_of(dataset: Dataset, scopes: Scopes) -> str:
    """The most telling of its names. Empty if it has none."""
    names = [name for name, value in _variables(scopes) if dataset_behind(value) is dataset]
    telling = [name for name in names if is_for_training(name) or is_for_evaluation(name)]
    return next(iter(telling or names), "")


def _variables(scopes: Scopes) -> Iterator[tuple[str, Any]]:
    """Plain names first, then what the user's objects and small dicts hold."""
    plain = [item for scope in scopes for item in list(scope.items())]
    yield from plain
    for name, value in plain:
        if type(value) is dict and len(value) <= LONGEST_COLLECTION:
            yield from ((f"{name}[{key!r}]", item) for key, item in value.items())
        elif _is_users_object(value):
            yield from ((f"{name}.{attribute}", item) for attribute, item in vars(value).items())


def _is_users_object(value: Any) -> bool:
    codes = (
        getattr(member, "__code__", None)
        for member in vars(type(value)).values()
        if isinstance(member, FunctionType)
    )
    return any(code and is_users(code.co_filename) for code in codes) and hasattr(value, "__dict__")
