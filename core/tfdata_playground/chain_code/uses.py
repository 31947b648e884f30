"""What code does with its data, from the calls that it makes. Its comments and messages say nothing."""

import ast
from dataclasses import dataclass

from tfdata_playground.chain_code.effects import Function
from tfdata_playground.splits import is_for_evaluation, words_of

DECODERS = {
    "read_file",
    "decode_jpeg",
    "decode_png",
    "decode_image",
    "decode_bmp",
    "decode_gif",
    "imread",
    "load_img",
}
IMAGE_LAYERS = {"Rescaling", "Resizing", "CenterCrop", "Conv2D"} | {
    f"Random{what}" for what in ("Flip", "Rotation", "Zoom", "Crop", "Contrast", "Brightness", "Translation")
}
PICTURES = {"image", "images", "img", "imgs", "photo", "photos", "picture", "pictures"}
TEXTS = {"text", "texts", "sentence", "sentences", "review", "reviews", "tweets", "corpus", "imdb", "docs"}
LOADING = {"load", "read", "parse", "decode", "open", "process"}


@dataclass(frozen=True)
class Uses:
    calls: frozenset[str] = frozenset()
    """The last part of each name that is called, or handed to `map`."""
    decodes: bool = False
    """It makes images from files."""
    changes_images: bool = False
    reads_text: bool = False
    takes_pairs: bool = False
    holds_out: bool = False
    """It has data that is named as for evaluation."""

    @property
    def parses_records(self) -> bool:
        return not self.calls.isdisjoint({"parse_example", "parse_single_example"})

    @property
    def reads_records_or_lines(self) -> bool:
        return not self.calls.isdisjoint({"TFRecordDataset", "TextLineDataset"})


def uses_in(tree: ast.Module) -> Uses:
    """Where the calls do not tell, the names of the mapped functions and of the elements' parts may."""
    nodes = list(ast.walk(tree))
    calls = [node for node in nodes if isinstance(node, ast.Call)]
    handed = [
        call.args[0] for call in calls if _last(call.func) in ("map", "filter", "interleave") and call.args
    ]
    handed.sort(key=lambda each: (each.lineno, each.col_offset))
    defined = {node.name: node for node in nodes if isinstance(node, ast.FunctionDef)}
    mapped = [defined.get(_last(each), each) for each in handed]
    inside = [node.func for each in mapped for node in ast.walk(each) if isinstance(node, ast.Call)]
    named = [each for each in (*mapped, *inside) if isinstance(each, ast.Name) and each.id not in defined]
    undefined = [set(words_of(each.id)) for each in named]
    parts = _parts(nodes, mapped)
    told = {
        word for each in (*undefined, *(words_of(name) for names in parts for name in names)) for word in each
    }
    called = {_last(each) for each in (*(call.func for call in calls), *handed)}
    modules = {
        _last(node.value) for node in nodes if isinstance(node, ast.Attribute) and _is_of_tf(node.value)
    }
    return Uses(
        frozenset(called),
        decodes=bool(called & DECODERS)
        or any(each & LOADING and each & {*PICTURES, "path"} for each in undefined),
        changes_images=bool("image" in modules or called & IMAGE_LAYERS or told & {*PICTURES, "augment"}),
        reads_text=bool("TextVectorization" in called or "strings" in modules or told & TEXTS),
        takes_pairs=len(parts[0]) > 1 if parts else "fit" in called,
        holds_out=any(map(is_for_evaluation, _names(nodes))),
    )


def _parts(nodes: list[ast.AST], mapped: list[ast.FunctionDef | ast.expr]) -> list[list[str]]:
    """What each mapped function, and each loop over a name or its `take`, calls the parts of an element."""
    found = [[arg.arg for arg in each.args.args] for each in mapped if isinstance(each, Function)]
    for loop in (node for node in nodes if isinstance(node, ast.For)):
        if isinstance(loop.iter, ast.Name) or _last(getattr(loop.iter, "func", loop.iter)) == "take":
            found.append(_names(list(ast.walk(loop.target))))
    return found


def _names(nodes: list[ast.AST]) -> list[str]:
    return [node.id for node in nodes if isinstance(node, ast.Name)]


def _last(node: ast.expr) -> str:
    return node.attr if isinstance(node, ast.Attribute) else getattr(node, "id", "")


def _is_of_tf(node: ast.expr) -> bool:
    return isinstance(node, ast.Attribute) and _last(node.value) in ("tf", "tensorflow")
