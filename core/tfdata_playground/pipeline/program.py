"""A document as Python source. This source is what is shown, what is downloaded and what runs."""

import sys
from collections import Counter
from dataclasses import dataclass

from tfdata_playground.access import ANYWHERE, Access
from tfdata_playground.codegen.layout import Flow, Part
from tfdata_playground.codegen.literals import Raw, literal
from tfdata_playground.codegen.module import Line, Module
from tfdata_playground.codegen.writer import StageWriter
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.pipeline.document import Node, Pipeline
from tfdata_playground.splits import SPLITS

MIN_SIMULATION_THREADS = 8


@dataclass(frozen=True)
class Program:
    source: str
    lines: dict[int, str]
    """The node that wrote each line, by line number."""
    flows: dict[str, Flow]
    """What leaves each node that the source holds."""
    problems: dict[str, str]
    """Why a node could not be written. The source stops before it, so the stages above still run."""
    ends: dict[str, str]
    """For each output, the last node that the source holds."""
    file_state: str
    """Changes when the files that the source reads do."""
    paths: tuple[str, ...]
    """The constants that name those files."""
    simulated: bool
    in_model: frozenset[str]
    """The nodes whose layers run in the model."""
    notes: dict[str, str]
    """By node: what its card should say, although nothing is wrong."""
    offers: dict[str, dict[str, tuple[str, object]]]
    unfinished: bool
    """These two are as in `Module`."""
    pieces: dict[str, StageWriter]
    """By node, what it has written into `build`."""
    definitions: list[list[Line]]
    """The imports, constants and functions that the pieces use, in blocks."""

    def parts(self, output: str) -> tuple[Part, ...]:
        """What each tensor of the output's elements means."""
        return self.flows[self.ends[output]].parts


def generate(pipeline: Pipeline, access: Access = ANYWHERE) -> Program:
    return _Generator(pipeline, access).program()


class _Unwritable(Exception):
    """A node's id, and why its code cannot be written."""


def _model_function(layers: list[Line]) -> list[Line]:
    head = [
        "def make_model_augmentation():",
        '    """Call the result on the images at the start of the model."""',
    ]
    tail = [
        "    ]",
        "",
        "    def augment(images):",
        "        for layer, training in layers:",
        "            images = layer(images, training=training)",
        "        return images",
        "",
        "    return augment",
    ]
    listed = [Line(f"        {line.text}", line.node) for line in layers]
    return [*map(Line, [*head, "    layers = ["]), *listed, *map(Line, tail)]


class _Generator:
    def __init__(self, pipeline: Pipeline, access: Access) -> None:
        self.pipeline = pipeline
        self.module = Module(access)
        self.flows: dict[str, Flow] = {}
        self.problems: dict[str, str] = {}
        self.variables: dict[str, str] = {}
        self.statements: dict[str, list[Line]] = {}
        self.pieces: dict[str, StageWriter] = {}
        self.first_output = pipeline.ancestors(next(iter(pipeline.outputs.values())))
        self.live = self._live_nodes()
        reads = [*(source for node in self.live for source in node.inputs), *pipeline.outputs.values()]
        self.readers = Counter(map(self.pipeline.active, reads))

    def program(self) -> Program:
        for node in self.live:
            self._write(node)
        ends = {
            name: written[-1]
            for name in self.pipeline.outputs
            if (written := [node.id for node in self.pipeline.chain(name) if node.id in self.statements])
        }
        definitions = [*self._head(), *self._functions()]
        lines = self._file(self._build_function(ends), list(ends))
        return Program(
            source="".join(f"{line.text.rstrip()}\n" for line in lines),
            lines={number: line.node for number, line in enumerate(lines, 1) if line.node},
            flows=self.flows,
            problems=self.problems,
            ends=ends,
            file_state=" ".join(self.module.file_states),
            paths=tuple(map(str, self.module.paths)),
            simulated=self.module.sleepers > 0,
            in_model=frozenset(line.node for line in self.module.model_layers if line.node),
            notes=self.module.notes,
            offers=self.module.offers,
            unfinished=self.module.unfinished,
            pieces=self.pieces,
            definitions=definitions,
        )

    def _live_nodes(self) -> list[Node]:
        """The nodes that are switched on and lead to an output. The first output's come first."""
        needed = set(self.pipeline.outputs.values())
        live = []
        for node in reversed(self.pipeline.nodes):
            if node.id in needed and node.enabled:
                needed.update(node.inputs)
                live.append(node)
            elif node.id in needed:
                needed.add(node.inputs[0])
        live.reverse()
        return sorted(live, key=lambda node: node.id not in self.first_output)

    def _write(self, node: Node) -> None:
        inputs = list(map(self.pipeline.active, node.inputs))
        if any(source not in self.statements for source in inputs):
            return
        if last := next((n for n in map(self.pipeline.node, inputs) if n.definition.must_be_last), None):
            self.problems[node.id] = f"nothing can follow {last.kind}. Move this stage above it."
            return
        above = self.pipeline.ancestors(node.id)
        upstream = {key: lines for key, lines in self.statements.items() if key in above}
        sources = [(self.variables[source], self.flows[source]) for source in inputs]
        out = StageWriter(self.module, node.id, self._variable(node, inputs), sources, upstream)
        out.on_first_output = node.id in self.first_output
        try:
            self._emit(node, out)
        except _Unwritable as problem:
            self.problems[problem.args[0]] = problem.args[1]
        else:
            self.variables[node.id], self.statements[node.id] = out.ds, out.lines
            self.pieces[node.id] = out

    def _emit(self, node: Node, out: StageWriter) -> None:
        out.write_body = lambda: self._write_body(node, out.flow)
        try:
            node.definition.parse(node.params).emit(out)
        except PlaygroundError as error:
            raise _Unwritable(node.id, str(error)) from None
        self.flows[node.id] = out.flow

    def _write_body(self, node: Node, outer: Flow) -> StageWriter:
        end = StageWriter(self.module, node.id, "inner", [("inner", outer)])
        for nested in (nested for nested in node.body if nested.enabled):
            out = StageWriter(self.module, nested.id, "inner", [(end.ds, end.flow)])
            self._emit(nested, out)
            out.lines[:0] = end.lines
            end = out
        return end

    def _variable(self, node: Node, inputs: list[str]) -> str:
        """Reuse the input's variable unless something else still reads it."""
        if inputs and self.readers[inputs[0]] == 1:
            return self.variables[inputs[0]]
        outputs = [
            name for name in self.pipeline.outputs if node.id in [n.id for n in self.pipeline.chain(name)]
        ]
        wanted = "other" if not outputs else outputs[0] if len(outputs) == 1 else "ds"
        usable = (
            wanted in ("ds", "other", *SPLITS)
            or wanted.endswith(("_ds", "_dataset"))
            or wanted.startswith("ds_")
        )
        return self.module.fresh(wanted if usable else f"{wanted}_ds")

    def _build_function(self, ends: dict[str, str]) -> list[Line]:
        options = self._options()
        body = [line for lines in self.statements.values() for line in lines]
        if self.module.model_layers:
            self.module.functions.append(_model_function(self.module.model_layers))
        for end in dict.fromkeys(ends.values()) if options else ():
            # Options must come before a move to the device, which has to stay last.
            node, variable = self.pipeline.node(end), self.variables[end]
            if node.definition.must_be_last:
                holder = self.pipeline.active(node.inputs[0])
                position, variable = body.index(self.statements[end][0]), self.variables[holder]
            else:
                position, holder = len(body), end
            body.insert(position, Line(f"{variable} = {variable}.with_options(make_options())", holder))
        results = {name: Raw(self.variables[end]) for name, end in ends.items()}
        result = literal(results if len(self.pipeline.outputs) > 1 else next(iter(results.values()), None))
        if options:
            header = ["def make_options():", "    options = tf.data.Options()"]
            self.module.functions.append([Line(text) for text in [*header, *options, "    return options"]])
        indented = [Line(f"    {line.text}", line.node) for line in [*body, Line(f"return {result}")]]
        return [Line("def build():"), *indented]

    def _options(self) -> list[str]:
        lines = []
        if not self.pipeline.optimize:
            lines += [
                "# Run exactly as written: TensorFlow would otherwise add a prefetch and rewrite stages.",
                "options.experimental_optimization.apply_default_optimizations = False",
                "options.experimental_optimization.inject_prefetch = False",
                "options.experimental_optimization.map_parallelization = False",
            ]
            if not self.module.autotuned:
                lines.append("options.autotune.enabled = False")
        if self.module.sleepers:
            threads = max(MIN_SIMULATION_THREADS, self.module.sleepers)
            lines += [
                "# Each simulated cost sleeps on a thread, and the default pool has only one for each core.",
                f"options.threading.private_threadpool_size = {threads}",
            ]
        return [f"    {line}" for line in lines if line.split(" = ")[0] not in self.module.options_set]

    def _head(self) -> list[list[Line]]:
        imports = sorted(self.module.imports, key=lambda line: (line.startswith("from"), line.lower()))
        standard = [line for line in imports if line.split()[1].split(".")[0] in sys.stdlib_module_names]
        blocks = [
            standard,
            [line for line in imports if line not in standard],
            [f"{name} = {value}" for name, value in self.module.constants.items()],
        ]
        return [[Line(text) for text in "\n".join(block).split("\n")] for block in blocks if block]

    def _functions(self) -> list[list[Line]]:
        helpers = [[Line(text) for text in helper.splitlines()] for helper in self.module.helpers]
        return [*helpers, *self.module.functions]

    def _file(self, build: list[Line], outputs: list[str]) -> list[Line]:
        dataset = (
            f"build()[{literal(outputs[0])}]" if outputs and len(self.pipeline.outputs) > 1 else "build()"
        )
        main = [
            'if __name__ == "__main__":',
            f"    for element in {dataset}.take(3):",
            "        print(element)",
        ]
        lines = [Line('"""A tf.data pipeline, written by tf.data Playground."""')]
        for block in self._head():
            lines += [Line(""), *block]
        for block in [*self._functions(), build, [Line(text) for text in main]]:
            lines += [Line(""), Line(""), *block]
        return lines
