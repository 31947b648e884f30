"""Reading Python as a chain. The text is parsed and followed as data, and none of it is run."""

import ast
import re
import textwrap
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tfdata_playground import words
from tfdata_playground.access import ANYWHERE, Access
from tfdata_playground.chain_code import comments, outputs
from tfdata_playground.chain_code.graph import Draft, Graph
from tfdata_playground.chain_code.statements import Interpreter
from tfdata_playground.chain_code.uses import uses_in
from tfdata_playground.chain_code.values import Closure, Data, TooMuch, Unreadable
from tfdata_playground.codegen.layout import Flow
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.limits import MAX_DOCUMENT_BYTES
from tfdata_playground.pipeline.document import Node, Pipeline

NOT_PYTHON = re.compile(r"\s*(```|(\w+ *= *)?!\w|%%?[a-z]+\b(?!\s*[)=]))")
"""A Markdown fence, or a notebook's shell command or magic."""
TIMED = re.compile(r"^(\s*)%time +(?=\w)")
"""The statement after this magic does run."""
PROMPT = re.compile(r"\s*(>>>|\.\.\.)( |$)")
BUILDS = re.compile(r"Dataset\b|_dataset\w*\(|\.(batch|prefetch)\(")
LONGEST_QUOTE = 80


@dataclass(frozen=True)
class Remark:
    line: int
    text: str


@dataclass(frozen=True)
class Reading:
    pipeline: Pipeline
    lines: dict[str, int]
    """By node."""
    passed_over: list[Remark]
    """The statements that have no part in any Dataset, each with its start."""
    remarks: list[Remark]
    """What was read in another way than it is written. Stand-ins are on their nodes."""

    def account(self) -> list[Remark]:
        """Everything in which the chain is not the code, by line."""
        stand_ins = [
            Remark(self.lines[node.id], f"Stand-in, {node.kind}: {node.stand_in}")
            for node in self.pipeline.walk()
            if node.stand_in
        ]
        passed = [Remark(each.line, f"Passed over: {each.text}") for each in self.passed_over]
        return sorted([*stand_ins, *self.remarks, *passed], key=lambda each: each.line)


def read(
    text: str, access: Access = ANYWHERE, current: Pipeline | None = None, folder: Path | None = None
) -> Reading:
    """Relative paths start at `folder`. `Unreadable` has the line, where one is to blame."""
    if len(text) > MAX_DOCUMENT_BYTES:
        raise TooMuch(f"The code is larger than the limit of {words.size(MAX_DOCUMENT_BYTES)}.")
    try:
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            return _Reader(text, access, folder).reading(current)
    except (RecursionError, MemoryError):
        raise TooMuch("The code is nested too deeply to follow.") from None


def is_read_as(expression: str, inputs: Sequence[str], node: Node, flow: Flow, access: Access) -> bool:
    """Whether it gives just this card, from a Dataset in the variable of `inputs` that has this flow."""
    reader = _Reader(expression, access, None)
    graph = reader.graph
    for name in inputs:
        graph.drafts.append(Draft("range", {}, (), 0, flow, flow=flow))
        reader.evaluator.names[name] = Data(0)
    try:
        with np.errstate(all="ignore"):
            data = reader.evaluator.value(ast.parse(expression, mode="eval").body, reader.evaluator.names)
    except (Unreadable, RecursionError):
        return False

    def alike(draft: Draft, node: Node) -> bool:
        inside = len(draft.body) == len(node.body) and all(
            map(alike, map(graph.__getitem__, draft.body), node.body)
        )
        return inside and not draft.stand_in and outputs.same_settings(draft, node)

    return (
        isinstance(data, Data) and graph[data].inputs == (Data(0),) * len(inputs) and alike(graph[data], node)
    )


def as_python(text: str) -> str:
    """What is copied from a web page, a notebook or an interactive prompt, with its lines where they were."""
    lines = re.split(r"\r\n|\r|\n", text.removeprefix("\ufeff").replace("\xa0", " "))
    if any(line.lstrip().startswith(">>> ") for line in lines):
        lines = [line[prompt.end() :] if (prompt := PROMPT.match(line)) else "" for line in lines]
    lines = [TIMED.sub(r"\1", line) for line in lines]
    return textwrap.dedent("\n".join("" if NOT_PYTHON.match(line) else line for line in lines))


class _Reader:
    def __init__(self, text: str, access: Access, folder: Path | None) -> None:
        source = as_python(text)
        self.lines = source.split("\n")
        try:
            self.tree = ast.parse(source)
        except (SyntaxError, ValueError) as error:
            cause = getattr(error, "msg", error)
            raise Unreadable(
                f"This is not valid Python: {cause}.", False, getattr(error, "lineno", 0) or 0
            ) from None
        self.graph = Graph(
            access,
            uses_in(self.tree),
            lambda function, call: self.evaluator.invoke(function, call),
            lambda function, call: self.evaluator.invoke_later(function, call),
            folder,
        )
        self.evaluator = Interpreter(self.graph, self.text_of)
        self.encoded = [line.encode(errors="replace") for line in self.lines]
        self.needed: set[ast.stmt] = set()
        self.needs: dict[ast.stmt, set[ast.stmt]] = {}
        self.bound_by: dict[str, set[ast.stmt]] = {}

    def text_of(self, node: ast.AST) -> str:
        """Its first line."""
        first, last = getattr(node, "lineno", 1), getattr(node, "end_lineno", 1)
        start, end = (
            getattr(node, "col_offset", 0),
            getattr(node, "end_col_offset", None) if first == last else None,
        )
        piece = self.encoded[first - 1][start : min(end or 2**31, start + 4 * LONGEST_QUOTE)]
        text = piece.decode(errors="ignore")
        if first != last and isinstance(node, ast.expr):
            text = " ".join(
                [text, *(line[:LONGEST_QUOTE].strip() for line in self.lines[first : min(last, first + 2)])]
            )
        return words.shorten(text.strip(), LONGEST_QUOTE)

    def reading(self, current: Pipeline | None) -> Reading:
        start = 0
        for statement in self.tree.body:
            first = min(each.lineno for each in [statement, *getattr(statement, "decorator_list", [])])
            self._switched_off(start, first - 1)
            self._follow(statement)
            start = statement.end_lineno or start
        self._switched_off(start, len(self.lines))
        if not self.graph.drafts:
            self._call_builders()
        ends = outputs.outputs(self.graph)
        if not ends:
            raise Unreadable("No tf.data Dataset was found in this code.")
        try:
            pipeline, lines = outputs.document(self.graph, ends, current)
        except PlaygroundError as error:
            raise TooMuch(str(error)) from None
        remarks = [Remark(line, text) for line, text in self.graph.remarks]
        return Reading(pipeline, lines, self._passed_over(), remarks)

    def _follow(self, statement: ast.stmt, line: str | None = None) -> None:
        graph, evaluator = self.graph, self.evaluator
        before, names = (
            (len(graph.drafts), len(graph.shown), len(graph.keyed), graph.global_seed),
            dict(evaluator.names.maps[0]),
        )
        evaluator.used.clear()
        graph.line = statement.lineno
        try:
            comment = self._card_comment(statement, line)
            if comment is not None and isinstance(statement, ast.Assign):
                data = comments.card(
                    graph, comment, statement.value, lambda node: evaluator.value(node, evaluator.names)
                )
                evaluator.assign(statement.targets[0], data, evaluator.names)
            else:
                evaluator.block([statement], evaluator.names)
        except Unreadable as reason:
            reason.line = reason.line or statement.lineno
            raise
        used = set(evaluator.used)
        self.needs[statement] = {each for name in used for each in self.bound_by.get(name, ())}
        for name, value in evaluator.names.maps[0].items():
            if name not in names or names[name] is not value:
                self.bound_by[name] = {statement}
        if not isinstance(statement, ast.FunctionDef) and (changed := _changed_object(statement)):
            self.bound_by.setdefault(changed, set()).add(statement)
        if before != (len(graph.drafts), len(graph.shown), len(graph.keyed), graph.global_seed):
            self.needed.add(statement)

    def _card_comment(self, statement: ast.stmt, line: str | None) -> str | None:
        whole = (
            self.encoded[(statement.end_lineno or 1) - 1] if line is None else line.encode(errors="replace")
        )
        rest = whole[statement.end_col_offset :].lstrip()
        return rest[len(comments.MARK) :].decode() if rest.startswith(comments.MARK.encode()) else None

    def _switched_off(self, start: int, end: int) -> None:
        """A stage that is commented out is a card that is switched off. Other comments stay comments."""
        graph = self.graph
        for number in range(start, end):
            found = (
                comments.SWITCHED_OFF.fullmatch(self.lines[number]) if self.lines[number][:1] == "#" else None
            )
            if not found or not isinstance(before := self.evaluator.names.get(found[2]), Data):
                continue
            drafts, graph.switched_off = len(graph.drafts), True
            try:
                statement, *_ = ast.parse(found[1]).body
                self.encoded[number] = found[1].encode(errors="replace")
                self._follow(ast.increment_lineno(statement, number), found[1])
                if not isinstance(self.evaluator.names[found[2]], Data):
                    raise ValueError
            except (SyntaxError, ValueError, Unreadable) as error:
                if (comments.MARK in found[1] and isinstance(error, Unreadable)) or isinstance(
                    error, TooMuch
                ):
                    raise
                graph.forget(drafts)
                self.evaluator.names[found[2]] = before
            finally:
                graph.switched_off = False

    def _call_builders(self) -> None:
        """Code that only defines a function is read as a call of it, with its default arguments."""
        for tree in (each for each in self.tree.body[::-1] if isinstance(each, ast.FunctionDef)):
            function = self.evaluator.names.get(tree.name)
            body = "\n".join(self.lines[tree.lineno : tree.end_lineno])
            if not isinstance(function, Closure) or not BUILDS.search(body) or tree in self._all_needed():
                continue
            signature = function.tree.args
            missing = [
                arg.arg
                for arg in (*signature.args, *signature.kwonlyargs)
                if arg.arg not in function.defaults
            ]
            keywords = [ast.keyword(name, ast.Name(name, ast.Load())) for name in missing]
            called = ast.Assign(
                [ast.Name(tree.name + " ", ast.Store())],
                ast.Call(ast.Name(tree.name, ast.Load()), [], keywords),
            )
            self._follow(ast.fix_missing_locations(ast.copy_location(called, tree)))
            self.graph.line = tree.lineno
            self.graph.remark(f"{tree.name} is never called, so it is read with its default arguments.")

    def _all_needed(self) -> set[ast.stmt]:
        found, waiting = set(), list(self.needed)
        while waiting:
            if (statement := waiting.pop()) not in found:
                found.add(statement)
                waiting += self.needs[statement]
        return found

    def _passed_over(self) -> list[Remark]:
        needed = self._all_needed()
        idle = [each for each in self.tree.body if each not in needed and not _is_harmless(each)]
        spans = [(each.lineno, each.end_lineno or each.lineno) for each in idle]
        within = [
            each for each in self.evaluator.passed_over if not any(a <= each.lineno <= b for a, b in spans)
        ]
        texts = {each.lineno: self.text_of(each) for each in (*within, *idle)}
        return [Remark(line, texts[line]) for line in sorted(texts)]


def _changed_object(statement: ast.stmt) -> str:
    """The name whose value it changes in place, as in `options.deterministic = False` or `layer.adapt(texts)`."""
    match statement:
        case ast.Assign([ast.Attribute() | ast.Subscript() as target]) | ast.Expr(
            ast.Call(ast.Attribute() as target)
        ):
            node: ast.expr = target
            while isinstance(node, ast.Attribute | ast.Subscript):
                node = node.value
            return getattr(node, "id", "")
    return ""


def _is_harmless(statement: ast.stmt) -> bool:
    """An import, a docstring or a `print`: nobody expects a card for it."""
    match statement:
        case (
            ast.Import() | ast.ImportFrom() | ast.Expr(ast.Constant()) | ast.Expr(ast.Call(ast.Name("print")))
        ):
            return True
    return False
