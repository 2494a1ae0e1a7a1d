"""Ctrl-C and SIGTERM, which stop a command whatever it is doing."""

import os
import signal
import socket
import threading
import time
from collections.abc import Callable

_STOPPING = (signal.SIGINT, signal.SIGTERM)
_GRACE_SECONDS = 3.0


class Stopper:
    """Turns the first signal into a KeyboardInterrupt, and ends the process if that does not."""

    def __init__(self, announce: Callable[[], None]) -> None:
        self.received: int | None = None
        self._announce = announce
        self._announced = threading.Lock()
        # A handler waits until the main thread is back from the driver, but this socket hears at once.
        self._bell, self._ringer = socket.socketpair()
        self._ringer.setblocking(False)
        signal.set_wakeup_fd(self._ringer.fileno())
        for number in _STOPPING:
            if signal.getsignal(number) is not signal.SIG_IGN:
                signal.signal(number, self._handle)
        threading.Thread(target=self._watch, daemon=True).start()

    def conclude(self, number: int) -> int:
        """Say once that the command was stopped, and give the status that a shell would."""
        if self._announced.acquire(blocking=False):
            self._announce()
        return 128 + number

    def _handle(self, number: int, frame: object) -> None:
        if self.received is None:  # A second one would only cut the tidying up short.
            self.received = number
            raise KeyboardInterrupt

    def _watch(self) -> None:
        while (number := self._bell.recv(1)[0]) not in _STOPPING:
            pass
        time.sleep(_GRACE_SECONDS)
        # This is safe: every change to the database is a transaction, and every file is renamed into place.
        os._exit(self.conclude(number))
