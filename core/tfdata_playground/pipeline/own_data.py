"""Keeping a chain's stages while it is pointed at other data."""

from collections.abc import Mapping, Sequence

from tfdata_playground.access import Access
from tfdata_playground.pipeline import edits, sides
from tfdata_playground.pipeline.document import Node, Pipeline
from tfdata_playground.pipeline.program import generate
from tfdata_playground.stages.branches import Split


def on_new_data(pipeline: Pipeline, new: Pipeline, access: Access) -> Pipeline | None:
    """`pipeline` with the sources of `new`, a starter. `None` if its stages were made for other elements."""
    if new.alone:
        labelled = {name: end for name, end in new.outputs.items() if name not in new.alone}
        kept = on_new_data(pipeline, new.model_copy(update={"outputs": labelled, "alone": ()}), access)
        return kept and _with_unlabelled(kept, new)
    sources = {name: new.chain(name)[0] for name in new.outputs}
    first = next(iter(sources.values()))
    if first.kind in ("folder", "images_with_sheet"):
        pipeline = _from_class_folders(pipeline)
    old_sources = list({chain[0].id: chain[0] for chain in map(pipeline.chain, pipeline.outputs)}.values())
    before, after = (
        generate(pipeline, access).flows.get(old_sources[0].id),
        generate(new, access).flows.get(first.id),
    )
    fitting = before.layout == after.layout if before and after else old_sources[0].kind == first.kind
    if not fitting or any(node.kind in ("boxes", "mask") for node in new.nodes):
        return None
    if len(old_sources) == len(sources) == 1:
        # What was set for the earlier file, such as lines to skip, does not hold for this one.
        cost = {name: value for name, value in old_sources[0].params.items() if name == "cost_ms"}
        pipeline = edits.change_source(pipeline, old_sources[0].id, first.kind)
        return edits.update(pipeline, old_sources[0].id, **{**first.params, **cost})
    if any(len(node.inputs) > 1 for node in pipeline.nodes):
        return None
    if len(sources) > 1:
        return _rebuilt(pipeline, {name: [source] for name, source in sources.items()})
    params = Split.starting_params(after) if after else {}
    halves = {side: Node(id=side, kind="split", params={**params, "side": side}) for side in ("train", "val")}
    return _rebuilt(pipeline, {side: [first, half] for side, half in halves.items()})


def _with_unlabelled(pipeline: Pipeline, new: Pipeline) -> Pipeline:
    """The sides of `new` that have no labels keep their own first chains."""
    ids, nodes, outputs = edits.free_ids(pipeline), list(pipeline.nodes), dict(pipeline.outputs)
    alone = tuple(name for name in new.alone if name not in outputs)
    for name in alone:
        nodes += edits.copies(new.chain(name), None, ids)
        outputs[name] = nodes[-1].id
    return edits.checked(
        pipeline.model_copy(update={"nodes": tuple(nodes), "outputs": outputs, "alone": alone})
    )


def _from_class_folders(pipeline: Pipeline) -> Pipeline:
    """`list_files` and `label_from_folder` together give what `folder` does."""
    for chain in map(pipeline.chain, pipeline.outputs):
        labelling = [node.id for node in chain if node.kind == "label_from_folder"]
        if chain[0].kind == "list_files" and labelling:
            pipeline = edits.change_source(pipeline, chain[0].id, "folder")
            for node in pipeline.nodes:
                pipeline = edits.remove(pipeline, node.id) if node.kind == "label_from_folder" else pipeline
            return pipeline
    return pipeline


def _rebuilt(pipeline: Pipeline, starts: Mapping[str, Sequence[Node]]) -> Pipeline:
    """Each output begins as given. The first goes on as the old first did, and the others as its val did or would."""
    train, *others = (
        [node for node in pipeline.chain(name)[1:] if not node.definition.forks] for name in pipeline.outputs
    )
    if others:
        val = [node for node in others[0] if not (node in train and edits.trains_only(node))]
    else:
        val = [each for node in train if (each := _for_validation(node))]
    ids, nodes, outputs = edits.free_ids(pipeline), list[Node](), dict[str, str]()
    source_ids: dict[str, str] = {}
    for name, (source, *split) in starts.items():
        if source.id not in source_ids:
            nodes += edits.copies([source], None, ids)
            source_ids[source.id] = nodes[-1].id
        below = edits.copies([*split, *(val if outputs else train)], source_ids[source.id], ids)
        nodes += below
        outputs[name] = below[-1].id if below else source_ids[source.id]
    return edits.checked(pipeline.model_copy(update={"nodes": tuple(nodes), "outputs": outputs}))


def _for_validation(node: Node) -> Node | None:
    if not edits.trains_only(node):
        return node
    step = sides.for_validation(node)
    return step and Node(id=node.id, kind=step[0], params=step[1], enabled=node.enabled)
