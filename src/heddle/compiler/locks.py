"""A lock that a forked process cannot inherit from a thread that it does not have."""

from __future__ import annotations

import os
import threading


class ForkSafeLock:
    """Reentrant. For module-level use: each lives as long as the process."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self.was_abandoned = False
        """Another thread held it when this process was forked, so what it guards may be half changed."""
        os.register_at_fork(after_in_child=self._after_fork)

    def __enter__(self) -> None:
        self._lock.acquire()

    def __exit__(self, *_: object) -> None:
        self._lock.release()

    def _after_fork(self) -> None:
        if self._lock.acquire(blocking=False):
            self._lock.release()
        else:
            self._lock, self.was_abandoned = threading.RLock(), True
