"""Arithmetic, lists and small arrays: what pasted code works out before it makes a Dataset.

Each function here takes plain values of a bounded size. It raises one of `NOT_CONSTANT` for anything else.
"""

import ast
import math
import operator
import posixpath
from collections.abc import Callable
from typing import Any

import numpy as np

from tfdata_playground.chain_code.values import (
    MOST_VALUES,
    Array,
    Call,
    Guess,
    Library,
    Made,
    Once,
    Scalars,
    is_plain,
    leaves,
)
from tfdata_playground.codegen.expressions import ARITHMETIC

NOT_CONSTANT = (ArithmeticError, LookupError, TypeError, ValueError)
COMPARISONS: dict[type[ast.AST], Callable[[Any, Any], Any]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.In: lambda item, among: item in among,
    ast.NotIn: lambda item, among: item not in among,
}
BITWISE: dict[type[ast.AST], Callable[[Any, Any], Any]] = {
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
}
NUMBERS = {f"{module}.{name}": getattr(math, name) for module in ("math", "np") for name in ("pi", "e")}
OF_NUMBERS: dict[str, Callable[..., Any]] = {
    "int": int,
    "float": float,
    "bool": bool,
    "abs": abs,
    "round": lambda number, digits=None: round(number, digits and max(-20, digits)),
    "min": min,
    "max": max,
    "sum": sum,
    "sorted": sorted,
    "math.ceil": math.ceil,
    "math.floor": math.floor,
    "math.sqrt": math.sqrt,
}
OF_TEXTS: dict[str, Callable[..., str]] = {
    "str": str,
    "os.path.join": posixpath.join,
    "pathlib.Path": posixpath.join,
    "os.path.expanduser": str,
}
TEXT_METHODS = ("lower", "upper", "strip", "split", "splitlines", "startswith", "endswith")
DTYPES = ("bool", "uint8", "int8", "int16", "int32", "int64", "float16", "float32", "float64")
DTYPE_NAMES = {"int": "int64", "float": "float64", **{name: name for name in DTYPES}}
MOST_DRAWN = 2_000
"""Random values are drawn for as many rows as this allows."""


def bounded(value: Any) -> Any:
    if isinstance(value, int | float) and not (
        abs(value) < 2**63 or (isinstance(value, float) and math.isfinite(value))
    ):
        raise OverflowError
    if isinstance(value, str | list | tuple | dict) and len(value) > 5 * MOST_VALUES:
        raise OverflowError
    if not isinstance(value, Scalars | list | tuple | dict):
        raise TypeError
    return value


def binary(op: ast.AST, left: Any, right: Any) -> Any:
    """Arithmetic or a comparison."""
    function = COMPARISONS.get(type(op)) or BITWISE.get(type(op)) or ARITHMETIC[type(op)]  # type: ignore[index]
    if guess := next((each for each in (left, right) if isinstance(each, Guess)), None):
        return _guessed(binary(op, _unguessed(left), _unguessed(right)), guess)
    if isinstance(left, Array) or isinstance(right, Array):
        return _of_arrays(function, left, right)
    if isinstance(op, ast.cmpop):
        if not is_plain([left, right]):
            raise TypeError
        return function(left, right)
    if isinstance(left, str) and isinstance(right, str) and isinstance(op, ast.Div):  # a pathlib.Path
        return bounded(posixpath.join(left, right))
    sequences = [each for each in (left, right) if isinstance(each, str | list | tuple)]
    if sequences and isinstance(op, ast.Mult):
        _limit([len(sequences[0]), right if left is sequences[0] else left])
    elif sequences and not isinstance(op, ast.Add):
        raise TypeError
    elif isinstance(op, ast.Pow):
        math.pow(left, right)  # it overflows at once where whole numbers would take for ever
    return bounded(function(left, right))


def items(value: Any) -> list[Any]:
    """What a loop over it gives."""
    if isinstance(value, Array):
        return [_item(each, value) for each in value.values]
    if not isinstance(value, list | tuple | dict | str):
        raise TypeError
    return list(value)


def subscript(container: Any, index: Any) -> Any:
    parts = index if isinstance(index, tuple) else (index,)
    if not all(isinstance(part, int | str | slice | None) or part is Ellipsis for part in parts):
        raise TypeError
    if isinstance(container, Array):
        return _item(container.values[index], container)
    if not isinstance(container, list | tuple | dict | str):
        raise TypeError
    return container[index]


def attribute(value: Any, name: str) -> Any:
    if isinstance(value, Made) and value.name.startswith("class "):
        return value.kwargs[name]
    if isinstance(value, Array) and name in ("shape", "size", "ndim"):
        return getattr(value.values, name)
    raise TypeError


def method(receiver: Any, call: Call) -> Any:
    name, args = call.name, call.args
    if call.kwargs:
        raise TypeError
    if isinstance(receiver, Array) and name == "copy":
        return _array(receiver.values.copy(), receiver)
    if isinstance(receiver, Guess | int | float | Array) and name in ("numpy", "item"):
        return receiver
    if isinstance(receiver, Array):
        if name == "astype":
            return _array(receiver.values.astype(dtype_of(args[0])), receiver)
        if name == "reshape":
            return _array(receiver.values.reshape(_sizes(args[0] if len(args) == 1 else args)), receiver)
        if name == "tolist" and not receiver.random:
            return receiver.values.tolist()
    elif isinstance(receiver, str) and name in TEXT_METHODS and is_plain(args):
        return getattr(receiver, name)(*args)
    elif isinstance(receiver, list) and name in ("append", "extend", "pop"):
        if name == "append" and isinstance(args[0], Once):
            raise TypeError
        result = getattr(receiver, name)(*([items(args[0])] if name == "extend" else args))
        bounded(receiver)
        return result
    elif isinstance(receiver, dict) and name in ("items", "keys", "values"):
        view = Once(getattr(receiver, name)())
        view.again = lambda: list(getattr(receiver, name)())
        return view
    elif (
        isinstance(receiver, dict)
        and name in ("get", "pop", "copy")
        and all(isinstance(a, Scalars) for a in args[:1])
    ):
        return getattr(receiver, name)(*args)
    raise TypeError


def function(call: Call) -> Any:
    name, args = call.name, call.args
    if name in OF_NUMBERS and not call.kwargs and is_plain(plain := list(map(_unguessed, args))):
        result = bounded(OF_NUMBERS[name](*plain))
        return next((_guessed(result, each) for each in args if isinstance(each, Guess)), result)
    if name in OF_TEXTS and all(isinstance(each, Scalars) for each in args):
        return bounded(OF_TEXTS[name](*args))
    match name, args:
        case "len", [value]:
            return len(value.values if isinstance(value, Array) else bounded(value))
        case "range", _:
            numbers = range(*args)
            _limit([len(numbers)])
            return list(numbers)
        case "list" | "iter" | "tuple" | "reversed", [value]:
            kind = {"list": list, "tuple": tuple}.get(name, Once)
            return kind(items(value)[:: -1 if name == "reversed" else 1])
        case "zip", _ if not call.kwargs:
            return Once(zip(*map(items, args), strict=False))
        case "enumerate", [value, *start]:
            return Once(enumerate(items(value), *start, **call.kwargs))
        case "dict", [] | [dict()]:
            return dict(*args, **call.kwargs)
        case "dict", [list(pairs)] if all(isinstance(subscript(pair, 0), Scalars) for pair in pairs):
            return dict(pairs, **call.kwargs)
    return _array_function(call)


def dtype_of(value: Any) -> str:
    name = value.name.rpartition(".")[2] if isinstance(value, Library) else value
    if not isinstance(name, str):
        raise TypeError
    return DTYPE_NAMES[name]


def as_array(value: Any, tensorflow: bool, dtype: Any = None) -> Array:
    """TensorFlow takes Python's numbers for 32 bits, and NumPy for 64."""
    found = list(leaves(value))
    if not all(isinstance(leaf, Scalars | Array) and leaf is not None for leaf in found) or isinstance(
        value, dict
    ):
        raise TypeError
    arrays = [leaf for leaf in found if isinstance(leaf, Array)]
    _limit([sum(each.values.size for each in arrays)])
    if len({isinstance(leaf, str) for leaf in found}) > 1:
        raise TypeError
    texts = bool(found) and isinstance(found[0], str)
    values = np.array(_unwrapped(value), object if texts else None)
    if values.dtype == object and not all(isinstance(each, str) for each in values.flat):
        raise ValueError
    if dtype is not None and values.dtype != object:
        values = values.astype(dtype_of(dtype))
    elif tensorflow and not arrays and values.dtype.kind in "if" and np.all(np.abs(values) < 2**31):
        values = values.astype(f"{values.dtype.kind}4")
    return Array(values, next((each.random for each in arrays if each.random), ""))


def _array_function(call: Call) -> Any:
    library, _, name = call.name.partition(".")
    if library not in ("tf", "np"):
        raise TypeError
    tensorflow, args, kwargs = library == "tf", list(call.args), dict(call.kwargs)
    dtype, floats = kwargs.pop("dtype", None), "float32" if tensorflow else "float64"
    if name.startswith("random."):
        return _drawn(call, name.removeprefix("random."), floats)
    if kwargs.keys() - {"name", "shape"} or ("shape" in kwargs and name not in ("zeros", "ones")):
        raise TypeError
    match name, args:
        case "asarray", [Array() as array] if dtype is None:
            return array
        case "array" | "asarray" | "constant" | "convert_to_tensor" | "cast" | "stack", [value, *rest] if (
            not rest[1:]
        ):
            return as_array(value, tensorflow, rest[0] if rest else dtype)
        case "ragged.constant", [list(rows)]:
            return Ragged(rows)
        case "arange" | "range", [_, *_] if (
            all(isinstance(each, int | float) for each in args) and len(args) < 4
        ):
            start, stop, step = [0, *args, 1] if len(args) == 1 else [*args, 1][:3]
            _limit([math.ceil((stop - start) / step)])
            return as_array(np.arange(start, stop, step).tolist(), tensorflow, dtype)
        case "linspace", [int() | float() as start, int() | float() as stop, int(count)]:
            _limit([count])
            return Array(np.linspace(start, stop, count).astype(dtype_of(dtype or floats)))
        case "zeros" | "ones", _:
            shape = _limit(_sizes(args[0] if args else kwargs["shape"]))
            return Array(np.full(shape, name == "ones", dtype_of(args[1] if args[1:] else dtype or floats)))
        case "reshape", [value, shape]:
            return method(as_array(value, tensorflow), Call("reshape", [shape], {}))
        case "sin" | "cos" | "sqrt" | "exp" | "square", [Array() as value]:
            return _array(getattr(np, name)(value.values), value)
    raise TypeError


class Ragged(list[Any]):
    """The rows of `tf.ragged.constant`."""


def _drawn(call: Call, name: str, floats: str) -> Array:
    """Values of the same shape and range. The shape of an image is left to the sample photos."""
    rng, low, high, dtype = np.random.default_rng(0), 0, 1, floats
    if name in ("rand", "randn"):
        shape: Any = call.args
    elif name in ("random", "sample", "random_sample"):
        shape = call.bound("size")["size"]
    elif call.name == "tf.random.uniform":
        shape, low, high, dtype, _ = call.bound("shape", minval=0, maxval=1, dtype=floats, seed=None).values()
    elif call.name == "tf.random.normal":
        shape, low, high, dtype, _ = call.bound("shape", mean=0, stddev=1, dtype=floats, seed=None).values()
    elif name == "randint":
        low, high, shape, dtype = call.bound("low", high=None, size=(), dtype="int64").values()
        low, high = (0, low) if high is None else (low, high)
    elif name in ("uniform", "normal"):
        low, high, shape = call.bound(
            **{
                "low" if name == "uniform" else "loc": 0,
                "high" if name == "uniform" else "scale": 1,
                "size": (),
            }
        ).values()
    else:
        raise TypeError
    sizes, dtype = _sizes(shape), dtype_of(dtype)
    if not sizes or not isinstance(low, int | float) or not isinstance(high, int | float):
        raise TypeError
    _limit([MOST_VALUES // MOST_DRAWN, *sizes])
    if "int" in dtype:
        values: Any = rng.integers(low, high, sizes)
    else:
        values = (rng.normal if "n" in name[-1:] or name == "normal" else rng.uniform)(
            low, high, sizes
        ).round(2)
    return Array(values.astype(dtype), call.name)


def _of_arrays(function: Callable[[Any, Any], Any], *operands: Any) -> Array:
    if not all(isinstance(each, Array | int | float) for each in operands):
        raise TypeError
    arrays = [each for each in operands if isinstance(each, Array)]
    if any(each.values.dtype == object for each in arrays):
        raise TypeError
    _limit(np.broadcast_shapes(*(each.values.shape for each in arrays)))
    return _array(function(*map(_unwrapped, operands)), max(arrays, key=lambda each: each.random))


def _array(values: Any, like: Array) -> Array:
    return Array(np.asarray(values), like.random)


def _item(values: Any, array: Array) -> Any:
    if isinstance(values, np.generic) and not array.random:
        return bounded(values.item())
    return values if isinstance(values, str) else _array(values, array)


def _unwrapped(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return list(map(_unwrapped, value))
    return value.values if isinstance(value, Array) else value


def _unguessed(value: Any) -> Any:
    return value.value if isinstance(value, Guess) else value


def _guessed(result: Any, guess: Guess) -> Guess:
    if not isinstance(result, int | float) or isinstance(result, bool):
        raise TypeError
    return Guess(result, guess.name)


def _sizes(shape: Any) -> list[int]:
    sizes = list(shape) if isinstance(shape, list | tuple) else [shape]
    if len(sizes) > 8 or not all(isinstance(size, int) for size in sizes):
        raise TypeError
    return sizes


def _limit(sizes: Any) -> Any:
    if (
        not all(isinstance(size, int) for size in sizes)
        or math.prod(max(1, size) for size in sizes) > MOST_VALUES
    ):
        raise OverflowError
    return sizes
