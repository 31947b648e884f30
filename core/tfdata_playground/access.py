"""Which files a pipeline may read."""

from dataclasses import dataclass
from pathlib import Path

from tfdata_playground.errors import PlaygroundError


@dataclass(frozen=True)
class Access:
    """Paths must resolve inside `roots`. `None` allows every path, as on the command line."""

    roots: tuple[Path, ...] | None = None
    refusal: str = ""
    """Said in place of the list of roots, for a visitor who may not read the server's files."""

    def resolve(self, path: str | Path) -> Path:
        """Return the real path, with `~` and links resolved, or refuse it."""
        try:
            real = Path(path).expanduser().resolve()
        except (OSError, RuntimeError, ValueError) as error:
            raise PlaygroundError(f"{str(path)!r} is not a usable path: {error}.") from None
        if self.roots is None or any(real.is_relative_to(root) for root in self.roots):
            return real
        roots = ", ".join(map(str, self.roots))
        raise PlaygroundError(
            self.refusal
            or f"{path} leads outside the data roots ({roots}). Start the app with --data DIR to add one."
        )


ANYWHERE = Access()
