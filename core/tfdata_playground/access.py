"""Which files a pipeline may read, and how a document names them."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from tfdata_playground.errors import PlaygroundError
from tfdata_playground.limits import Limits

SAMPLES = Path(__file__).resolve().parent / "samples"


@dataclass(frozen=True)
class Access:
    """Paths must resolve inside `roots`. `None` allows every path, as on the command line."""

    roots: tuple[Path, ...] | None = None
    refusal: str = ""
    """Said in place of the list of roots, for a visitor who may not read the server's files."""
    lacks_token: bool = False
    """With the token, the visitor could read more."""
    uploads: Path | None = None
    """The visitor's own folder. It and the samples can always be read."""
    runs_scripts: bool = False
    """They may also start a service, and have files written inside the roots."""
    why_no_scripts: str = "needs the address with the token, which the app printed when it started."
    patience: float | None = None
    """How many seconds to wait while a large table is read to its end. Without it, as long as that takes."""
    limits: Limits = field(default_factory=Limits)

    def require_scripts(self, doing: str) -> None:
        if not self.runs_scripts:
            raise PlaygroundError(f"{doing} {self.why_no_scripts}")

    def locate(self, text: str) -> Path:
        """An existing file or folder, from `sample:NAME`, `upload:NAME` or a path as it is pasted."""
        text = unquoted(text)
        if not text:
            raise PlaygroundError("no path is given yet.")
        scheme, _, name = text.partition(":")
        if scheme == "upload":
            if self.uploads and _exists(path := self.resolve(self.uploads / name)):
                return path
            raise PlaygroundError(
                f"it needs the upload {name}, which a link or a saved chain cannot carry. Upload it."
            )
        path = self.resolve(SAMPLES / name if scheme == "sample" else text)
        if not _exists(path):
            raise PlaygroundError(f"{path} does not exist.")
        return path

    def resolve(self, path: str | Path) -> Path:
        """Return the real path, with `~` and links resolved, or refuse it."""
        try:
            real = Path(path).expanduser().resolve()
        except (OSError, RuntimeError, ValueError) as error:
            raise PlaygroundError(f"{str(path)!r} is not a usable path: {error}.") from None
        if self.roots is None or any(
            root and real.is_relative_to(root) for root in (*self.roots, SAMPLES, self.uploads)
        ):
            return real
        roots = ", ".join(map(str, self.roots))
        raise PlaygroundError(
            self.refusal
            or f"{path} leads outside the data roots ({roots}). Start the app with --data DIR to add one."
        )


def unquoted(path: str) -> str:
    """File managers wrap a copied path in quotes."""
    path = path.strip()
    return path[1:-1] if len(path) > 1 and path[0] == path[-1] and path[0] in "\"'" else path


def not_samples(paths: Iterable[object]) -> list[str]:
    named = dict.fromkeys(unquoted(str(path or "")) for path in paths)
    return [path for path in named if path and not path.startswith("sample:")]


def _exists(path: Path) -> bool:
    try:
        return path.exists()
    except OSError as error:
        raise PlaygroundError(f"{path} cannot be read: {error.strerror}.") from None


ANYWHERE = Access(runs_scripts=True)
