"""The one error type that is shown to people, and never as a traceback."""


class PlaygroundError(Exception):
    """The input cannot be used. The message names the cause and, where there is one, the next step."""


class Unsettled(PlaygroundError):
    """An experiment gave no answer. The message says why, to follow the words "not checked:"."""


class Unfinished(str):
    """A reason for "not checked" that is no limit of the design: time ran out, or an experiment failed."""


class Misfit(PlaygroundError):
    """A changed pipeline cannot be built."""

    def __init__(self, message: str, stage: str | None = None) -> None:
        super().__init__(message)
        self.stage = stage


class TooFewFiles(PlaygroundError):
    """For the workers of a cluster to have one each."""
