"""A chain as the few lines that a person would write, one for each card. Below its helpers, it runs."""

import builtins
import keyword
import symtable
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count

from tfdata_playground.access import ANYWHERE, Access
from tfdata_playground.chain_code import comments, outputs
from tfdata_playground.chain_code.reading import is_read_as
from tfdata_playground.codegen.layout import Flow
from tfdata_playground.codegen.literals import Raw, call, literal
from tfdata_playground.codegen.module import Line, Module
from tfdata_playground.codegen.writer import StageWriter
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.pipeline.document import Node, Pipeline
from tfdata_playground.pipeline.program import Program, generate
from tfdata_playground.stages.base import MapStage, Stage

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
        made = [line for piece in program.pieces.values() for line in piece.lines if line.setup]
        self.taken = RESERVED | {"paths", "labels", "mask_paths", "class_names", "arrays"}
        self.taken |= _names(
            [*(line for block in program.definitions for line in block), *made], defined=True
        )
        self.variables: dict[str, str] = {}
        self.hoisted = False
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
        inlined = [line for block in self.program.definitions if block not in kept for line in block]
        if _names(inlined, defined=True) & _names(map(Line, self.blocks), defined=False):
            kept = self.program.definitions  # a helper builds the stages above it again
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

    def _expression(self, node: Node, inputs: list[str]) -> str:
        flow = self.program.flows.get(self.pipeline.active(node.inputs[0])) if node.inputs else Flow()
        stage = node.definition
        always = bool(stage.signature or stage.is_one_call)  # a division by 255 would be read as `normalize`
        plain = self._one_line(node, inputs, Flow() if always else flow)
        if plain and (always or (flow and is_read_as(plain, inputs[:1], node, flow, self.access))):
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

    def _one_line(self, node: Node, inputs: list[str], flow: Flow | None) -> str:
        """`flow` is what comes in."""
        if flow is None or (stage := _exact(node)) is None:
            return ""
        body, within = "inner", flow
        for inner in node.body:
            if not (
                inner.enabled
                and inner.id in self.program.flows
                and (body := self._one_line(inner, [body], within))
            ):
                return ""
            within = self.program.flows[inner.id]
        try:
            return stage.one_line(
                StageWriter(Module(self.access), node.id, "ds", [(each, flow) for each in inputs]), body
            )
        except PlaygroundError:
            return ""

    def _source(self, node: Node, piece: StageWriter | None) -> str:
        """Sample photos and class folders are one line, after a helper has listed them."""
        if piece and piece.listing and not self.hoisted:
            self.hoisted = True
            self.blocks[piece.listing[0].text] = None
            return piece.listing[1]
        return f"{self._function(f'{node.kind}_source', piece)}()"

    def _mapped(self, node: Node, ds: str, piece: StageWriter | None) -> tuple[str, tuple[str, ...]] | None:
        """The code, and the settings that are in it. `None` unless the card is one `map`."""
        stage, mapped = _exact(node), piece and piece.mapped
        if not isinstance(stage, MapStage) or (piece and not mapped):
            return None
        name = mapped.function if mapped else node.kind if node.kind != "map" else "transform"
        told: tuple[str, ...] = ("num_parallel_calls", "deterministic")
        if mapped and mapped.seed is not None:
            self.blocks[WITH_SEEDS] = None
            ds, told = call(comments.SEEDED, Raw(ds), mapped.seed), (*told, "seed")
        elif mapped and mapped.needs:
            self.blocks["\n".join(line.text for line in mapped.needs).strip()] = None
        return call(f"{ds}.map", Raw(name), **stage.parallel_settings()), told

    def _function(self, wanted: str, piece: StageWriter | None) -> str:
        """A helper with all the statements of a stage. One that is off or has a problem has no statements."""
        if piece is None:
            return wanted
        name, body = self._fresh(wanted), [line.text for line in piece.lines]
        if shared := self._needed_elsewhere(piece):
            body.insert(0, f"global {', '.join(shared)}")
        indented = (f"    {text}".rstrip() for text in [*body, f"return {piece.ds}"])
        self.blocks["\n".join([f"def {name}({', '.join(read for read, _ in piece.inputs)}):", *indented])] = (
            None
        )
        return name

    def _needed_elsewhere(self, piece: StageWriter) -> list[str]:
        """What it works out and another output uses too, such as a vocabulary."""
        others = [line for each in self.program.pieces.values() if each is not piece for line in each.lines]
        own = _names([line for line in piece.lines if line.setup], defined=True)
        return sorted(own & _names(others, defined=False) - {"examples", "values", "axes"})


def _exact(node: Node) -> Stage | None:
    """With numbers as numbers: a card also takes "3" for 3."""
    try:
        stage = node.definition.parse(node.params)
    except PlaygroundError:
        return None
    return stage if all(getattr(stage, name) == value for name, value in node.params.items()) else None


def _names(lines: Iterable[Line], defined: bool) -> set[str]:
    """Those that the lines define, or else all the global ones that they have."""
    tables = [symtable.symtable("\n".join(line.text for line in lines), "code", "exec")]
    if defined:
        return {
            name.get_name() for name in tables[0].get_symbols() if name.is_assigned() or name.is_imported()
        }
    for table in tables:
        tables += table.get_children()
    return {name.get_name() for table in tables for name in table.get_symbols() if name.is_global()}
