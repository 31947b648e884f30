"""What every rule is made of. Its entry in the reference and its tests come from the class."""

import inspect
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Literal

from tfdata_playground.changes import Change
from tfdata_playground.doctor.findings import Exhibit, Fix, Severity, Symptom
from tfdata_playground.doctor.roles import Pairs
from tfdata_playground.engine.graph.kinds import Kind
from tfdata_playground.engine.graph.ops import Op
from tfdata_playground.engine.plain.failures import Site

if TYPE_CHECKING:  # the app lists the rules, and must not import TensorFlow to do it
    from tfdata_playground.engine.lab.lab import Lab as Lab
else:
    Lab = object

Need = Literal[
    "",
    "evaluation data",
    "shards",
    "a model",
    "a model or evaluation data",
    "a call of fit or evaluate",
    "a call of predict",
    "several replicas",
    "a checkpoint of an iterator",
    "a loop that calls next(iter(ds))",
]
RULES: dict[str, "Rule"] = {}
IMPORTS = "import keras\nimport numpy as np\nimport tensorflow as tf\n\n"
ROWS = """
    x = np.random.rand(120, 4).astype("float32")
    y = np.random.randint(0, 3, 120)
    data = tf.data.Dataset.from_tensor_slices((x, y))
"""
PICTURES = """
    images = np.random.rand(64, 12, 12, 3).astype("float32")
    data = tf.data.Dataset.from_tensor_slices((images, np.arange(64) % 4))
"""
SORTED_ROWS = ROWS.replace("np.random.randint(0, 3, 120)", "np.repeat([0, 1, 2], 40)")
SHADED = f"""{PICTURES}
    def shade(image, label):
        return image * tf.random.uniform([], 0.7, 1.0), label
"""
TOO_LARGE = """
    def load(index):
        return tf.fill([512, 512, 3], tf.cast(index, tf.float32))

    indices = tf.data.Dataset.range(2_000_000)
"""
MODEL = """
    model = keras.Sequential([keras.Input((4,)), keras.layers.Dense(3, activation="softmax")])
    model.compile("adam", "sparse_categorical_crossentropy")
"""
SLOW_READ = """
    import time

    def read(index):
        return tf.numpy_function(lambda i: time.sleep(0.01) or i, [index], tf.int64)
"""


@dataclass(frozen=True)
class Found:
    """A fault, as a rule sees it."""

    output: str
    op: Op
    evidence: str
    exhibit: Exhibit
    fixes: Sequence[Fix] = ()
    """Tried in turn. The first that makes the fault go is reported."""
    advice: str = ""
    """Said in place of the rule's own, if no fix works."""
    site: Site | None = None
    """A better place than the op's own call."""
    call: str = ""
    """What is called there, if the fault is in that and not in the op."""
    may_be_meant: bool = False
    """Intent cannot be told from a mistake, so it is a note."""
    in_every_order: bool = False
    """It is in the data itself or in an evaluation output, so it does not count against an order of the stages."""


def fix(description: str, *changes: Change) -> Fix:
    return Fix(description, changes)


class Rule:
    """Its docstring is its explanation."""

    id: ClassVar[str]
    severity: ClassVar[Severity]
    summary: ClassVar[str]
    """The fault in a few words, to follow "otherwise"."""
    symptom: ClassVar[Symptom]
    consequence: ClassVar[str]
    advice: ClassVar[str]
    """The fix in words."""
    setup: ClassVar[str] = ROWS
    faulty: ClassVar[str]
    corrected: ClassVar[str]
    outputs: ClassVar[tuple[str, ...]] = ("ds",)
    """The Datasets in the two examples. An empty name stands for those that they train and evaluate on."""
    needs: ClassVar[Need] = ""
    """What it compares the training data with. Without that, it does not apply."""
    concerns: ClassVar[tuple[Kind, ...]] = ()
    """The kinds of op that could hold its fault in a place that cannot be looked into."""
    follows_first_input: ClassVar[bool] = False
    """Whether, of Datasets that are joined one after another or mixed, it reasons about the first alone."""
    ordering: ClassVar[Pairs] = ()
    """The pairs of stages whose order its verdict depends on. With none, it is not asked about orders."""
    by_ids: ClassVar[bool] = False
    """Whether ids and the graph settle it, so that it is quick however slow the data is. These rules go first."""
    reads_all: ClassVar[bool] = False
    """Whether it waits for the pass over every element."""
    needs_count: ClassVar[bool] = False
    """Whether that pass can settle it, where there was no time for a count of its own."""
    wastes: ClassVar[bool] = False
    """Whether its fault costs time or memory, and leaves the data right."""

    def __init_subclass__(cls) -> None:
        RULES[cls.id] = cls()

    @property
    def explanation(self) -> str:
        return " ".join(inspect.cleandoc(self.__doc__ or "").split())

    def example(self, corrected: bool) -> str:
        """A whole script."""
        return IMPORTS + code(self.setup) + code(self.corrected if corrected else self.faulty)

    def examine(self, lab: Lab) -> Iterator[Found]:
        """Where it could not have seen the fault, it raises `Unsettled`, or tells `lab.doubt` and goes on."""
        raise NotImplementedError

    def suspect(self, lab: Lab) -> Iterator[tuple[str, Op, str]]:
        """For when `examine` did not finish: an output, an op, and how the stages stand as in its fault."""
        return iter(())

    def is_cured(self, lab: Lab) -> bool:
        """For a fix after which `examine` finds nothing: whether the harm has gone too."""
        return True


def code(text: str) -> str:
    return textwrap.dedent(text).strip("\n") + "\n" if text.strip() else ""
