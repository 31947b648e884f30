"""How a view declares its page and its settings. The link, a command's flags and the controls all come from that."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, Self

from pydantic import Field, StringConstraints

from tfdata_playground.limits import MAX_WORKERS
from tfdata_playground.pipeline.document import Strict

Word = Annotated[str, StringConstraints(max_length=40)]


@dataclass(frozen=True)
class Offered:
    """Where a setting can be set, besides in a link or a lesson file."""

    label: str = ""
    """Of its control. Without one, the page draws its own or none."""
    flag: str = ""
    help: str = ""
    control: Literal["menu", "buttons"] = "menu"
    """For a choice."""
    options: Mapping[Any, str] = field(default_factory=dict, hash=False)
    """What a choice's values are called. These names take the place of the label."""
    of_one_chain: bool = False
    """It speaks of the chain on screen, so opening another one clears it."""


class Settings(Strict):
    """A field's name is stored in people's links and lesson files, and no two views may share one by chance."""

    @classmethod
    def of(cls, view: "Settings") -> Self:
        """This class's part of all the settings."""
        return cls.model_validate({name: getattr(view, name) for name in cls.model_fields})

    @classmethod
    def offers(cls) -> Iterator[tuple[str, Offered]]:
        for name, info in cls.model_fields.items():
            yield from ((name, each) for each in info.metadata if isinstance(each, Offered))

    @classmethod
    def bounds(cls, name: str) -> tuple[Any, Any]:
        """The lowest and the highest value of a number. Each may be `None`."""
        limits = cls.model_fields[name].metadata
        low, high = (
            next((getattr(each, end) for each in limits if hasattr(each, end)), None) for end in ("ge", "le")
        )
        return low, high


class Following(Settings):
    follow: Annotated[int | None, Offered(of_one_chain=True)] = Field(None, ge=0, lt=2**63)


class Ignoring(Settings):
    ignore: tuple[Word, ...] = Field((), max_length=100)
    """Ids of the Doctor's rules. One that a release does not have is passed over."""


class Distributing(Settings):
    workers: Annotated[
        int | None,
        Offered(
            flag="--workers",
            help="The machines that tf.distribute shards the data among. Default: the script's, or 1.",
        ),
    ] = Field(None, ge=1, le=MAX_WORKERS)


@dataclass(frozen=True)
class Page:
    """Each view's `request.py` has one, as `PAGE`. It is drawn by the file in `pages/` that has its title."""

    title: str
    place: int
    """In the menu."""
    settings: type[Settings]
    tabs: tuple[str, ...] = ()
    former_tabs: Mapping[str, str] = field(default_factory=dict)
    """What stored links call the tabs that have become parts of others."""

    def open_tab(self, wanted: str) -> str:
        """A page that has no such tab shows its first."""
        return wanted if wanted in self.tabs else next(iter(self.tabs), "")

    def stored_tab(self, tab: str) -> str:
        """The setting for a tab that a stored link or lesson names. The first tab is set as an empty text."""
        return "" if self.tabs[:1] == (tab,) else self.former_tabs.get(tab, tab)
