"""From a function that tf.data calls to the cards that do what it does."""

import ast
from collections.abc import Iterator, Mapping
from typing import Any

from tfdata_playground.chain_code import images, stand_ins, terms
from tfdata_playground.chain_code.graph import Graph
from tfdata_playground.chain_code.values import (
    Call,
    Closure,
    Data,
    Library,
    Made,
    Partial,
    Term,
    TooMuch,
    Unknown,
    Unreadable,
    called,
    leaves,
)
from tfdata_playground.codegen.layout import LABEL, Flow, Layout, Part, Path, argument_names, parts
from tfdata_playground.codegen.literals import literal
from tfdata_playground.files.table_formats import SEPARATORS
from tfdata_playground.stages import STAGES

NEEDS = {"decode": ("path", "record", "text"), "parse_example": ("record", "text"), "decode_csv": ("text",)}
"""The roles by which a card finds its part, where that is not the image."""


WHOLE_RECORDS = ("parse_example", "decode_csv")


class _Quoted(str):
    def __repr__(self) -> str:
        return literal(str(self))


class MappedElement:
    """What a function is called with, and where each tensor that is known by now lies in it."""

    def __init__(self, flow: Flow | None, function: Any = None) -> None:
        self.flow = flow
        self.layout = flow.layout if flow else _guessed_layout(function)
        self.places: dict[Term, Path] = {}
        self.value = self._terms(self.layout, ())

    @property
    def arguments(self) -> list[Any]:
        return list(self.value) if isinstance(self.value, tuple) else [self.value]

    def part(self, term: Term) -> Part | None:
        return dict(parts(self.layout)).get(self.places[term]) if term in self.places else None

    def expression(self, value: Any) -> str:
        """As a card takes it."""
        list(leaves(value))
        try:
            tree = ast.parse(self._text(value))
        except (SyntaxError, ValueError):
            raise Unreadable("The function cannot be written as a card's expression.") from None
        for node in ast.walk(tree):  # so that texts keep their double quotes
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                node.value = _Quoted(node.value)
        return ast.unparse(tree)

    def is_whole(self, value: Any) -> bool:
        """Whether it is the element as it is."""
        return self._is_at(value, self.layout, ())

    def _is_at(self, item: Any, layout: Layout, path: Path) -> bool:
        if isinstance(item, Term):
            return self._place(item) == path
        if isinstance(item, dict) and isinstance(layout, dict) and item.keys() == layout.keys():
            return all(self._is_at(item[key], layout[key], (*path, key)) for key in layout)
        if isinstance(item, tuple) and isinstance(layout, tuple) and len(item) == len(layout):
            return all(self._is_at(each, layout[n], (*path, n)) for n, each in enumerate(item))
        return False

    def pending(self, value: Any, without: Term | None = None) -> Iterator[Term]:
        """The tensors that it is made from, each after its operands, down to those that lie in the element."""
        seen = {without}

        def visit(term: Term) -> Iterator[Term]:
            if term not in seen:
                seen.add(term)
                self._place(term)
                for operand in () if term in self.places else term.operands:
                    yield from visit(operand)
                yield term

        for leaf in leaves(value):
            yield from visit(leaf) if isinstance(leaf, Term) else ()

    def _place(self, term: Term) -> Path | None:
        """A key of a dict that a card has made lies in the element too."""
        if term not in self.places and term.form == "{0}[{1}]" and term.operands[0] in self.places:
            inside = self.places[term.operands[0]]
            for path, _ in parts(self.layout):
                if path and path[:-1] == inside and terms.term(path[-1]).form == term.operands[1].form:
                    self.places[term] = path
        return self.places.get(term)

    def _terms(self, layout: Layout, path: Path) -> Any:
        if isinstance(layout, dict):
            return {key: self._terms(item, (*path, key)) for key, item in layout.items()}
        if isinstance(layout, tuple):
            return tuple(self._terms(item, (*path, number)) for number, item in enumerate(layout))
        leaf = Term(role=layout.role)
        self.places[leaf] = path
        return leaf

    def _text(self, value: Any) -> str:
        groups = [(), *((n,) for n in range(len(self.layout)))] if isinstance(self.layout, tuple) else [()]
        for path in groups if isinstance(value, tuple | dict) else ():
            layout = self.layout[path[0]] if path and isinstance(self.layout, tuple) else self.layout
            if self._is_at(value, layout, path):
                return self._reference(path)
        if isinstance(value, tuple) and value:
            return f"({', '.join(map(self._text, value))},)"
        if isinstance(value, dict) and value:
            return (
                "{"
                + ", ".join(f"{literal(str(key))}: {self._text(item)}" for key, item in value.items())
                + "}"
            )
        term = terms.term(value)
        if (place := self._place(term)) is not None:
            return self._reference(place)
        if term.card and not term.form:
            raise Unreadable(f"{term.card[0]} is a card of its own, which can stand only in a map.")
        if not term.form:
            raise Unreadable("A nested chain's stages cannot use the outer element.")
        if term.form == images.READ_FILE:
            raise Unreadable("A card reads a file only to decode it as an image.")
        return term.form.format(*map(self._text, term.operands))

    def _reference(self, path: Path) -> str:
        names = argument_names(self.layout)
        if isinstance(self.layout, tuple) and path:
            base, path = names[int(path[0])], path[1:]
        else:
            base = names[0] if isinstance(self.layout, Part) else "x"
        return base + "".join(f"[{literal(step)}]" for step in path)


def _guessed_layout(function: Any) -> Layout:
    count = (
        len(function.tree.args.args) - len(function.tree.args.defaults)
        if isinstance(function, Closure)
        else 1
    )
    return (Part(),) * count if count > 1 else Part()


def result_of(graph: Graph, function: Any, element: MappedElement) -> Any:
    """What it returns, with lists as tuples, as tf.data takes them."""
    if not isinstance(function, Closure | Partial | Made | Unknown | Library):
        raise Unreadable(f"{called(function)} is not a function.", needs_python=False)
    result = graph.invoke(function, Call(called(function), element.arguments, {}))
    if result is None:
        raise Unreadable(f"{called(function)} returns nothing.", needs_python=False)
    return tuple(result) if isinstance(result, list) else result


def condition(graph: Graph, data: Data, function: Any) -> tuple[str, str]:
    """The expression of a `filter`, and what it stands in for."""
    if isinstance(function, Unknown):
        return "True", f"{called(function)} is not defined here, so every element passes."
    element = MappedElement(graph[data].flow, function)
    return element.expression(result_of(graph, function, element)), ""


def mapped(graph: Graph, data: Data, function: Any, parallel: Mapping[str, Any]) -> Data:
    """`data` with the cards for one `map`."""
    around, start = (graph.slept_ms, graph.mapping), len(graph.drafts)
    graph.slept_ms, graph.mapping = 0, data
    try:
        end = _read_or_replaced(graph, data, function, parallel)
        if graph.slept_ms:
            graph.sleep_as_cost(graph[_first_below(graph, data, end)], graph.slept_ms, "call")
    finally:
        graph.slept_ms, graph.mapping = around
    if len(graph.drafts) - start > 1:
        graph.remark(f"One map is {len(graph.drafts) - start} cards here, each a map of its own.")
    return end


def _first_below(graph: Graph, data: Data, end: Data) -> Data:
    return next(each for each in graph.upwards(end) if graph[each].inputs == (data,))


def _read_or_replaced(graph: Graph, data: Data, function: Any, parallel: Mapping[str, Any]) -> Data:
    """A function that cannot be read has a stand-in only if it loads an image, or sleeps."""
    start, element = len(graph.drafts), MappedElement(graph[data].flow, function)
    try:
        return _Cards(graph, data, element, parallel).written(result_of(graph, function, element))
    except Unreadable as reason:
        graph.forget(start)
        element = MappedElement(graph[data].flow, function)
        loads = getattr(element.arguments[0], "role", "") == "path" and stand_ins.loads_images(
            graph, called(function)
        )
        if isinstance(reason, TooMuch) or not reason.needs_python or not (loads or graph.slept_ms):
            raise
        graph.remark(f"{called(function)} is not read: {reason}")
    result = stand_ins.for_call(called(function), element.arguments, "needs Python")
    return _Cards(graph, data, element, parallel).written(result)


class _Cards:
    def __init__(self, graph: Graph, data: Data, element: MappedElement, parallel: Mapping[str, Any]) -> None:
        self.graph, self.start, self.data, self.element, self.parallel = graph, data, data, element, parallel

    def written(self, result: Any) -> Data:
        element = self.element
        while step := self._next(result):
            self._apply(step, result)
        if self.data == self.start or not element.is_whole(result):
            self._add("map", {"expression": "x" if element.is_whole(result) else element.expression(result)})
        return self.data

    def _next(self, result: Any) -> Term | None:
        """The label from a folder comes first, while the element is still one path."""
        steps = [term for term in self.element.pending(result) if self._is_card(term)]
        return next(filter(terms.is_folder_label, steps), steps[0] if steps else None)

    def _is_card(self, term: Term) -> bool:
        if term.card is None or term in self.element.places:
            return False
        if not term.form:
            return True
        part, flow = self.element.part(term.operands[0]), self.element.flow
        if part is None or flow is None or part.role != "image":
            return False
        floats = flow.float_pixels or "float(" in term.form or term.form.endswith("255)")
        return term.card[0] == "clip" or floats

    def _add(self, kind: str, settings: Mapping[str, Any], stand_in: str = "") -> None:
        self.data = self.graph.add(kind, {**settings, **self.parallel}, self.data, stand_in=stand_in)
        self.element.flow = self.graph[self.data].flow
        if self.element.flow:
            self.element.layout = self.element.flow.layout

    def _apply(self, step: Term, result: Any) -> None:
        assert step.card is not None
        element, operand = self.element, step.operands[0]
        kind, settings, flow = step.card[0], dict(step.card[1]), element.flow
        if kind == "label_from_folder":
            self._add(kind, {}, step.stand_in)
            element.layout, element.places = (Part("path", "path"), LABEL), {operand: (0,), step: (1,)}
            return
        if kind == "map":
            self._add(kind, {}, step.stand_in)
            step.form, step.card = "{0}", None
            return
        if settings.pop(images.UNLESS_FLOATS, False) and flow and flow.float_pixels:
            self.graph.remark("convert_image_dtype does not scale here, because the image is floats already.")
            step.form, step.card = "{0}", None
            return
        if kind == "reshape" and flow and flow.batch_dims:
            raise Unreadable("The card for reshape works on one example, and this reshapes a whole batch.")
        if settings.pop(images.SUITED, False) and flow:
            settings = STAGES[kind].starting_params(flow)
        path = self._in_reach(
            kind, operand, [t for t in element.pending(result, without=step) if t in element.places]
        )
        if path and _by_name(kind, path):
            settings["part"] = str(path[-1])
        if kind in WHOLE_RECORDS and path:
            raise Unreadable(f"The card for {kind} takes elements that are nothing but the record.")
        self._take_along_mask(kind, settings, result)
        if kind == "decode_csv" and self.graph.source_of(self.data).stand_in:
            columns, separator = settings["columns"].split(","), SEPARATORS[settings["separator"]]
            self.data = stand_ins.made_up_cells(self.graph, self.data, columns, separator)
        self._add(kind, settings, step.stand_in)
        element.places = {term: place for term, place in element.places.items() if place != path} | {
            step: path
        }

    def _in_reach(self, kind: str, operand: Term, others: list[Term]) -> Path:
        """Where the card will find it. If need be, a map makes it the first part, before the `others` still needed."""
        element = self.element
        path = element.places.get(operand)
        if path is not None and operand not in others:
            every = list(parts(element.layout))
            roles = NEEDS.get(kind, ("image", "value"))
            fitting = [each for role in roles for each, part in every if part.role == role]
            if len(every) == 1 or fitting[:1] == [path] or _by_name(kind, path):
                return path
        wanted = [operand, *others]
        self._add("map", {"expression": element.expression(tuple(wanted) if others else operand)})
        element.places = {term: (number,) for number, term in enumerate(others, 1)}
        if element.flow is None:
            element.layout = (Part(),) * len(wanted) if others else Part()
        return (0,) if others else ()

    def _take_along_mask(self, kind: str, settings: dict[str, Any], result: Any) -> None:
        """These cards do to a mask what they do to its image. So the code must, too."""
        element = self.element
        if not (kind == "decode" or getattr(STAGES[kind], "moves_pixels", False)):
            return
        for mask in list(element.places):
            part = element.part(mask)
            if (
                part is None
                or part.role not in ("mask", "mask path", "boxes")
                or mask not in element.pending(result)
            ):
                continue
            twin = next(
                (
                    t
                    for t in element.pending(result)
                    if t.card and t.card[0] == kind and t.operands[0] is mask
                ),
                None,
            )
            if kind == "resize" and part.role == "boxes":
                continue
            if twin is None or twin.card is None or kind not in ("decode", "resize"):
                raise Unreadable(
                    f"The card for {kind} moves the image and its {part.role} together, and this does not."
                )
            if kind == "resize":
                settings["mask_method"] = twin.card[1].get("method")
            element.places[twin] = element.places.pop(mask)


def _by_name(kind: str, path: Path) -> bool:
    """Whether the card can be told to work on this part."""
    if "part" not in STAGES[kind].model_fields or len(path) != 1:
        return False
    return kind != "decode" or isinstance(path[0], str)
