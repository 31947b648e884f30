"""What reading says about code that is not a chain as it stands, and that it never runs any."""

import ast
import contextlib
import random
import re
import sys
import threading
from pathlib import Path

import pytest

from support import photo_folder
from tfdata_playground.access import Access
from tfdata_playground.chain_code.reading import as_python, read
from tfdata_playground.chain_code.values import TooMuch, Unreadable
from tfdata_playground.chain_code.writing import write
from tfdata_playground.pipeline import edits, samples
from tfdata_playground.pipeline.document import Pipeline
from tfdata_playground.subject import DocumentSubject

TEXT = Path(__file__).with_name("snippets.txt").read_text()
SNIPPETS = [as_python(part.split("\n", 1)[1]) for part in TEXT.split("#### ")[1:]]
RANGE = "ds = tf.data.Dataset.range(9)\n"
SAMPLES_ONLY = Access(roots=())


def kinds(pipeline, output=None):
    return [node.kind for node in pipeline.chain(output)]


@pytest.mark.parametrize(
    ("code", "line", "reason", "needs_python"),
    [
        (RANGE + "ds = ds.batch(3", 2, "not valid Python", False),
        (RANGE + "ds = (ds\n.batch(2)\n.scan(0, add))", 4, "no card for scan", True),
        (RANGE + "def f(x):\n    return tf.linalg.norm(x)\nds = ds.map(f)", 3, "tf.linalg.norm", True),
        (RANGE + "ds = ds.map(lambda a, b: a)", 2, "takes 2 arguments, and gets 1", False),
        (RANGE + "ds = ds.shuffle()", 2, "shuffle needs buffer_size", False),
        (RANGE + "ds = ds.batch(3, drop_last=True)", 2, "not drop_last", True),
        (RANGE + "if args.big:\n    ds = ds.repeat()", 2, "would have to be run", True),
        (RANGE + "for n in sizes:\n    ds = ds.take(n)", 2, "depends on a loop", True),
        (RANGE + "ds = ds.map(lambda x: x * scale)", 2, "scale", True),
        (RANGE + "ds = ds.map(lambda x: x)  # card: resize", 2, "Change or delete the comment", False),
        (RANGE + "ds = ds.map(resize)  # card: resize(size=3)", 2, "resize has no setting size", False),
        ("ds = tf.data.Dataset.range(3)  # card: sample", 1, "Change or delete the comment", False),
        ("print(1 + 1)", 0, "No tf.data Dataset", True),
    ],
)
def test_what_cannot_be_read_has_its_line_and_its_reason(code, line, reason, needs_python):
    with pytest.raises(Unreadable, match=re.escape(reason)) as raised:
        read(code)
    assert (raised.value.line, raised.value.needs_python) == (line, needs_python)


def test_statements_without_a_part_in_a_dataset_are_listed():
    code = f"import os\nSIZE = 3\nRATE = 0.1\n{RANGE}ds = ds.batch(SIZE)\n"
    code += "model = build(RATE)\nfor b in ds:\n    plot(b)\n"
    found = [(each.line, each.text) for each in read(code).passed_over]
    assert found == [(3, "RATE = 0.1"), (6, "model = build(RATE)"), (8, "plot(b)")]


@pytest.mark.parametrize(
    ("code", "said"),
    [
        (RANGE + "ds.shuffle(3)", "The result is not kept"),
        ("tf.random.set_seed(1)\n" + RANGE + "ds = ds.shuffle(3)", "no global seed"),
        (RANGE + "ds = ds.batch(BATCH)", "BATCH is not known, so batch_size is 32"),
        (RANGE + "ds = ds.map(mystery)", "mystery is not defined here, so it changes nothing"),
        (RANGE + "ds = ds.padded_batch(2, padding_values=-1)", "pads with zeros"),
        (RANGE + "def f(x):\n    time.sleep(0.01)\n    return x\nds = ds.map(f)", "sleeps only once"),
        (
            "ds.map(lambda x, y: (tf.image.convert_image_dtype(tf.image.resize(x, [8, 8]), tf.float32), y))",
            "does not scale here",
        ),
    ],
)
def test_nothing_is_changed_in_silence(code, said):
    assert said in " ".join(each.text for each in read(code).account())


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("# with augmentation of images\nds = SLICES((X, y))", ["values"]),
        ("print('photos')\nds = SLICES(user_profiles)", ["range"]),
        (
            "ds = SLICES((a, b)).map(lambda p, y: (tf.io.decode_png(tf.io.read_file(p)), y))",
            ["sample", "decode"],
        ),
        ("ds = SLICES(a).map(tf.strings.lower)", ["table", "map", "map"]),
        (
            "ds = SLICES(paths).map(lambda p: (load_image(p), get_label(p)))",
            ["list_files", "label_from_folder", "decode"],
        ),
    ],
)
def test_a_stand_in_follows_from_how_the_data_is_used(code, expected):
    pipeline = read(code.replace("SLICES", "tf.data.Dataset.from_tensor_slices")).pipeline
    assert kinds(pipeline)[:3] == expected


def test_labels_in_a_zip_are_labels_and_a_dev_set_has_rows_of_its_own():
    slices = "tf.data.Dataset.from_tensor_slices"
    zipped = read(f"ds = tf.data.Dataset.zip(({slices}(paths).map(load_image), {slices}(labels)))").pipeline
    assert [part.role for part in DocumentSubject.of(zipped).parts] == ["image", "label"]
    code = f"x_train, x_dev, y, y_dev = train_test_split(X, y)\ntrain_ds = {slices}((x_train, y))\n"
    pipeline = read(f"{code}dev_ds = {slices}((x_dev, y_dev))").pipeline
    assert pipeline.nodes[0].params != pipeline.nodes[1].params
    assert "_ds_ds" not in DocumentSubject.of(pipeline).source


def test_a_stand_in_offers_the_other_samples_that_fit():
    def offered(code):
        subject = DocumentSubject.of(read(code).pipeline)
        return samples.offered(subject.pipeline, subject.program, subject.nodes[0], SAMPLES_ONLY)

    assert offered("ds = tf.data.Dataset.from_tensor_slices(rows).batch(4)") == list(samples.SAMPLES)[:4]
    assert "Numbers" not in offered("ds = tf.data.Dataset.from_tensor_slices((paths, y)).map(load_image)")
    assert offered(RANGE) == []


def test_files_that_are_there_are_read_unless_the_server_may_not(tmp_path):
    photo_folder(tmp_path / "insects")
    code = 'ds = tf.data.Dataset.list_files("insects/*/*.png")'
    source = read(code, folder=tmp_path).pipeline.nodes[0]
    assert (source.params["path"], source.params["pattern"], source.stand_in) == (
        str(tmp_path / "insects"),
        "*/*.png",
        "",
    )
    assert read(code, SAMPLES_ONLY, folder=tmp_path).pipeline.nodes[0].params["path"] == "sample:crops"
    assert "Its files are not used" in read(code, SAMPLES_ONLY, folder=tmp_path).remarks[0].text


def test_a_stand_in_outlasts_other_edits_and_ends_with_its_own():
    pipeline = read("ds = tf.data.Dataset.from_tensor_slices((paths, labels)).batch(SIZE)").pipeline
    edited = read(write(pipeline).text.replace("32", "8"), current=pipeline).pipeline
    assert [bool(node.stand_in) for node in edited.nodes] == [True, False]
    assert not edits.update(edited, "s1", name="photos").nodes[0].stand_in


def test_only_held_out_data_is_checked_against_the_first_output():
    code = RANGE + "val = ds.take(3)\ntrain = ds.skip(3)\nother = ds.batch(2)\nprint(val.take(1))"
    pipeline = read(code).pipeline
    assert list(pipeline.outputs) == ["train", "val", "other", "val_take"]
    assert [len(DocumentSubject.of(pipeline, name).targets) for name in pipeline.outputs] == [2, 2, 1, 1]


@pytest.mark.parametrize(
    "code",
    [
        "#" * 1_000_001,
        RANGE + "ds = ds.cache()\n" * 201,
        RANGE + "def f(x):\n" + "    x = x + x\n" * 40 + "    return x\nds = ds.map(f)",
        "def f():\n    return f()\nf()",
        "a = [1]\n" + "a = [a, a]\n" * 40 + "ds = tf.data.Dataset.from_tensor_slices(a)",
        "for a in range(60):\n for b in range(60):\n  for c in range(60):\n   x = 1",
    ],
    ids=["size", "stages", "expression", "recursion", "values", "steps"],
)
def test_code_past_a_limit_is_refused(code):
    with pytest.raises(TooMuch):
        read(code)


def test_the_command_prints_a_pipeline_file_and_its_account(command, tmp_path):
    (tmp_path / "a.py").write_text(RANGE + "ds = ds.batch(SIZE)\nmodel.fit(ds)\n")
    code, out, err = command("import", tmp_path / "a.py")
    assert (code, kinds(Pipeline.from_json(out))) == (0, ["range", "batch"])
    assert err.splitlines() == [
        "Line 2: Stand-in, batch: SIZE is not known, so batch_size is 32.",
        "Line 3: Passed over: model.fit(ds)",
    ]
    (tmp_path / "a.py").write_text(RANGE + "ds = ds.snapshot('x')\n")
    code, out, err = command("import", tmp_path / "a.py")
    assert (code, out, "a.py, line 2: There is no card for snapshot." in err) == (2, "", True)


HOSTILE = [
    "__import__('os').system('touch ran')",
    "open('ran', 'w')",
    "eval('1')",
    "exec('import ran')",
    "().__class__.__base__",
    "np.load('ran', allow_pickle=True)",
    "'{0.__class__}'.format(tf)",
    "9 ** 9 ** 9",
    "[0] * 10 ** 12",
    "np.zeros((10 ** 6, 10 ** 6))",
    "float('nan')",
    "'\\ud800\\0\"\\n{}'",
    "None",
    "-1",
    "1e308",
    "[]",
    "{}",
    "()",
    "[[1], 2]",
    "np.arange(6).reshape(2, 3)",
    "lambda: 0",
]
PIECES = [
    *(ast.parse(text, mode="eval").body for text in HOSTILE * 20),
    *(
        node
        for code in SNIPPETS
        for node in ast.walk(ast.parse(code))
        if isinstance(node, ast.expr) and not isinstance(node, ast.Slice | ast.Starred | ast.FormattedValue)
    ),
]
WATCHED = ("exec", "os.system", "subprocess.Popen", "socket.connect", "pickle.find_class", "os.remove")


def mutated(rng):
    tree = ast.parse(rng.choice(SNIPPETS))
    loads = [
        node
        for node in ast.walk(tree)
        if isinstance(node, ast.expr) and not isinstance(getattr(node, "ctx", None), ast.Store)
    ]
    chosen = rng.sample(loads, rng.randint(1, 3))

    class Swap(ast.NodeTransformer):
        def visit(self, node):
            return rng.choice(PIECES) if node in chosen else self.generic_visit(node)

    return ast.unparse(Swap().visit(tree))


def fuzz(seed, rounds):
    """How many were read."""
    rng, count = random.Random(seed), 0
    for _ in range(rounds):
        try:
            code = mutated(rng)
        except ValueError:  # such as a lambda inside an f-string
            continue
        try:
            with contextlib.suppress(Unreadable):
                pipeline = read(code, SAMPLES_ONLY).pipeline
                assert Pipeline.from_json(pipeline.to_json()) == pipeline
                write(pipeline, SAMPLES_ONLY).text.encode()
                count += 1
        except Exception as error:
            error.add_note(code)
            raise
    return count


@pytest.mark.slow
def test_mutated_code_is_read_or_refused_and_none_of_it_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fuzz(0, 100)  # what Python imports on first use is run, too
    events, watching = [], [True]

    def hook(event, args):
        own = threading.current_thread() is threading.main_thread()
        if (
            watching
            and own
            and event in WATCHED
            and "site-packages" not in repr(args)
            and "/lib/" not in repr(args)
        ):
            events.append((event, args))

    sys.addaudithook(hook)
    try:
        assert fuzz(1, 1200) > 500
    finally:
        watching.clear()
    assert (events, list(tmp_path.iterdir())) == ([], [])


def test_two_folders_whose_long_paths_start_alike_stay_apart(tmp_path):
    root = tmp_path / ("a_long_name_" * 6)
    calls = [
        f"{side} = keras.utils.image_dataset_from_directory({str(photo_folder(root / side))!r})"
        for side in ("train", "val")
    ]
    pipeline = read("\n".join(calls)).pipeline
    assert [Path(pipeline.chain(side)[0].params["path"]).name for side in ("train", "val")] == [
        "train",
        "val",
    ]


def test_the_statement_after_a_time_magic_is_read():
    assert kinds(read(RANGE + "%time ds = ds.batch(4)\n%matplotlib inline").pipeline) == ["range", "batch"]


def test_a_shell_command_whose_output_is_kept_is_passed_over():
    assert kinds(read(f"files = !ls data\n{RANGE}ds = ds.batch(2)", SAMPLES_ONLY).pipeline) == [
        "range",
        "batch",
    ]
