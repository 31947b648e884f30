"""Putting a hook in front of a library's function, for the threads of a script alone.

The hooks stay for the life of the process, because a thread that the script has started may outlive it.
"""

import functools
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

import wrapt

from tfdata_playground.engine.scripts import run

Hook = Callable[..., Any]
"""It is given the run, the original function and the call's arguments."""
_hooks: list[tuple[str, str, Hook]] = []


def before(*targets: str) -> Callable[[Hook], Hook]:
    """Each target is a package and a name in it, as in "keras:Model.fit". The package is not imported for this."""

    def register(hook: Hook) -> Hook:
        for target in targets:
            package, _, name = target.partition(":")
            _hooks.append((package, name, hook))
        return hook

    return register


def in_keras(*names: str) -> list[str]:
    """The targets in both Keras 3 and Keras 2."""
    return [f"{package}:{name}" for package in ("keras", "tf_keras") for name in names]


@functools.cache
def install() -> None:
    for package in {package for package, _, _ in _hooks}:
        wrapt.register_post_import_hook(install_in, package)


def install_in(package: ModuleType) -> None:
    modules = [module for name, module in list(sys.modules.items()) if name.split(".")[0] == package.__name__]
    for _, path, hook in (entry for entry in _hooks if entry[0] == package.__name__):
        *parents, name = path.split(".")
        owner = functools.reduce(lambda item, part: getattr(item, part, None), parents, package)  # type: ignore[arg-type,return-value]
        if (original := getattr(owner, name, None)) is None:  # another version of the package
            continue
        hooked = hooking(original, hook)
        # A function is also found under its other names, such as tf.keras.models.save_model.
        aliases = [] if isinstance(owner, type) else [m for m in modules if vars(m).get(name) is original]
        for holder in (owner, *aliases):
            setattr(holder, name, hooked)


def hooking(original: Callable[..., Any], hook: Hook) -> Callable[..., Any]:
    @functools.wraps(original)
    def hooked(*args: Any, **kwargs: Any) -> Any:
        script = run.current()
        return original(*args, **kwargs) if script is None else hook(script, original, *args, **kwargs)

    vars(hooked)["autograph_info__"] = None  # AutoGraph calls it as it is
    return hooked
