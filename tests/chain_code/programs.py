"""Random programs that hold all that they need, from a grammar much wider than what is read."""

import random
import textwrap

START = """import contextlib, functools, itertools, math, operator
import numpy as np
import tensorflow as tf
a, b, c = 2, 3, 5
xs, ys, zs = [3, 1, 4], [1, 5, 9, 2], [6, 5]
table = {"p": 1, "q": 4}
array = np.array([2, 7, 1, 8])
view = array
f = lambda v: v + a
def g(v, k=2):
    return v * k
"""
NUMBERS, LISTS = ("a", "b", "c"), ("xs", "ys", "zs")
OPERATORS = ["+", "-", "*", "//", "%"] * 4 + ["&", "|", "^", "<<", ">>"]
COMPARISONS = ["<", "<=", ">", ">=", "==", "!="]
EXPRESSIONS = {
    "int": [
        *["{n}", "{k}", "{n}", "({int} {op} {k})"] * 5,
        *[
            "len({list})",
            "{l}[0]",
            "{l}[-1]",
            "sum({list})",
            "max({list})",
            "table['p']",
            "f({int})",
            "g({int})",
        ]
        * 2,
        *[
            "-{n}",
            "+{n}",
            "~{n}",
            "({n} ** 2)",
            "({int} if {test} else {int})",
            "({int} or {int})",
            "({int} and {int})",
        ],
        *[
            "int(array[1])",
            "int(view[0])",
            "g({int}, k={k})",
            "g(*[{k}, {k}])",
            "abs({int})",
            "divmod({int}, {k})[1]",
        ],
        *[
            "({n} := {k})",
            "{l}.pop()",
            "{l}.count(1)",
            "round({int} / {k})",
            "int(f'{{{n}}}'[-1])",
            "int({test})",
        ],
        *[
            "sum(v for v in {l})",
            "next(iter({l}))",
            "table.get('r', {k})",
            "len(f'{{str({n})!r}}')",
            "pow({k}, 2)",
        ],
        *[
            "functools.reduce(operator.add, {list})",
            "math.ceil({int} / 2)",
            "functools.partial(g, k={k})({int})",
        ],
        *[
            "[lambda: v for v in {list}][0]()",
            "[lambda v=v: v for v in {list}][0]()",
            "len('a b,c'.split(sep=','))",
        ],
    ],
    "list": [
        *["{l}", "{l}", "[{int}, {int}]", "list(range({k}))"] * 3,
        *[
            "{l}[1:]",
            "{l}[::-1]",
            "({list} + {list})",
            "({l} * 2)",
            "sorted({list})",
            "sorted({l}, reverse=True)",
        ],
        *[
            "[v {op} {k} for v in {list}]",
            "[v for v in {list} if v {cmp} {k}]",
            "[v + w for v in {l} for w in {l}]",
        ],
        *[
            "[*{l}, {int}]",
            "list(table.values())",
            "list(reversed({l}))",
            "list(map(f, {l}))",
            "array.tolist()",
        ],
        *[
            "[v * w for v, w in zip({l}, {l})]",
            "[v for _, v in enumerate({l}, {k})]",
            "view.tolist()",
            "{l}.copy()",
        ],
        *[
            "list(itertools.accumulate({l}))",
            "sorted(set({l}))",
            "(array {op} {k}).tolist()",
            "max([{l}], key=len)",
        ],
    ],
    "test": [
        *["{int} {cmp} {int}"] * 6,
        *[
            "{k} in {list}",
            "not {n}",
            "{l}",
            "{n} {cmp} {k} {cmp} {n}",
            "({test} and {test})",
            "({test} or {test})",
        ],
        *["{l} is {l}", "{n} is None", "{l} == {l}", "any(v > {k} for v in {l})", "isinstance({n}, int)"],
    ],
    "tensor": [
        *["x", "({tensor} {op} {k})", "({tensor} + {int})", "f({tensor})", "g({tensor})"] * 4,
        *[
            "-x",
            "~x",
            "x ** 2",
            "abs({tensor})",
            "tf.square(x)",
            "tf.maximum({tensor}, {k})",
            "({tensor} {op} x)",
        ],
        *["({tensor} if {condition} else {tensor})", "tf.where({condition}, {tensor}, {tensor})", "(x & 1)"],
        *["({k} // x if x != 0 else x)", "tf.cast({condition}, x.dtype)", "tf.math.floormod({tensor}, {k})"],
        "tf.cond({condition}, lambda: {tensor}, lambda: {tensor})",
    ],
    "condition": [
        *["({tensor} {cmp} {k})"] * 6,
        *[
            "({condition} & {condition})",
            "({condition} | {condition})",
            "({condition} ^ {condition})",
            "~{condition}",
        ],
        *[
            "({condition} and {condition})",
            "({condition} or {condition})",
            "(not {condition})",
            "({k} < x < 9)",
        ],
    ],
    "source": [
        *["range(abs({int}) % 9 + 2)", "from_tensor_slices({list} + [0])"] * 4,
        *["from_tensor_slices(array)", "from_tensor_slices(view)", "range({n}, 12, {k})"],
        "from_generator(lambda: {list} + [1], output_signature=tf.TensorSpec((), tf.int64))",
        "from_generator(lambda: (v + {n} for v in {l}), output_signature=tf.TensorSpec((), tf.int64))",
    ],
    "method": [
        *["map(lambda x: {tensor})"] * 4,
        *[
            "filter(lambda x: {condition})",
            "take(abs({int}) + 2)",
            "skip({int} % 2)",
            "repeat({int} % 2 + 1)",
            "map(f)",
        ],
        *[
            "shuffle({k}, seed={k}, reshuffle_each_iteration=False)",
            "batch({k}).map(tf.reduce_sum)",
            "map(g)",
        ],
        *["shard(2, {int} % 2)", "apply(lambda d: d.take({k}))", "take(**dict(count={k}))", "cache()"],
    ],
}
STATEMENTS = [
    *["{n} = {int}", "{l} = {list}", "{l} = {l}", "{l}.append({int})", "{n} {op}= {k}", "{l} += {list}"] * 2,
    *[
        "{l}[0] = {int}",
        "{l}[-1] += {int}",
        "{l}.extend({list})",
        "{n}, {n} = {int}, {int}",
        "table['p'] = {int}",
    ],
    *[
        "{l}.reverse()",
        "{l}.sort()",
        "{l}.insert(0, {k})",
        "del {l}[0]",
        "{l}[1:] = {list}",
        "{l} *= 2",
        "{n}: int = 4",
    ],
    *[
        "{n}, *{l} = {list} + [1, 2]",
        "{n} = {n} = {int}",
        "table.update(p={k})",
        "table |= dict(p={k})",
        "assert {k}",
    ],
    *[
        "array += {k}",
        "array[0] = {k}",
        "view = array[1:]",
        "view = array.copy()",
        "view *= 2",
        "array.sort()",
    ],
    *[
        "view = np.ravel(array)",
        "np.add(array, 1, out=array)",
        "add = {l}.append\nadd({k})",
        "list.append({l}, {k})",
    ],
    *[
        "pair = ({l}, {l})\npair[0].append({k})",
        "operator.setitem({l}, 0, {k})",
        "[{l}.append(v) for v in (1, 2)]",
    ],
    *["f = lambda v: v {op} {k}", "f = lambda v, n={n}: v + n", "f = functools.partial(g, k={k})", "f = g"],
    *["if {test}:\n{block}", "if {test}:\n{block}\nelse:\n{block}", "for i in range({k}):\n{block}"] * 2,
    *[
        "for {n} in list({l}):\n{block}",
        "for i in range(4):\n    if {test}:\n        break\n{block}\nelse:\n{block}",
    ],
    *["for i in range(3):\n    if {test}:\n        continue\n{block}", "for i in range(70):\n    {n} += 1"],
    *[
        "for v in xs:\n    if len(xs) < 6:\n        xs.append(v + 1)",
        "for i, v in enumerate(ys):\n    ys[-1] = v + i",
    ],
    *[
        "for key, v in table.items():\n    table['q'] = v + 1",
        "i = 0\nwhile i < {k}:\n    i += 1\n    {n} += i",
    ],
    *[
        "try:\n    {n} = {k} // ({int} % 2)\nexcept ZeroDivisionError:\n{block}",
        "try:\n{block}\nfinally:\n{block}",
    ],
    *[
        "with contextlib.suppress(KeyError):\n    {n} = table['r']\n{block}",
        "with tf.device('/cpu:0'):\n{block}",
    ],
    *[
        "match {int} % 2:\n    case 0:\n        {n} = 7\n    case _:\n        {l}.append(3)",
        "exec('{n} = {k}')",
    ],
    *["def h():\n    global a, b, c\n    {n} = {int}\nh()", "def h(into):\n    into.append({k})\nh({l})"] * 2,
    *[
        "def h():\n    global a\n    a += 1\n    return 0\nsorted({l}, key=lambda _: h())",
        "globals()['{n}'] = {k}",
    ],
    "def h(into=[]):\n    into.append({k})\n    return into\nh()\n{l} = h()",
    "def h():\n    n = 0\n    def up():\n        nonlocal n\n        n += {k}\n    up()\n    return n\n{n} = h()",
    "def h(n):\n    for v in {l}:\n        if v > n:\n            return v\n    return 0\n{n} = h({k})",
    "def h():\n    for v in {l}:\n        yield v + {n}\n{l} = list(h())",
    "def h():\n    row = []\n    for v in range(2):\n        row.append(v)\n"
    "        yield row\n{l} = [len(r) for r in h()]",
    "later = (v + a for v in {l})\na = {k}\n{l} = list(later) + list(later) + [1]",
    "def twice(inner):\n    return lambda v: inner(inner(v))\n@twice\ndef f(v):\n    return v + {k}",
    "@tf.function\ndef f(v):\n    return v {op} {k}\nf = g",
    "@functools.lru_cache\ndef h(v):\n    return v + a\n{n} = h(1)\na += 1\n{n} = h(1)",
    "class Settings:\n    size = {int}\n    rows = {list}\nSettings.size += 1\n{n}, {l} = Settings.size, Settings.rows",
    "class Box:\n    def put(self):\n        global a\n        a = {k}\n"
    "        {l}.append(1)\nbox = Box()\na = 1\nbox.put()",
]
ON_DATASETS = [
    *["ds = ds.{method}"] * 12,
    *["ds.{method}", "other = ds\nds = other.{method}", "if {test}:\n    ds = ds.{method}"],
    *["for i in range(2):\n    ds = ds.{method}", "def h(d):\n    return d.{method}\nds = h(ds)"],
    *[
        "def h():\n    global ds\n    ds = ds.{method}\nh()",
        "held = [ds]\nheld[0] = held[0].{method}\nds = held[0]",
    ],
    *["ds = ds.concatenate(ds.{method})", "ds = getattr(ds, 'take')({k})", "ds = ds.take(len(list(ds)) - 1)"],
    "def h(x):\n    if {condition}:\n        x = {tensor}\n    return x + 1\nds = ds.map(h)",
    "def h(x):\n    for k in range({k}):\n        x += k\n    return x\nds = ds.map(h)",
    "def h(x):\n    row = dict(v=x)\n    if {condition}:\n        row['v'] = x + {k}\n"
    "    return row['v']\nds = ds.map(h)",
    "def h(x):\n    return x + {n}\nds = ds.map(lambda x: tf.py_function(h, [x], x.dtype))",
    "try:\n    ds = ds.take({k} // ({int} % 2))\nexcept ZeroDivisionError:\n    ds = ds.skip(1)",
]


class Filler(dict):
    def __init__(self, draws, depth):
        self.draws, self.depth = draws, depth

    def __missing__(self, kind):
        simple = {"n": NUMBERS, "l": LISTS, "k": "1234", "op": OPERATORS, "cmp": COMPARISONS}
        if kind in simple:
            return self.draws.choice(simple[kind])
        choices = STATEMENTS if kind == "block" else EXPRESSIONS[kind]
        text = self.filled(choices[:2] if self.depth > 2 else choices)
        return textwrap.indent(text, "    ") if kind == "block" else text

    def filled(self, templates):
        return self.draws.choice(templates).format_map(Filler(self.draws, self.depth + 1))


def program(seed):
    """Its Dataset is called `ds`."""
    draws = random.Random(seed)
    fill = Filler(draws, 0).filled
    lines = [fill(STATEMENTS) for _ in range(draws.randint(1, 4))]
    lines.append(fill(["ds = tf.data.Dataset.{source}"]))
    lines += [fill(STATEMENTS if draws.random() < 0.3 else ON_DATASETS) for _ in range(draws.randint(0, 3))]
    return START + "\n".join(lines) + "\n"
