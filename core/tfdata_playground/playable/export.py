"""An export that goes on in the background."""

import contextlib
import threading
from collections.abc import Callable

from tfdata_playground import words
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.playable.runs import Cancelled, Runs


class Export:
    def __init__(self, of: object, runs: Runs, make: Callable[[Runs], str]) -> None:
        self.of, self.runs = of, runs
        self.html = self.problem = ""
        self._thread = threading.Thread(target=self._make, args=(make,), daemon=True)
        self._thread.start()

    @property
    def done(self) -> bool:
        return not self._thread.is_alive()

    def wait(self, seconds: float) -> bool:
        self._thread.join(seconds)
        return self.done

    def cancel(self) -> None:
        self.runs.cancel()
        self.wait(1)

    def _make(self, make: Callable[[Runs], str]) -> None:
        try:
            with contextlib.suppress(Cancelled):
                self.html = make(self.runs)
        except PlaygroundError as error:
            self.problem = words.capitalized(str(error))
        except Exception as error:
            self.problem = f"The export failed with {type(error).__name__}: {error}"
            raise
