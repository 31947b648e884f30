"""Changes to a script's pipeline as a diff of its text, where that is a mechanical matter."""

import ast
import inspect
import itertools
import json
import linecache
import re
from collections.abc import Iterable, Sequence

import tensorflow as tf

from tfdata_playground.changes import (
    Change,
    FunctionText,
    Give,
    Insert,
    Keep,
    Move,
    Place,
    Remove,
    Rewrite,
    Set,
    Shift,
    Subset,
)
from tfdata_playground.engine.graph.chain import Chain
from tfdata_playground.engine.graph.ops import Op, main_path, upstream
from tfdata_playground.engine.plain.failures import Site
from tfdata_playground.engine.source.discarding import discarded_at
from tfdata_playground.engine.source.methods import Lines, Method, insertion, removal
from tfdata_playground.engine.source.patches import patch_for
from tfdata_playground.engine.source.source_text import (
    SourceText,
    Splice,
    argument_node,
    call_at,
    called_name,
    source_of,
)


class _NotMechanical(Exception):
    pass


def diff(chain: Chain, changes: Sequence[Change], folder: str) -> str:
    """With paths from `folder`. Empty if one of the changes cannot be made by splicing text."""
    texts = edited(chain, changes).items()
    return "".join(patch_for(file, "".join(linecache.getlines(file)), text, folder) for file, text in texts)


def edited(chain: Chain, changes: Sequence[Change]) -> dict[str, str]:
    """The new text of each file that changes. Empty as for `diff`."""
    draft = _Draft({op.key: op for op in upstream(*chain.ends.values(), *chain.unread)})
    try:
        for change in changes:
            draft.apply(change)
        return {file: _spliced(file, splices) for file, splices in draft.splices().items()}
    except (_NotMechanical, SyntaxError):
        return {}


class _Draft:
    """Changes gathered by stage, so that a call can be edited, moved, and then moved again."""

    def __init__(self, ops: dict[str, Op]) -> None:
        self._ops = ops
        self._edits: dict[tuple[str, object], tuple[str, Splice]] = {}
        """Within a stage's call or its function. The key's second part is what is edited."""
        self._taken_out: set[str] = set()
        self._arrivals: dict[Place, list[str | Insert]] = {}
        """At places in the original text: the stages moved there, and the new ones."""

    def apply(self, change: Change) -> None:
        match change:
            case Rewrite(_, file, start, end, text):
                self._edits["", change] = file, (start, end, text)
            case Keep(stage):
                self._edits["", change] = _kept(self._op(stage))
            case Set(stage, name, value):
                method, name = self._method(stage), "filename" if name == "file" else name
                utility = self._op(stage).utility
                names = list(utility.arguments) if utility else _parameters(called_name(method.call))
                if name not in names:
                    raise _NotMechanical
                splice = method.source.with_argument(method.call, name, _written(value), names.index(name))
                self._edits[stage, name] = method.file, splice
                if _needs_tf(value):
                    self._import_tensorflow(method)
            case Subset(stage):
                self._edits["", change] = self._method(stage).file, self._called_for(change)
            case Shift(stage, name, start):
                self._edits[stage, name] = self._method(stage).file, self._shifted(stage, name, start)
            case Give(file, end, name, value):
                self._edits["", change] = file, _given(Site(file, end[0], end), name, value)
            case Remove(stage):
                self._check_alone(stage)
                self._take_out(stage)
            case Insert(kind, at, params) if _is_method(kind, dict(params)):
                self._check_alone(at.stage)
                if any(_needs_tf(value) for _, value in params):
                    self._import_tensorflow(self._method(at.stage))
                self._put(change, at)
            case Move(stage, to):
                self._take_out(stage)
                _check_movable(self._method(stage), self._method(self._put(stage, to).stage))
            case _:
                raise _NotMechanical

    def splices(self) -> dict[str, list[Splice]]:
        found = [edit for (stage, _), edit in self._edits.items() if stage not in self._taken_out]
        inserted: dict[tuple[str, int], str] = {}
        with_comments = set()
        # What follows one line comes before what precedes the next.
        for place in sorted(self._arrivals, key=lambda place: place.before):
            anchor = self._method(place.stage)
            for arrival in self._arrivals[place]:
                lines = Lines.of(self._method(arrival)) if isinstance(arrival, str) else None
                offset, text = insertion(self._text(arrival), lines, anchor, place)
                inserted[anchor.file, offset] = inserted.get((anchor.file, offset), "") + text
                if Lines.of(anchor):
                    with_comments.add(arrival)
        found += [(file, (offset, offset, text)) for (file, offset), text in inserted.items()]
        for stage in self._taken_out:
            method = self._method(stage)
            found.append((method.file, removal(method, stage in with_comments)))
        files: dict[str, dict[tuple[int, int, str], None]] = {}
        for file, splice in found:
            files.setdefault(file, {})[splice] = None
        return {file: list(splices) for file, splices in files.items()}

    def _take_out(self, stage: str) -> None:
        self._taken_out.add(stage)
        for place, arrivals in self._arrivals.items():
            self._arrivals[place] = [arrival for arrival in arrivals if arrival != stage]

    def _put(self, arrival: str | Insert, place: Place) -> Place:
        for anchor, arrivals in self._arrivals.items():
            if place.stage in arrivals:  # beside a stage that has itself been moved
                arrivals.insert(arrivals.index(place.stage) + (not place.before), arrival)
                return anchor
        arrivals = self._arrivals.setdefault(place, [])
        arrivals.insert(len(arrivals) if place.before else 0, arrival)
        return place

    def _text(self, arrival: str | Insert) -> str:
        if isinstance(arrival, Insert):
            first = _parameters(arrival.kind)[:1]
            arguments = (
                _written(v) if name in first else f"{name}={_written(v)}" for name, v in arrival.params
            )
            return f".{arrival.kind}({', '.join(arguments)})"
        method = self._method(arrival)
        edits = [splice for (stage, _), (_, splice) in self._edits.items() if stage == arrival]
        growth = sum(len(text) - (end - start) for start, end, text in edits)
        return method.source.spliced(edits)[method.dot : method.end + growth]

    def _import_tensorflow(self, method: Method) -> None:
        source = method.source
        if "tensorflow as tf" in source.text:
            return
        imports = [each for each in source.tree.body if isinstance(each, ast.Import | ast.ImportFrom)]
        if not (earlier := [each for each in imports if source.end(each) < method.dot]):
            raise _NotMechanical
        end = source.text.index("\n", source.end(earlier[-1]))
        self._edits["", method.file] = method.file, (end, end, "\nimport tensorflow as tf")

    def _shifted(self, stage: str, name: str, start: int) -> Splice:
        method, utility = self._method(stage), self._op(stage).utility
        given = argument_node(method.call, name, list(utility.arguments).index(name)) if utility else None
        if given is None:
            raise _NotMechanical
        text = method.source.of(given)
        plain = isinstance(given, ast.Name | ast.Attribute | ast.Subscript | ast.Call)
        return (
            method.source.start(given),
            method.source.end(given),
            f"{text if plain else f'({text})'}[{start}:]",
        )

    def _called_for(self, change: Subset) -> Splice:
        """The utility's call with its new arguments, and the maps below it, in place of the cut's whole expression."""
        path = main_path(self._op(change.stage))[:-1]
        start = next(op for op in reversed(path) if op.utility)
        cut, call = self._method(change.stage), self._method(start.key)
        if (
            not start.utility
            or cut.file != call.file
            or call.statement not in cut.source.block(cut.statement)
        ):
            raise _NotMechanical
        source, names = call.source, list(start.utility.arguments)
        arguments = change.arguments(start.utility.arguments["seed"]).items()
        edits = [
            source.with_argument(call.call, name, _written(value), names.index(name))
            for name, value in arguments
        ]
        growth = sum(len(text) - (end - begin) for begin, end, text in edits)
        text = source.spliced(edits)[source.start(call.call) : call.end + growth]
        text += "".join(self._text(op.key) for op in path[path.index(start) + 1 :])
        return source.start(cut.call), cut.end, text

    def _check_alone(self, stage: str) -> None:
        """A line that builds several outputs cannot gain or lose a stage for one of them."""
        op = self._op(stage)
        if any(
            other is not op and (other.site, other.name) == (op.site, op.name) for other in self._ops.values()
        ):
            raise _NotMechanical

    def _op(self, stage: str) -> Op:
        if stage not in self._ops:
            raise _NotMechanical
        return self._ops[stage]

    def _method(self, stage: str) -> Method:
        op = self._op(stage)
        found = call_at(op.site)
        if not (op.site and found and (op.utility or isinstance(found[1].func, ast.Attribute))):
            raise _NotMechanical
        source, call = found
        starred = any(isinstance(a, ast.Starred) for a in call.args) or any(
            k.arg is None for k in call.keywords
        )
        if not _is_call_of(source, call, op.name) or starred:  # it is inside a library's function
            raise _NotMechanical
        return Method(op.site.file, source, call, getattr(call.func, "value", call.func))


def _parameters(method: str) -> list[str]:
    """Those of one of a Dataset's methods, in order. Empty if there is no such method."""
    function = getattr(tf.data.Dataset, method, None)
    names = inspect.signature(function).parameters if callable(function) else ()
    return [name for name in names if name != "self"]


def _is_method(kind: str, params: Iterable[str]) -> bool:
    """Whether a new stage can be written as one call, with its parameters as they are."""
    known = _parameters(kind)
    return bool(known) and set(params) <= set(known)


def _spliced(file: str, splices: list[Splice]) -> str:
    source = source_of(file)
    ordered = sorted(splices, key=lambda splice: splice[:2])
    # Two new arguments for one call may share a place. Two new calls there have no known order.
    clash = (
        a[1] > b[0] or (a[:2] == b[:2] and not a[2].startswith(",")) for a, b in itertools.pairwise(ordered)
    )
    if source is None or any(clash):
        raise _NotMechanical
    ast.parse(changed := source.spliced(splices))
    return changed


def _needs_tf(value: object) -> bool:
    return value == "AUTOTUNE" or (isinstance(value, FunctionText) and "tf." in value)


def _written(value: object) -> str:
    if value == "AUTOTUNE":
        return "tf.data.AUTOTUNE"
    if isinstance(value, FunctionText):
        return value
    if isinstance(value, str):
        return json.dumps(value, ensure_ascii=False)
    return f"{value:_}" if type(value) is int and value >= 100_000 else repr(value)


def _is_call_of(source: SourceText, call: ast.Call, name: str) -> bool:
    """By its own name, or by one that the script has given it."""
    called = re.escape(called_name(call))
    alias = rf"^\s*{called} = [\w.]*\b{re.escape(name)}$|\b{re.escape(name)} as {called}\b"
    return called_name(call) == name or bool(re.search(alias, source.text, re.MULTILINE))


def _given(site: Site, name: str, value: int | None) -> Splice:
    if (found := call_at(site)) is None or any(keyword.arg is None for keyword in found[1].keywords):
        raise _NotMechanical
    source, call = found
    keyword = next((keyword for keyword in call.keywords if keyword.arg == name), None)
    earlier = [source.end(each) for each in call.args] + [source.end(each) for each in call.keywords]
    earlier = [end for end in earlier if keyword and end <= source.start(keyword)]
    if value is None and keyword and earlier:
        return source.text.index(",", max(earlier)), source.end(keyword), ""
    return source.with_argument(call, name, _written(value))


def _check_movable(method: Method, anchor: Method) -> None:
    """The call must run under the same conditions at its new place, and find its names as they were."""
    source, statements = method.source, (method.statement, anchor.statement)
    if anchor.file != method.file or anchor.statement not in (block := source.block(method.statement)):
        raise _NotMechanical
    wrappers = (ast.IfExp, ast.Lambda, ast.comprehension, ast.ListComp, ast.GeneratorExp, ast.DictComp)
    if any(isinstance(node, wrappers) for m in (method, anchor) for node in source.ancestors(m.call)):
        raise _NotMechanical
    first, last = sorted(map(block.index, statements))
    used = {
        n.id
        for a in [*method.call.args, *method.call.keywords]
        for n in ast.walk(a)
        if isinstance(n, ast.Name)
    }
    for node in (node for statement in block[first:last] for node in ast.walk(statement)):
        stored = isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
        if (getattr(node, "id", "") if stored else getattr(node, "name", "")) in used:
            raise _NotMechanical


def _kept(op: Op) -> tuple[str, Splice]:
    site = discarded_at(op.origin) if op.origin else None
    found = call_at(site)
    if not (site and found and isinstance(found[0].parent(found[1]), ast.Expr)):
        raise _NotMechanical
    source, call = found
    start: ast.expr = call
    while isinstance(start, ast.Call) and isinstance(start.func, ast.Attribute):
        start = start.func.value
    if isinstance(start, ast.Call) and len(start.args) == 1:  # a function of the Dataset
        start = start.args[0]
    if not isinstance(start, ast.Name | ast.Attribute):
        raise _NotMechanical
    offset = source.start(source.statement(call))
    return site.file, (offset, offset, f"{source.of(start)} = ")
