"""Telling a driver of Ctrl-C, as it happens."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType


@contextmanager
def on_signal(interrupt: Callable[[], object]) -> Iterator[None]:
    """Within the block, a signal whose handler raises also calls `interrupt`."""
    is_main = threading.current_thread() is threading.main_thread()  # No other runs handlers.
    handlers = {
        int(number): handler
        for number in (signal.SIGINT, signal.SIGTERM)
        if is_main and callable(handler := signal.getsignal(number))
    }

    def handle(number: int, frame: FrameType | None) -> None:
        try:
            handlers[number](number, frame)
        except BaseException:
            interrupt()
            raise

    try:
        for number in handlers:
            signal.signal(number, handle)
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
