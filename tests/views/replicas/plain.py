"""What plain tf.distribute gives each replica. It is run as a program, because devices are set before any op.

`python plain.py CASES.json mirrored` prints, for each case, the values by replica and step.
`cluster` starts two real workers instead, in a network of their own.
"""

import json
import os
import subprocess
import sys


def dealt(strategy, case):
    import tensorflow as tf

    namespace = {"tf": tf}
    exec(case["text"], namespace)
    if case["policy"] == "function":
        distributed = strategy.distribute_datasets_from_function(namespace["make"])
    else:
        options = tf.data.Options()
        options.experimental_distribute.auto_shard_policy = tf.data.experimental.AutoShardPolicy[
            case["policy"].upper()
        ]
        distributed = strategy.experimental_distribute_dataset(namespace["ds"].with_options(options))
    steps = [
        [part.numpy().tolist() for part in strategy.experimental_local_results(step)] for step in distributed
    ]
    return list(zip(*steps, strict=True))


def on_logical_devices(count):
    import tensorflow as tf

    (cpu,) = tf.config.list_physical_devices("CPU")
    tf.config.set_visible_devices([], "GPU")
    tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * count)
    return tf


def one_worker(cases):
    tf = on_logical_devices(8)
    return [
        dealt(tf.distribute.MirroredStrategy([f"CPU:{n}" for n in range(case["replicas"])]), case)
        for case in cases
    ]


def as_worker(cases):
    strategy = on_logical_devices(1).distribute.MultiWorkerMirroredStrategy()
    return [dealt(strategy, case) for case in cases]


def two_workers(path):
    from tfdata_playground.confinement import linux

    try:
        linux.separate(network=True)
    except OSError:
        return None
    cluster, workers = {"worker": ["localhost:20001", "localhost:20002"]}, []
    for index in range(2):
        config = json.dumps({"cluster": cluster, "task": {"type": "worker", "index": index}})
        environment = {name: value for name, value in os.environ.items() if "proxy" not in name.lower()}
        command = [sys.executable, __file__, path, "worker"]
        workers.append(
            subprocess.Popen(command, env=environment | {"TF_CONFIG": config}, stdout=subprocess.PIPE)
        )
    try:
        first, second = (json.loads(worker.communicate(timeout=400)[0]) for worker in workers)
    finally:
        for worker in workers:
            worker.kill()
    return [own + other for own, other in zip(first, second, strict=True)]


if __name__ == "__main__":
    path, mode = sys.argv[1:]
    with open(path) as file:
        cases = json.load(file)
    print(
        json.dumps(
            two_workers(path)
            if mode == "cluster"
            else as_worker(cases)
            if mode == "worker"
            else one_worker(cases)
        )
    )
