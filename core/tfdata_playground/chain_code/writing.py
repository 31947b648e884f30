"""A chain as the few lines that a person would write, one for each card. Below its helpers, it runs."""

import builtins
import keyword
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

from tfdata_playground.access import ANYWHERE, Access
from tfdata_playground.chain_code import comments, lines, outputs
from tfdata_playground.chain_code.reading import is_read_as
from tfdata_playground.codegen.layout import Flow
from tfdata_playground.codegen.literals import Raw, call, literal
from tfdata_playground.pipeline.document import Node, Pipeline
from tfdata_playground.pipeline.program import Piece, Program, generate
from tfdata_playground.stages.base import MapStage

WITH_SEEDS = f'''\
def {comments.SEEDED}(ds, seed):
    """Each element with a seed for a stateless op. Runs repeat, and epochs differ."""
    seeds = tf.data.Dataset.random(seed, rerandomize_each_iteration=True).batch(2)
    return tf.data.Dataset.zip(ds, seeds)'''
RESERVED = {*dir(builtins), *keyword.kwlist, comments.SEEDED, "outputs"}


@dataclass(frozen=True)
class ChainCode:
    text: str
    helpers: str
    """The imports, constants and functions that `text` needs."""
    nodes: list[str]
    """For each line of `text`: its node, or nothing."""


def write(pipeline: Pipeline, access: Access = ANYWHERE, program: Program | None = None) -> ChainCode:
    return _Writer(pipeline, access, program or generate(pipeline, access)).code()


class _Writer:
    def __init__(self, pipeline: Pipeline, access: Access, program: Program) -> None:
        self.pipeline, self.access, self.program = pipeline, access, program
        used = pipeline.ancestors(*pipeline.outputs.values())
        self.nodes = [node for node in pipeline.nodes if node.id in used]
        self.readers = Counter(
            [*(each for node in self.nodes for each in node.inputs), *pipeline.outputs.values()]
        )
        texts = [line.text for block in program.definitions for line in block]
        texts += [line.text for piece in program.pieces.values() for line in piece.lines if line.setup]
        self.taken = RESERVED | {"paths", "labels", "mask_paths", "class_names", "arrays"}
        self.taken |= {name for text in texts for name in _defined(text)}
        self.variables: dict[str, str] = {}
        self.hoisted: set[str] = set()
        self.blocks: dict[str, None] = {}
        self.inlined: set[str] = set()

    def code(self) -> ChainCode:
        written: list[tuple[str, str]] = []
        for node in self.nodes:
            inputs = [self.variables[each] for each in node.inputs]
            variable = self.variables[node.id] = self._variable(node)
            if inputs[:1] != [variable] and written:
                written.append(("", ""))
            if not node.enabled and inputs[0] != variable:
                written.append((f"{variable} = {inputs[0]}", ""))
                inputs[0] = variable
            written.append(
                (f"{'# ' if not node.enabled else ''}{variable} = {self._expression(node, inputs)}", node.id)
            )
        if not self._outputs_are_plain():
            named = {name: Raw(self.variables[end]) for name, end in self.pipeline.outputs.items()}
            written += [("", ""), (f"outputs = {literal(named)}", "")]
        kept = [block for block in self.program.definitions if block[0].node not in self.inlined]
        blocks = [*("\n".join(line.text.rstrip() for line in block) for block in kept), *self.blocks]
        return ChainCode(
            "\n".join(text for text, _ in written), "\n\n".join(blocks) + "\n", [id for _, id in written]
        )

    def _outputs_are_plain(self) -> bool:
        """Whether reading finds them, under their names and in their order, without being told."""
        ends, names = self.pipeline.outputs, list(self.pipeline.outputs)
        order = [node.id for node in self.nodes]
        found = outputs.train_first(sorted(names, key=lambda name: order.index(ends[name])))
        return found == names and all(
            self.readers[end] == 1 and self.variables[end] == name for name, end in ends.items()
        )

    def _variable(self, node: Node) -> str:
        """A stage takes over its input's variable, unless something else reads that too."""
        if node.inputs and self.readers[node.inputs[0]] == 1:
            return self.variables[node.inputs[0]]
        last = node.id
        for later in self.nodes:
            if later.inputs[:1] == (last,) and self.readers[last] == 1:
                last = later.id
        names = [name for name, end in self.pipeline.outputs.items() if end == last]
        on_a_main_line = any(node in self.pipeline.chain(name) for name in self.pipeline.outputs)
        wanted = names[0] if names else "ds" if on_a_main_line else "other"
        return self._fresh(wanted, () if names else tuple(self.pipeline.outputs))

    def _fresh(self, wanted: str, also_taken: tuple[str, ...] = ()) -> str:
        candidates = (wanted if number == 1 else f"{wanted}_{number}" for number in count(1))
        name = next(each for each in candidates if each not in self.taken and each not in also_taken)
        self.taken.add(name)
        return name

    def _flow_into(self, node: Node) -> Flow | None:
        while node.inputs and not (node := self.pipeline.node(node.inputs[0])).enabled:
            pass
        return self.program.flows.get(node.id)

    def _expression(self, node: Node, inputs: list[str]) -> str:
        flow = self._flow_into(node) if node.inputs else Flow()
        plain = lines.spelt_out(node, inputs, flow, self.program.flows, self.access)
        simple = node.kind in lines.ALWAYS_READ_BACK
        if plain and (simple or (flow and is_read_as(plain, inputs[:1], node, flow, self.access))):
            self.inlined.update(each.id for each in node.walk())
            return plain
        piece = self.program.pieces.get(node.id)
        told: tuple[str, ...] = ()
        if not node.inputs:
            code = self._source(node, piece)
        elif mapped := self._mapped(node, inputs[0], piece):
            code, told = mapped
        else:
            name = self._function(f"{node.kind}_stage", piece)
            code = call(f"{inputs[0]}.apply", *map(Raw, [name, *inputs[1:]]))
        return f"{code}  {comments.MARK}{comments.written(node, told)}"

    def _source(self, node: Node, piece: Piece | None) -> str:
        """Sample photos and class folders are one line, after a helper has listed them."""
        if (
            piece
            and len(piece.lines) == 2
            and "tf.constant(paths)" in piece.lines[1].text
            and not self.hoisted
        ):
            self.hoisted.add(node.id)
            self.blocks[piece.lines[0].text] = None
            return re.sub(r"tf\.constant\((\w+)\)", r"\1", piece.lines[1].text.partition(" = ")[2])
        return f"{self._function(f'{node.kind}_source', piece)}()"

    def _mapped(self, node: Node, ds: str, piece: Piece | None) -> tuple[str, tuple[str, ...]] | None:
        """The code, and the settings that are in it. `None` unless the card is one `map`."""
        if not issubclass(node.definition, MapStage) or not lines.is_valid(node):
            return None
        name = node.kind if node.kind != "map" else "transform"
        told: tuple[str, ...] = ("num_parallel_calls", "deterministic")
        if piece:
            *before, last = (line.text for line in piece.lines)
            found = re.fullmatch(r"\w+ = \w+\.map\((\w+).*", last)
            if before[:1] and before[0].startswith("seeds = "):
                self.blocks[WITH_SEEDS] = None
                ds, told = call(comments.SEEDED, Raw(ds), node.params["seed"]), (*told, "seed")
            elif not found or any(re.search(rf"\b{piece.reads[0]}\b", text) for text in before):
                return None
            elif before:
                self.blocks["\n".join(before).strip()] = None
            name = found[1] if found else name
        return call(f"{ds}.map", Raw(name), **lines.parallel(node)), told

    def _function(self, wanted: str, piece: Piece | None) -> str:
        """A helper with all the statements of a stage. One that is off or has a problem has no statements."""
        if piece is None:
            return wanted
        name, body = self._fresh(wanted), [line.text for line in piece.lines]
        if shared := list(self._needed_elsewhere(piece)):
            body.insert(0, f"global {', '.join(shared)}")
        indented = (f"    {text}".rstrip() for text in [*body, f"return {piece.gives}"])
        self.blocks["\n".join([f"def {name}({', '.join(piece.reads)}):", *indented])] = None
        return name

    def _needed_elsewhere(self, piece: Piece) -> Iterator[str]:
        """What it works out and another output uses too, such as a vocabulary."""
        others = "\n".join(
            line.text for each in self.program.pieces.values() if each is not piece for line in each.lines
        )
        names = dict.fromkeys(name for line in piece.lines if line.setup for name in _defined(line.text))
        return (
            name
            for name in names
            if name not in ("examples", "values", "axes") and re.search(rf"\b{name}\b", others)
        )


def _defined(text: str) -> list[str]:
    """The names that a line at the margin defines."""
    if found := re.match(r"def (\w+)|(\w+) = |import (?:\w+ as )?(\w+)", text):
        return [next(filter(None, found.groups()))]
    return text.partition(" import ")[2].split(", ") if text.startswith("from ") else []
