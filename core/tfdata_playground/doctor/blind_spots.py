"""The places in a pipeline that a rule cannot look into. A rule that finds nothing has not checked those."""

from tfdata_playground.doctor.rule import Lab, Rule
from tfdata_playground.engine.graph.kinds import Kind
from tfdata_playground.engine.graph.ops import Op, id_paths, upstream
from tfdata_playground.engine.source.source_text import spot_of

ORDERING = (Kind.SHUFFLE, Kind.REPEAT, Kind.CACHE, Kind.BATCH, Kind.PADDED_BATCH)


def blind_spot(rule: Rule, lab: Lab) -> str:
    """Why the rule's fault could lie where it has not looked. Empty if it could not."""
    for op in upstream(*lab.outputs.values(), stop_at=(Kind.OPAQUE,)):
        if op.is_a(Kind.OPAQUE):
            return f"the stages above {_named(op)} cannot be followed"
        if Kind.OPAQUE in op.hidden:
            return f"{_named(op)} reads a Dataset that was built elsewhere, and cannot be followed"
        if hidden := [kind for kind in rule.concerns if kind in op.hidden]:
            if hidden[0] in (Kind.BATCH, Kind.PADDED_BATCH):
                return f"{_named(op)} takes or makes whole batches, whose examples cannot be followed"
            return f"the {hidden[0]} inside {_named(op)} cannot be looked at by itself"
    for end in lab.outputs.values() if rule.follows_first_input else ():
        first, *others = ([op.kind for op in path if op.kind in ORDERING] for path in id_paths(end))
        if any(kinds != first and set(kinds) & {*rule.concerns, Kind.SHUFFLE} for kinds in others):
            return (
                "the Datasets that are joined are built in different ways, and only the first was looked at"
            )
    return ""


def _named(op: Op) -> str:
    in_script = op.site and not op.site.file.startswith("<")
    return f"{op.name} ({spot_of(op.site.file, op.site.line)})" if op.site and in_script else op.name
