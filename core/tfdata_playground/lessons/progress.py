"""How far a learner has come. It is kept in their browser."""

from pydantic import BaseModel, Field

from tfdata_playground.limits import MAX_ADDRESS_LENGTH


class Progress(BaseModel):
    repaired: set[str] = Field(default_factory=set, max_length=1_000)
    """The lessons whose task they have done by themselves."""
    guesses: dict[str, int] = Field(default_factory=dict, max_length=10_000)
    """By scene, as in `batch:1`."""
    place: tuple[str, int] | None = None
    """The lesson and the step to go on from."""
    own_chain: str = Field("", max_length=MAX_ADDRESS_LENGTH)
    """The link of what was on screen before the lesson that is open."""

    def joined(self, earlier: "Progress") -> "Progress":
        return Progress(
            repaired=earlier.repaired | self.repaired,
            guesses=earlier.guesses | self.guesses,
            place=self.place or earlier.place,
            own_chain=self.own_chain or earlier.own_chain,
        )
