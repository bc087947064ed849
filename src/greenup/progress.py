"""Progress of long work, on standard error. Silent unless the command line turns it on."""

import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")
_LOG_EVERY_S = 10
enabled = False


def track(items: Iterable[Item], label: str, total: int) -> Iterator[Item]:
    """Yield the items under a bar on a terminal, or with a line now and then in a log."""
    if not enabled:
        yield from items
    elif sys.stderr.isatty():
        from rich import console, progress

        yield from progress.track(items, label, total, console=console.Console(stderr=True), transient=True)
    else:
        shown = time.monotonic()
        for done, item in enumerate(items, 1):
            yield item
            if time.monotonic() - shown > _LOG_EVERY_S:
                shown = time.monotonic()
                print(f"{label}: {done} of {total}", file=sys.stderr)
