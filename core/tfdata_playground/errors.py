"""The one error type that is shown to people, and never as a traceback."""


class PlaygroundError(Exception):
    """The input cannot be used. The message names the cause and, where there is one, the next step."""
