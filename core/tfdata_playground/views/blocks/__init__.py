"""The parts that every view is made of. A page, a notebook, an HTML file and a terminal all draw the same ones."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

from markupsafe import Markup

Tone = Literal["plain", "concern", "error"]


class Block:
    pass


@dataclass(frozen=True)
class Headline(Block):
    """The one sentence that says what happened."""

    text: str
    tone: Tone = "plain"

    @classmethod
    def of(cls, verdict: tuple[str, bool]) -> Self:
        """From a sentence, and whether it is one for concern."""
        return cls(verdict[0], "concern" if verdict[1] else "plain")


class Cause(Headline):
    """The second sentence of a verdict, below its picture."""


@dataclass(frozen=True)
class HtmlLine(Block):
    """One line of HTML, such as the heading of a side."""

    html: Markup


class Note(Block):
    """Small print. Empty sentences are left out."""

    def __init__(self, *sentences: str) -> None:
        self.sentences = [sentence for sentence in sentences if sentence]


class Method(Note):
    """How a result was made. A page shows the first sentence, and the others in a fold."""


@dataclass(frozen=True)
class Heading(Block):
    text: str


@dataclass(frozen=True)
class Figures(Block):
    values: Mapping[str, str]
    """By what each one is."""


@dataclass(frozen=True)
class Table(Block):
    """A column with nothing in it is left out."""

    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    marked: str = ""
    """The first cell of a row that is to stand out."""

    @property
    def used(self) -> list[int]:
        return [column for column in range(len(self.headings)) if any(row[column] for row in self.rows)]


@dataclass(frozen=True)
class Code(Block):
    """It is shown exactly as it is."""

    text: str
    language: str = "python"


@dataclass(frozen=True)
class Picture(Block):
    name: str
    """It tells the picture from the view's others, so that a page keeps its state from one result to the next."""
    html: Markup
    in_words: Sequence[Block] = ()
    """What a terminal shows in its place."""


@dataclass(frozen=True)
class Chart(Block):
    """Plotly's traces and layout. Every `str` in them is text, and a `Markup` may have tags."""

    traces: list[dict[str, Any]]
    layout: dict[str, Any]
    caption: str = ""


@dataclass(frozen=True)
class Downloads(Block):
    files: Sequence[tuple[str, str, Callable[[], bytes]]]
    """Each has a label, a file name, and a function that makes its content."""


@dataclass(frozen=True)
class Controls(Block):
    """The place for some of a page's controls. Nothing else draws it."""

    name: str = ""


@dataclass(frozen=True)
class Box(Block):
    """Blocks that belong together, in a frame."""

    blocks: Sequence[Block]


@dataclass(frozen=True)
class Columns(Block):
    """The left one is the wider."""

    left: Sequence[Block]
    right: Sequence[Block]


@dataclass(frozen=True)
class Fold(Block):
    """Details, a click away. A terminal leaves them out."""

    title: str
    blocks: Sequence[Block]
