"""A stage's call in a script's text: taking it out, and writing another beside it."""

import ast
import itertools
from dataclasses import dataclass

from tfdata_playground.changes import Place
from tfdata_playground.engine.source.discarding import assigned_name
from tfdata_playground.engine.source.source_text import SourceText, Splice


@dataclass(frozen=True)
class Method:
    """A stage's call, such as `ds.shuffle(8)`."""

    file: str
    source: SourceText
    call: ast.Call
    receiver: ast.expr

    @property
    def dot(self) -> int:
        if not isinstance(self.call.func, ast.Attribute):  # a Keras utility that was imported by name
            return self.source.start(self.call)
        return self.source.text.rindex(".", 0, self.source.end(self.call.func))

    @property
    def end(self) -> int:
        return self.source.end(self.call)

    @property
    def statement(self) -> ast.stmt:
        return self.source.statement(self.call)

    @property
    def variable(self) -> str | None:
        """`ds`, if the whole statement is `ds = ds.method()` on lines of its own."""
        name = assigned_name(self.statement)
        whole = self.source.parent(self.call) is self.statement and getattr(self.receiver, "id", "") == name
        return name if whole and self.indent(self.source.start(self.statement)) is not None else None

    def indent(self, offset: int) -> str | None:
        before = self.source.before(offset)
        return None if before.strip() else before


@dataclass(frozen=True)
class Lines:
    """A call that stands on lines of its own, with the comments above and beside it."""

    top: int
    start: int
    end: int
    """Where the comments above begin, where its first line does, and where the line after it does."""
    indent: str
    above: list[str]
    beside: str

    @classmethod
    def of(cls, method: Method) -> "Lines | None":
        source = method.source
        first = source.start(method.statement) if method.variable else method.dot
        indent, beside = method.indent(first), source.text[method.end :].partition("\n")[0]
        if indent is None or beside.strip()[:1] not in ("", "#"):
            return None
        start = first - len(indent)
        earlier = source.text[:start].split("\n")[:-1]
        if earlier and earlier[-1].endswith("\\"):
            return None
        comments = list(itertools.takewhile(lambda line: line.startswith(f"{indent}#"), reversed(earlier)))
        top = start - sum(len(line) + 1 for line in comments)
        above = [line.strip() for line in reversed(comments)]
        return cls(top, start, method.end + len(beside) + 1, indent, above, beside.rstrip())


def removal(method: Method, with_comments: bool) -> Splice:
    """Comments that do not move with the call stay where they are."""
    source, lines = method.source, Lines.of(method)
    if lines and not (method.variable and len(source.block(method.statement)) == 1):
        if with_comments:
            return lines.top, lines.end, ""
        return lines.start, lines.end, lines.beside and f"{lines.indent}{lines.beside.strip()}\n"
    indent = method.indent(method.dot)
    own_line = indent is not None and "#" not in source.before(method.dot - len(indent) - 1)
    return method.dot - (len(indent or "") + 1 if own_line else 0), method.end, ""


def insertion(call: str, moved: Lines | None, anchor: Method, place: Place) -> tuple[int, str]:
    """An offset and the text for it. `moved` has the call's comments."""
    if lines := Lines.of(anchor):
        code = f"{anchor.variable} = {anchor.variable}{call}" if anchor.variable else call
        written = [*moved.above, code + moved.beside] if moved else [code]
        return lines.top if place.before else lines.end, "".join(
            f"{lines.indent}{line}\n" for line in written
        )
    indent = anchor.indent(anchor.dot)
    gap = "" if indent is None else f"\n{indent}"
    return (anchor.dot, call + gap) if place.before else (anchor.end, gap + call)
