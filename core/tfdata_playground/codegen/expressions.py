"""Safe expressions: parsed against a whitelist, and written out again from the tree as TensorFlow."""

import ast
import math
import operator
import re
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import Any

from tfdata_playground import words
from tfdata_playground.codegen.layout import Layout, Part, Role, argument_names, check_size, parts
from tfdata_playground.codegen.literals import literal
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.limits import MAX_EXPRESSION_DEPTH, MAX_EXPRESSION_LENGTH

DTYPES = ("bool", "uint8", "int32", "int64", "float16", "float32", "float64")

# Each name has one template for each number of arguments that it accepts.
FUNCTIONS: dict[str, tuple[str, ...]] = {
    "int": ("tf.cast({0}, tf.int64)",),
    "float": ("tf.cast({0}, tf.float32)",),
    "bool": ("tf.cast({0}, tf.bool)",),
    "str": ("tf.strings.as_string({0})",),
    **{dtype: (f"tf.cast({{0}}, tf.{dtype})",) for dtype in DTYPES[1:]},
    **{name: (f"tf.{name}({{0}})",) for name in ("abs", "sqrt", "square", "exp", "round", "floor")},
    "ceil": ("tf.math.ceil({0})",),
    "log": ("tf.math.log({0})",),
    **{
        name: (f"tf.reduce_{name}({{0}})", f"tf.reduce_{name}({{0}}, axis={{1}})")
        for name in ("sum", "mean", "any", "all")
    },
    "min": ("tf.reduce_min({0})", "tf.minimum({0}, {1})"),
    "max": ("tf.reduce_max({0})", "tf.maximum({0}, {1})"),
    "std": ("tf.math.reduce_std({0})",),
    "argmax": ("tf.argmax({0}, axis=-1)",),
    "clip": ("tf.clip_by_value({0}, {1}, {2})",),
    "len": ("tf.shape({0}, tf.int64)[0]",),
    "size": ("tf.size({0}, tf.int64)",),
    "shape": ("tf.shape({0}, tf.int64)",),
    "range": ("tf.range({0})", "tf.range({0}, {1})"),
    "fill": ("tf.fill([{0}], {1})",),
    **{name: (f'tf.strings.{name}({{0}}, encoding="utf-8")',) for name in ("lower", "upper")},
    "strip": ("tf.strings.strip({0})",),
    "length": ('tf.strings.length({0}, unit="UTF8_CHAR")',),
    "split": ("tf.strings.split({0})", "tf.strings.split({0}, {1})"),
    "join": (
        'tf.strings.reduce_join({0}, axis=-1, separator=" ")',
        "tf.strings.reduce_join({0}, -1, separator={1})",
    ),
    "substr": ('tf.strings.substr({0}, {1}, {2}, unit="UTF8_CHAR")',),
    "replace": ("tf.strings.regex_replace({0}, {1}, {2})",),
    "matches": ("tf.strings.regex_full_match({0}, {1})",),
    "number": ("tf.strings.to_number({0})",),
}
# Functions whose second argument is plain text, and the pattern that each makes of it.
TEXT_TESTS = {"contains": "(?s).*{}.*", "startswith": "(?s){}.*", "endswith": "(?s).*{}"}

ARITHMETIC: dict[type[ast.operator], Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
}
# Only a source, whose files have been checked, makes paths: a changed path could lead anywhere.
DERIVED_ROLES: dict[Role, Role] = {"label": "value", "path": "text", "mask path": "text"}
COMPARISONS = (ast.Eq, ast.NotEq, ast.Lt, ast.LtE, ast.Gt, ast.GtE)


@dataclass(frozen=True)
class Translated:
    """A translated sub-expression."""

    tree: ast.expr
    layout: Layout = Part()  # noqa: RUF009 (Part is frozen)
    constant: bool | int | float | str | None = None
    floats: bool | None = None
    """Whether a cast or a division has made it floats, if one has decided that. Of a tuple or a dict: its image."""

    @property
    def source(self) -> str:
        return ast.unparse(self.tree)


def translate(text: str, layout: Layout) -> Translated:
    """Turn an expression over an element of `layout` into TensorFlow source."""
    value = _Translator(layout).visit(parse(text, MAX_EXPRESSION_LENGTH))
    check_size(value.layout)
    return value


def parse(text: str, max_length: int) -> ast.expr:
    """Parse text that is within the limits. Nothing is evaluated."""
    if len(text) > max_length:
        raise PlaygroundError(f"the text has {len(text):,} characters; the limit is {max_length:,}.")
    if not text.strip():
        raise PlaygroundError("the expression is empty.")
    too_deep = PlaygroundError(f"the expression is nested more than {MAX_EXPRESSION_DEPTH} deep.")
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text.strip(), mode="eval").body
    except (SyntaxError, ValueError) as error:
        raise PlaygroundError(f"this is not a valid expression: {getattr(error, 'msg', error)}.") from None
    except (RecursionError, MemoryError):
        raise too_deep from None
    level: list[ast.AST] = [tree]
    for _ in range(MAX_EXPRESSION_DEPTH + 1):
        level = [child for node in level for child in ast.iter_child_nodes(node)]
    if level:
        raise too_deep
    return tree


def _atom(source: str) -> ast.expr:
    """Source that needs no brackets around it."""
    return ast.Name(source)


def _constant(value: object) -> Translated:
    if not isinstance(value, bool | int | float | str):
        raise PlaygroundError(f"{words.shorten(repr(value), 30)} is not a number, text, True or False.")
    if not isinstance(value, str) and not (
        abs(value) < 2**63 or (isinstance(value, float) and math.isfinite(value))
    ):
        raise PlaygroundError("a number in the expression is too large.")
    return Translated(_atom(literal(value)), constant=value)


def _derived(tree: ast.expr, operands: list[Translated], floats: bool | None = None) -> Translated:
    """A value made from just one named part stays that part: `image / 255` is still the image."""
    named = {v.layout for v in operands if isinstance(v.layout, Part) and v.layout != Part()}
    if len(named) != 1:
        return Translated(tree)
    part = named.pop()
    if floats is None:
        floats = next((each.floats for each in operands if each.floats is not None), None)
    return Translated(tree, Part(part.name, DERIVED_ROLES.get(part.role, part.role)), floats=floats)


def _image_floats(values: Iterable[Translated]) -> bool | None:
    images = (each for each in values if any(part.role == "image" for _, part in parts(each.layout)))
    return next((each.floats for each in images), None)


class _Translator:
    def __init__(self, layout: Layout) -> None:
        arguments = argument_names(layout)
        if isinstance(layout, tuple):
            self.names = {
                name: Translated(_atom(name), item) for name, item in zip(arguments, layout, strict=True)
            }
            self.names["x"] = Translated(ast.Tuple([_atom(name) for name in arguments]), layout)
        else:
            self.names = dict.fromkeys(["x", arguments[0]], Translated(_atom(arguments[0]), layout))

    def visit(self, node: ast.expr) -> Translated:
        match node:
            case ast.Constant(value):
                return _constant(value)
            case ast.Name(name):
                if name not in self.names:
                    raise PlaygroundError(
                        f"there is no {name!r} here. Use {words.listing(list(self.names), 'or')}."
                    )
                return self.names[name]
            case ast.BinOp(left, op, right) if type(op) in ARITHMETIC:
                return self.arithmetic(self.tensor(left), op, self.tensor(right))
            case ast.UnaryOp(ast.USub(), operand):
                inner = self.tensor(operand)
                negated = ast.UnaryOp(ast.USub(), inner.tree)
                if isinstance(inner.constant, int | float):
                    return Translated(negated, constant=-inner.constant)
                return _derived(negated, [inner])
            case ast.UnaryOp(ast.Not(), operand):
                return Translated(_atom(f"tf.logical_not({self.tensor(operand).source})"))
            case ast.BoolOp(logic, operands):
                return self.combine(
                    "and" if isinstance(logic, ast.And) else "or", list(map(self.tensor, operands))
                )
            case ast.Compare(left, ops, rights):
                pairs = zip([left, *rights], ops, rights, strict=False)
                return self.combine("and", [self.compare(*pair) for pair in pairs])
            case ast.IfExp(test, body, orelse):
                choices = [self.tensor(body), self.tensor(orelse)]
                source = f"tf.where({self.tensor(test).source}, {choices[0].source}, {choices[1].source})"
                return _derived(_atom(source), choices)
        return self.structure(node)

    def structure(self, node: ast.expr) -> Translated:
        """A tuple, a list, a dict, a part of one, or a call."""
        match node:
            case ast.Tuple(items) if items:
                values = list(map(self.visit, items))
                layout = tuple(v.layout for v in values)
                return Translated(ast.Tuple([v.tree for v in values]), layout, floats=_image_floats(values))
            case ast.List(items) if items:
                return Translated(
                    _atom(f"tf.stack([{', '.join(self.tensor(item).source for item in items)}])")
                )
            case ast.Dict(keys, items) if keys:
                entries = {
                    self.text(key, "a dict key"): self.visit(v) for key, v in zip(keys, items, strict=True)
                }
                tree = ast.Dict([_atom(literal(key)) for key in entries], [v.tree for v in entries.values()])
                layouts = {key: value.layout for key, value in entries.items()}
                return Translated(tree, layouts, floats=_image_floats(entries.values()))
            case ast.Subscript(container, index):
                return self.subscript(self.visit(container), index)
            case ast.Call(ast.Name(name), args, []):
                return self.call(name, args)
            case ast.Call(ast.Attribute(ast.Name("tf" | "np"), name), _, _):
                raise PlaygroundError(
                    f"write functions without a prefix, as in {name.removeprefix('reduce_')}(x)."
                )
            case ast.Call(ast.Attribute(receiver, name), args, []):
                return self.call(name, [receiver, *args])
        raise PlaygroundError(f"{words.shorten(ast.unparse(node), 40)} is not allowed in an expression.")

    def tensor(self, node: ast.expr) -> Translated:
        value = self.visit(node)
        if isinstance(value.layout, Part):
            return value
        kind, first = ("tuple", 0) if isinstance(value.layout, tuple) else ("dict", next(iter(value.layout)))
        shown = words.shorten(ast.unparse(node), 30)
        raise PlaygroundError(f"{shown} is a {kind}. Pick one part of it, as in {shown}[{literal(first)}].")

    def text(self, node: ast.expr | None, what: str) -> str:
        if not (isinstance(node, ast.Constant) and isinstance(node.value, str)):
            raise PlaygroundError(f"{what} must be text in quotes.")
        return node.value

    def arithmetic(self, left: Translated, op: ast.operator, right: Translated) -> Translated:
        tree = ast.BinOp(left.tree, op, right.tree)
        if (isinstance(left.constant, str) or isinstance(right.constant, str)) and not isinstance(
            op, ast.Add
        ):
            raise PlaygroundError("text can only be joined, with +.")
        if left.constant is None or right.constant is None:
            return _derived(tree, [left, right], floats=True if isinstance(op, ast.Div) else None)
        # Python computes these, so their size is bounded here: 9**9**9 would never finish.
        try:
            if isinstance(op, ast.Pow):
                math.pow(float(left.constant), float(right.constant))
            result = ARITHMETIC[type(op)](left.constant, right.constant)
        except (ArithmeticError, TypeError, ValueError) as error:
            raise PlaygroundError(f"{ast.unparse(tree)} cannot be computed: {error}.") from None
        return replace(_constant(result), tree=tree)

    def compare(self, left: ast.expr, op: ast.cmpop, right: ast.expr) -> Translated:
        if isinstance(op, COMPARISONS):
            a, b = self.tensor(left), self.tensor(right)
            if a.constant is not None and b.constant is not None:
                a = Translated(_atom(f"tf.constant({a.source})"))
            return Translated(ast.Compare(a.tree, [op], [b.tree]))
        if not isinstance(op, ast.In | ast.NotIn):
            raise PlaygroundError("compare with == or != instead of 'is'.")
        if isinstance(right, ast.Tuple | ast.List) and right.elts:
            options = ", ".join(self.tensor(item).source for item in right.elts)
            found = (
                f"tf.reduce_any(tf.equal(tf.expand_dims({self.tensor(left).source}, -1), [{options}]), -1)"
            )
        else:
            found = self.call("contains", [right, left]).source
        return Translated(_atom(found if isinstance(op, ast.In) else f"tf.logical_not({found})"))

    def combine(self, logic: str, operands: list[Translated]) -> Translated:
        if len(operands) == 1:
            return operands[0]
        half = len(operands) // 2  # balanced, so that a long run of `and` stays shallow
        left, right = self.combine(logic, operands[:half]), self.combine(logic, operands[half:])
        return Translated(_atom(f"tf.logical_{logic}({left.source}, {right.source})"))

    def subscript(self, container: Translated, index: ast.expr) -> Translated:
        layout = container.layout
        if isinstance(layout, dict):
            key = self.text(index, "a dict key")
            if key not in layout:
                known = words.shorten(words.listing([repr(name) for name in layout]), 200)
                raise PlaygroundError(f"there is no key {key!r}. The keys are {known}.")
            return Translated(ast.Subscript(container.tree, _atom(literal(key))), layout[key])
        if isinstance(layout, tuple):
            position = self.tensor(index).constant
            if not isinstance(position, int) or not -len(layout) <= position < len(layout):
                raise PlaygroundError(f"this tuple's parts are numbered 0 to {len(layout) - 1}.")
            if isinstance(container.tree, ast.Tuple):
                return Translated(container.tree.elts[position], layout[position])
            return Translated(ast.Subscript(container.tree, _atom(literal(position))), layout[position])
        if container.constant is not None:
            raise PlaygroundError(f"{container.source} has no parts to pick from.")
        return _derived(ast.Subscript(container.tree, self.index(index)), [container])

    def index(self, node: ast.expr) -> ast.expr:
        match node:
            case ast.Slice(lower, upper, step):
                return ast.Slice(*(bound and self.tensor(bound).tree for bound in (lower, upper, step)))
            case ast.Tuple(items):
                return ast.Tuple(list(map(self.index, items)))
            case ast.Constant(value) if value is None or value is Ellipsis:
                return ast.Constant(value)
        return self.tensor(node).tree

    def call(self, name: str, args: list[ast.expr]) -> Translated:
        if name in TEXT_TESTS:
            if len(args) != 2:
                raise PlaygroundError(f"{name} takes 2 arguments, not {len(args)}.")
            needle = re.sub(r"([\\.^$|?*+()\[\]{}])", r"\\\1", self.text(args[1], f"what {name} looks for"))
            pattern = literal(TEXT_TESTS[name].format(needle))
            return Translated(_atom(f"tf.strings.regex_full_match({self.tensor(args[0]).source}, {pattern})"))
        if name not in FUNCTIONS:
            known = [*FUNCTIONS, *TEXT_TESTS]
            close = get_close_matches(name, known, n=1)
            hint = f"Did you mean {close[0]}?" if close else f"There are {words.listing(sorted(known))}."
            raise PlaygroundError(f"there is no function {name!r}. {hint}")
        templates = {template.count("{"): template for template in FUNCTIONS[name]}
        if len(args) not in templates:
            wanted = words.listing([str(n) for n in templates], "or")
            raise PlaygroundError(
                f"{name} takes {wanted} argument{'' if wanted == '1' else 's'}, not {len(args)}."
            )
        values = list(map(self.tensor, args))
        source = templates[len(args)].format(*(value.source for value in values))
        is_cast = name in (*DTYPES, "int", "float")
        return _derived(_atom(source), values, floats="float" in name if is_cast else None)
