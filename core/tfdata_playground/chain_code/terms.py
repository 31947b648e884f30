"""TensorFlow's calls inside a mapped function, as the expressions that a card takes."""

import ast
import math
import re
from typing import Any

from tfdata_playground.chain_code.constants import NOT_CONSTANT, dtype_of
from tfdata_playground.chain_code.graph import Graph
from tfdata_playground.chain_code.values import (
    Array,
    Call,
    Library,
    Term,
    Unknown,
    Unreadable,
    called,
    leaves,
)
from tfdata_playground.codegen.expressions import DTYPES, FUNCTIONS, TEXT_TESTS
from tfdata_playground.codegen.literals import literal

OPERATORS: dict[type[ast.AST], str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.FloorDiv: "//",
    ast.Mod: "%",
    ast.Pow: "**",
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.In: "in",
    ast.NotIn: "not in",
    ast.And: "and",
    ast.Or: "or",
    ast.BitAnd: "and",
    ast.BitOr: "or",
}
AS_OPERATORS = {
    "add": "+",
    "subtract": "-",
    "multiply": "*",
    "divide": "/",
    "truediv": "/",
    "floordiv": "//",
    "mod": "%",
    "floormod": "%",
    "pow": "**",
    "equal": "==",
    "not_equal": "!=",
    "less": "<",
    "less_equal": "<=",
    "greater": ">",
    "greater_equal": ">=",
    "logical_and": "and",
    "logical_or": "or",
}
FORMS: dict[str, tuple[str, tuple[str, ...]]] = {
    **{
        f"tf.{name}": (f"{name}({{0}})", ("x",))
        for name in ("abs", "sqrt", "square", "exp", "round", "floor", "ceil", "log")
    },
    "tf.negative": ("(-{0})", ("x",)),
    "tf.logical_not": ("(not {0})", ("x",)),
    "tf.minimum": ("min({0}, {1})", ("x", "y")),
    "tf.maximum": ("max({0}, {1})", ("x", "y")),
    "tf.reduce_min": ("min({0})", ("input_tensor",)),
    "tf.reduce_max": ("max({0})", ("input_tensor",)),
    "tf.reduce_std": ("std({0})", ("input_tensor",)),
    "tf.where": ("({1} if {0} else {2})", ("condition", "x", "y")),
    "tf.strings.as_string": ("str({0})", ("input",)),
    "tf.as_string": ("str({0})", ("input",)),
    "tf.strings.strip": ("strip({0})", ("input",)),
    "tf.strings.regex_replace": ("replace({0}, {1}, {2})", ("input", "pattern", "rewrite")),
    "tf.strings.regex_full_match": ("matches({0}, {1})", ("input", "pattern")),
    # Python's own, as AutoGraph converts them.
    "int": ("int32({0})", ("x",)),
    "len": ("int32(len({0}))", ("x",)),
}
CONDITION = re.compile(
    r"\(\{0\} (==|!=|<=?|>=?|(not )?in|and|or) \{1\}\)|\(not \{0\}\)|(any|all|bool|matches|contains|\w+swith)\(.*"
)
NUMBER = re.compile(r"\(?-?(?!0\)?$)[\d.]+\)?")
"""One that is written out, and is not 0."""
PARTIAL = ("{0}[", "range(", "fill(", "number(")
UNCHANGED = (
    "tf.identity",
    "tf.convert_to_tensor",
    "tf.constant",
    "tf.ensure_shape",
    "np.array",
    "np.asarray",
)


def term(value: Any) -> Term:
    """A constant, or a list of tensors, as one tensor."""
    if isinstance(value, Term):
        return value
    if isinstance(value, Array) and not value.random:
        typed = term(value.values.tolist())
        name = value.values.dtype.name
        return (
            Term(f"{name}({{0}})", (typed,)) if name in DTYPES and name not in ("int32", "float32") else typed
        )
    if isinstance(value, list | tuple) and any(True for _ in list(leaves(value))):
        return Term(f"[{_slots(len(value))}]", tuple(map(term, value)))
    if isinstance(value, bool | int | str) or (isinstance(value, float) and math.isfinite(value)):
        text = literal(value).replace("{", "{{").replace("}", "}}")
        return Term(f"({text})" if text[0] == "-" else text)
    if isinstance(value, Unknown):
        raise Unreadable(f"The function uses {called(value)}, whose value is not known without running it.")
    raise Unreadable(f"The function uses {called(value)} as a tensor, which a card cannot hold.")


def formed(form: str, *operands: Any) -> Term:
    if label := next((each for each in operands if is_folder_label(each)), None):
        return label  # type: ignore[no-any-return]
    return Term(form, tuple(map(term, operands)))


def is_folder_label(value: Any) -> bool:
    """However the code then turns the folder's name into a number, one card does that."""
    return isinstance(value, Term) and value.card is not None and value.card[0] == "label_from_folder"


def is_condition(value: Any) -> bool:
    """Whether it is plain from its form that it is true or false."""
    return isinstance(value, bool) or (
        isinstance(value, Term) and CONDITION.fullmatch(value.form) is not None
    )


def unary(op: ast.unaryop, operand: Term) -> Term:
    if isinstance(op, ast.UAdd) or (isinstance(op, ast.Invert) and not is_condition(operand)):
        raise Unreadable("The function uses an operator that a card does not have.")
    return formed("(-{0})" if isinstance(op, ast.USub) else "(not {0})", operand)


def require_total(value: Any) -> None:
    """A card works out both sides of a condition, where Python works out one."""
    for each in (leaf for leaf in leaves(value) if isinstance(leaf, Term)):
        divides = each.form in ("({0} // {1})", "({0} % {1})") and not NUMBER.fullmatch(each.operands[1].form)
        if divides or (each.form.startswith(PARTIAL) and each.form != "{0}[{1}]") or _may_miss(each):
            raise Unreadable(
                "A card works out both sides of a condition, and one of these may fail or differ in shape."
            )
        require_total(each.operands if each.form else ())


def _may_miss(index: Term) -> bool:
    return index.form == "{0}[{1}]" and not re.fullmatch(r'0|\(-1\)|".*"', index.operands[1].form)


def operation(op: ast.AST, left: Any, right: Any) -> Term:
    if isinstance(op, ast.BitAnd | ast.BitOr) and not (is_condition(left) or is_condition(right)):
        raise Unreadable("A card has & and | only between conditions, and not for the bits of numbers.")
    if isinstance(op, ast.And | ast.Or):
        require_total(right)
    if type(op) not in OPERATORS:
        raise Unreadable("The function uses an operator that a card does not have.")
    return _infix(OPERATORS[type(op)], left, right)


def _infix(symbol: str, left: Any, right: Any) -> Term:
    plain = formed(f"({{0}} {symbol} {{1}})", left, right)
    if symbol == "/" and isinstance(left, Term) and isinstance(right, int | float) and right == 255:
        return scaled(left, "0 to 1", "/ 255" if isinstance(right, int) else "/ 255.0")
    halved = isinstance(left, Term) and left.form == "({0} / {1})" and left.operands[1].form == "127.5"
    if symbol == "-" and halved and isinstance(right, int | float) and right == 1:
        return scaled(left.operands[0], "-1 to 1", f"/ 127.5 - {right}")
    return plain


def scaled(image: Term, to: str, formula: str) -> Term:
    """For an image it is a `normalize` card, which casts by itself."""
    cast = image.form == "float({0})"
    operand = "float({0})" if cast else "{0}"
    return Term(f"({operand} {formula})", image.operands if cast else (image,), ("normalize", {"to": to}))


def subscript(container: Term, index: Any) -> Term:
    separator = container.operands[1].form if container.form == "split({0}, {1})" else ""
    if separator in ('"/"', '"\\\\"') and isinstance(index, int) and index == -2:
        note = "The label is the number of the file's folder, among the folders in sorted order."
        return Term("", container.operands[:1], ("label_from_folder", {}), note)
    operands: list[Any] = [container]

    def written(part: Any) -> str:
        if isinstance(part, slice):
            bounds = [part.start, part.stop, *([] if part.step is None else [part.step])]
            return ":".join("" if bound is None else written(bound) for bound in bounds)
        if part is Ellipsis or part is None or part in (Library("tf.newaxis"), Library("np.newaxis")):
            return "..." if part is Ellipsis else "None"
        operands.append(part)
        return f"{{{len(operands) - 1}}}"

    parts = ", ".join(map(written, index if isinstance(index, tuple) and index else [index]))
    return formed(f"{{0}}[{parts}]", *operands)


def method(graph: Graph, receiver: Term, call: Call) -> Any:
    """Those of a tensor, or of what `.numpy()` makes of it inside `py_function`."""
    if call.name in ("numpy", "decode", "encode", "set_shape", "item"):
        return receiver
    if call.name == "astype" and len(call.args) == 1:
        return _cast(receiver, call.args[0])
    return function(graph, Call(call.name, [receiver, *call.args], call.kwargs))


def function(graph: Graph, call: Call) -> Any:
    name = call.name.removeprefix("tf.")
    if call.name in FORMS:
        form, parameters = FORMS[call.name]
        return formed(form, *call.bound(*parameters).values())
    if call.name in UNCHANGED and call.args:
        dtype = call.kwargs.get("dtype")
        return term(call.args[0]) if dtype is None else _cast(call.args[0], dtype)
    if label := next((each for each in call.args if is_folder_label(each)), None):
        return label
    if call.name == "str" and not graph.in_python:
        raise Unreadable("str gives a tensor's description, and not its value. Use tf.strings.as_string.")
    if call.name == name:
        if (name not in FUNCTIONS and name not in TEXT_TESTS) or call.kwargs:
            raise Unreadable(f"The function calls {name}, which is not known without running it.")
        return formed(f"{name}({_slots(len(call.args))})", *call.args)
    if name in AS_OPERATORS:
        return _infix(AS_OPERATORS[name], *call.bound("x", "y").values())
    if name.startswith("strings."):
        return _of_strings(graph, name.removeprefix("strings."), call)
    return _of_numbers(graph, name, call)


def _of_numbers(graph: Graph, name: str, call: Call) -> Any:
    match name:
        case "cast":
            return _cast(*call.bound("x", "dtype").values())
        case "reduce_sum" | "reduce_mean" | "reduce_any" | "reduce_all":
            operands = [each for each in call.bound("input_tensor", axis=None).values() if each is not None]
            return formed(f"{name.removeprefix('reduce_')}({_slots(len(operands))})", *operands)
        case "argmax" if _is(call.bound("input", axis=0)["axis"], -1):
            return formed("argmax({0})", call.bound("input", axis=0)["input"])
        case "clip_by_value":
            value, low, high = call.bound("t", "clip_value_min", "clip_value_max").values()
            clipped = formed("clip({0}, {1}, {2})", value, low, high)
            bounds = (
                f"{low:g} to {high:g}"
                if isinstance(low, int | float) and isinstance(high, int | float)
                else ""
            )
            if bounds not in ("0 to 1", "-1 to 1", "0 to 255"):
                return clipped
            return Term(f"clip({{0}}, {low}, {high})", clipped.operands[:1], ("clip", {"to": bounds}))
        case "cond":
            test, *branches = call.bound("pred", "true_fn", "false_fn").values()
            return chosen(test, *(graph.invoke(branch, Call("the branch", [], {})) for branch in branches))
        case "one_hot":
            value, depth, dtype = call.bound("indices", "depth", dtype=None).values()
            vector = Term(
                "", (term(value),), ("one_hot", {"depth": None if isinstance(depth, Unknown) else depth})
            )
            return vector if dtype is None or _dtype(dtype) == "float32" else _cast(vector, dtype)
        case "io.decode_raw" | "io.parse_tensor":
            value, dtype = call.bound("input_bytes" if "raw" in name else "serialized", "out_type").values()
            return Term("", (term(value),), (name.removeprefix("io."), {"dtype": _dtype(dtype)}))
    return _of_shapes(name, call)


def _of_shapes(name: str, call: Call) -> Term:
    match name:
        case "shape" | "size":
            value, dtype = call.bound("input", out_type="int32").values()
            whole = formed(f"{name}({{0}})", value)
            return whole if _dtype(dtype) == "int64" else _cast(whole, dtype)
        case "range" if not call.kwargs.keys() - {"dtype"} and len(call.args) in (1, 2):
            numbers = formed(f"range({_slots(len(call.args))})", *call.args)
            return _cast(numbers, call.kwargs["dtype"]) if call.kwargs else numbers
        case "fill" if (
            isinstance(dims := call.bound("dims", "value")["dims"], list | tuple) and len(dims) == 1
        ):
            return formed("fill({0}, {1})", dims[0], call.bound("dims", "value")["value"])
        case "stack" if _is(call.bound("values", axis=0)["axis"], 0):
            return term(call.bound("values", axis=0)["values"])
        case "expand_dims" | "squeeze":
            value, axis = call.bound("input", "axis").values()
            new = "None" if name == "expand_dims" else "0"
            if isinstance(axis, int) and -1 <= axis < 8:
                return formed(f"{{0}}[{'..., ' if axis < 0 else ':, ' * axis}{new}]", value)
        case "reshape":
            value, shape = call.bound("tensor", "shape").values()
            if isinstance(shape, list | tuple) and all(isinstance(size, int) for size in shape):
                return Term("", (term(value),), ("reshape", {"shape": ", ".join(map(str, shape))}))
    raise Unreadable(f"No card can do {call.text or call.name}.")


def _of_strings(graph: Graph, name: str, call: Call) -> Term:
    ascii_only = (
        f"Cards take text for UTF-8, where {call.name} would go by bytes. For ASCII that is the same."
    )
    match name:
        case "lower" | "upper" | "length":
            setting, exact = ("unit", "UTF8_CHAR") if name == "length" else ("encoding", "utf-8")
            given = call.bound("input", **{setting: ""})
            if not _is(given[setting], exact):
                graph.remark(ascii_only)
            return formed(f"{name}({{0}})", given["input"])
        case "substr":
            *operands, unit = call.bound("input", "pos", "len", unit="").values()
            if not _is(unit, "UTF8_CHAR"):
                graph.remark(ascii_only)
            return formed("substr({0}, {1}, {2})", *operands)
        case "split":
            value, separator = call.bound("input", sep=None).values()
            if separator in (Library("os.sep"), Library("os.path.sep")):
                separator = "/"
            return (
                formed("split({0})", value)
                if separator is None
                else formed("split({0}, {1})", value, separator)
            )
        case "to_number":
            value, dtype = call.bound("input", out_type="float32").values()
            number = formed("number({0})", value)
            if _dtype(dtype) == "float32":
                return number
            graph.remark("Text is read as float32 and then cast, which is exact for up to seven digits.")
            return _cast(number, dtype)
        case "reduce_join" if _is(call.bound("inputs", axis=None, separator="")["axis"], -1):
            value, _, separator = call.bound("inputs", axis=None, separator="").values()
            return (
                formed("join({0})", value)
                if _is(separator, " ")
                else formed("join({0}, {1})", value, separator)
            )
        case "join" if (
            isinstance(pieces := call.bound("inputs", separator="")["inputs"], list | tuple) and pieces
        ):
            separator = term(call.bound("inputs", separator="")["separator"]).form
            between = " + " if separator == '""' else f" + {separator} + "
            return formed(f"({between.join(f'{{{n}}}' for n in range(len(pieces)))})", *pieces)
    raise Unreadable(f"No card can do {call.text or call.name}.")


def chosen(test: Any, first: Any, second: Any) -> Any:
    """One of two results, by a condition that is a tensor."""
    list(leaves([first, second]))
    if first is second:
        return first
    if isinstance(first, tuple) and isinstance(second, tuple) and len(first) == len(second):
        return tuple(chosen(test, a, b) for a, b in zip(first, second, strict=True))
    if any(isinstance(each, Term) and each.card and not each.form for each in (first, second)):
        raise Unreadable("A card works on every element, and cannot be put under an if.")
    if isinstance(first, dict) and isinstance(second, dict) and first.keys() == second.keys():
        return {key: chosen(test, first[key], second[key]) for key in first}
    require_total([first, second])
    return formed("({1} if {0} else {2})", test, first, second)


def _cast(value: Any, dtype: Any) -> Term:
    name = _dtype(dtype)
    form = {"float32": "float", "int64": "int"}.get(name, name) + "({0})"
    if isinstance(value, Term) and value.form == form:
        return value
    return formed(form, value)


def _dtype(value: Any) -> str:
    try:
        name = dtype_of(value)
    except NOT_CONSTANT:
        name = ""
    if name not in DTYPES:
        raise Unreadable(f"Cards have no type {called(value)}.")
    return name


def _is(value: Any, wanted: int | str) -> bool:
    return isinstance(value, int | str) and value == wanted


def _slots(count: int) -> str:
    return ", ".join(f"{{{number}}}" for number in range(count))
