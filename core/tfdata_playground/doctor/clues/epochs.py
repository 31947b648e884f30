"""How many steps each epoch of Keras's `fit` runs, when `steps_per_epoch` is given for a Dataset that ends."""


def steps_run(batches: int, steps: int, epochs: int, length_known: bool, keras_2: bool = False) -> list[int]:
    """One iterator serves all epochs. Keras 3 starts another when it runs out, and Keras 2 stops training."""
    if keras_2 and length_known and steps == batches:
        return [steps] * epochs
    run, left = [], batches
    for _ in range(epochs):
        run.append(min(steps, left))
        left -= run[-1]
        if run[-1] < steps and keras_2:
            break
        if not keras_2 and (run[-1] < steps or (length_known and not left)):
            # Keras notes the length when it first runs out, but counts the step that got nothing.
            left = batches
    return run
