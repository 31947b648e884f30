"""What a name in pasted code can stand for, besides Python's own numbers, texts, lists, tuples and dicts."""

import ast
from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray

from tfdata_playground import words
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.limits import MAX_EXPRESSION_DEPTH, MAX_EXPRESSION_LENGTH, MAX_VALUES_LENGTH
from tfdata_playground.stages.base import Card

Scope = ChainMap[str, Any]
Scalars = bool | int | float | str | None
MOST_VALUES = MAX_VALUES_LENGTH // 5
"""In one list or array. More would not fit a card."""
MOST_ORIGIN = 300


class Unreadable(PlaygroundError):
    """Why code cannot be a chain."""

    def __init__(self, message: str, needs_python: bool = True, line: int = 0) -> None:
        super().__init__(message)
        self.needs_python = needs_python
        """Nothing need be wrong with it, and as a script it may well run."""
        self.line = line


class TooMuch(Unreadable):
    """A limit. Unlike other reasons, no stand-in gets round it."""


@dataclass(frozen=True)
class Library:
    """Something that is imported, by its usual dotted name."""

    name: str


@dataclass(frozen=True)
class Unread:
    """Code that holds all that it needs, but is not among what is read exactly."""

    line: int
    text: str


@dataclass(frozen=True, eq=False)
class Unknown:
    """A name that the code does not define, or the result of something that would have to be run."""

    name: str
    origin: str = ""
    """The code that it came from. Empty for a name that is not defined."""
    unread: Unread | None = None
    """Without it, the value comes from outside the code, and a stand-in may take its place."""
    aliases: tuple[Any, ...] = ()
    """The values that it may be, or hold."""

    @property
    def hint(self) -> str:
        return f"{self.name} {self.origin}"[:MOST_ORIGIN]


class Large(Unknown):
    """An array with more values than a card can hold. It gets a stand-in."""


class Once(list[Any]):
    """What an iterator or a view gives. It is exact only where it is gone through at once."""

    again: Callable[[], list[Any]] | None = None
    """For a view of a dict: what it gives now."""


@dataclass(frozen=True)
class Guess:
    """A number that was worked out from a stand-in, such as its length."""

    value: int | float
    name: str


@dataclass(frozen=True, eq=False)
class Array:
    """A NumPy array or a constant tensor."""

    values: NDArray[Any]
    random: str = ""
    """The call that makes it, if its values are drawn here in place of that call's."""


@dataclass(frozen=True)
class Data:
    """A Dataset, by the number of the stage that gives it."""

    stage: int


@dataclass(frozen=True, eq=False)
class Closure:
    """A `def` or a `lambda`."""

    tree: ast.FunctionDef | ast.Lambda
    defaults: Mapping[str, Any]
    scope: Scope

    @property
    def name(self) -> str:
        return getattr(self.tree, "name", "This lambda")


@dataclass(frozen=True, eq=False)
class Partial:
    function: Any
    args: Sequence[Any]
    kwargs: Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class Made:
    """An object of a library, such as a Keras layer or a feature's description, with its arguments."""

    name: str
    args: Sequence[Any] = ()
    kwargs: dict[str, Any] = field(default_factory=dict)


@dataclass(eq=False)
class Term:
    """A tensor inside a function that tf.data calls. Without a form or a card it is a part of the element."""

    form: str = ""
    """An expression as a card takes it, with {0} and so on for the operands."""
    operands: tuple["Term", ...] = ()
    card: Card | None = None
    """The stage that makes it from its one operand. With a form too, the stage is for images only."""
    stand_in: str = ""
    role: str = ""
    """Of a part of the element."""
    length: int = field(init=False)
    depth: int = field(init=False)
    """These two bound the text that it makes, which can double with each statement."""

    def __post_init__(self) -> None:
        self.length = 1 + len(self.form) + sum(each.length for each in self.operands if self.form)
        self.depth = 1 + max((each.depth for each in self.operands), default=0)
        if self.length > 2 * MAX_EXPRESSION_LENGTH or self.depth > MAX_EXPRESSION_DEPTH:
            raise TooMuch("The function is too long to be a card.")


def leaves(value: Any) -> Iterator[Any]:
    """Of nested lists, tuples and dicts. A list may hold itself, or another many times, so this counts."""
    waiting, seen = [(value, 0)], 0
    while waiting:
        item, depth = waiting.pop()
        seen += 1 + (len(item) // 5 if isinstance(item, str) else 0)
        if seen > 2 * MOST_VALUES or depth > MAX_EXPRESSION_DEPTH:
            raise TooMuch("These values are too many, or nested too deeply, for a card.")
        if isinstance(item, list | tuple | dict):
            inside = item.values() if isinstance(item, dict) else item
            waiting += [(each, depth + 1) for each in reversed(inside)]
        else:
            yield item


def require_read(value: Any) -> None:
    """For a value that is about to have a part in a Dataset."""
    if isinstance(value, Unknown) and value.unread:
        raise Unreadable(
            f"A Dataset depends on {value.unread.text}, which would have to be run.", line=value.unread.line
        )


def is_plain(value: Any) -> bool:
    return all(isinstance(leaf, Scalars) for leaf in leaves(value))


def called(value: Any) -> str:
    """For a message."""
    if isinstance(value, Library | Unknown | Guess | Closure | Made):
        return words.shorten(value.name, 60)
    if isinstance(value, Scalars):
        return words.shorten(repr(value), 60)
    return {Array: "an array", Data: "a Dataset", Term: "a tensor"}.get(
        type(value), f"a {type(value).__name__}"
    )


@dataclass(frozen=True)
class Call:
    name: str
    args: Sequence[Any]
    kwargs: Mapping[str, Any]
    text: str = ""
    """As it is written."""

    def bound(self, *required: str, **optional: Any) -> dict[str, Any]:
        """Its arguments by name, for a function with these parameters. A `name` changes nothing, and is dropped."""
        names = [*required, *optional]
        if len(self.args) > len(names):
            raise Unreadable(f"{self.name} is read with at most {words.count(len(names), 'argument')}.")
        given = dict(zip(names, self.args, strict=False)) | dict(self.kwargs)
        if extra := [name for name in given if name not in names and name != "name"]:
            raise Unreadable(
                f"{self.name} is read with {words.listing(names or ['no argument'])}, not {extra[0]}."
            )
        if missing := [name for name in required if name not in given]:
            raise Unreadable(f"{self.name} needs {missing[0]}.", needs_python=False)
        return {name: given.get(name, optional.get(name)) for name in names}
