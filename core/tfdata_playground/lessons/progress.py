"""How far a learner has come. It is kept in their browser."""

from pydantic import BaseModel, Field, field_serializer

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

    @field_serializer("repaired")
    def _in_order(self, repaired: set[str]) -> list[str]:
        return sorted(repaired)

    def merged(self, base: "Progress", theirs: "Progress") -> "Progress":
        """With another tab's, where both began as `base`. No tick is lost, and what this tab has changed wins."""
        own = {scene: guess for scene, guess in self.guesses.items() if base.guesses.get(scene) != guess}
        return Progress(
            repaired=theirs.repaired | self.repaired,
            guesses=dict(sorted((self.guesses | theirs.guesses | own).items())),
            place=theirs.place if self.place == base.place else self.place,
            own_chain=theirs.own_chain if self.own_chain == base.own_chain else self.own_chain,
        )
