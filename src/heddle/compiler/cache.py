"""The build cache.

An entry is a folder, `<kind>/<key>`, named by a digest of all that went into it. It is filled under a lock
and another name, and then renamed. So whatever exists is whole and never changes, readers take no lock,
parallel builds do the work once, and a build that is killed leaves only litter, which the next one clears.
An entry that has been damaged since breaks its seal, and is built again.
"""

from __future__ import annotations

import hashlib
import os
import stat
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from heddle.compiler.seals import is_intact, seal
from heddle.errors import HeddleError

# A kind is trimmed to this size, least recently used first, but never of what a running build may hold.
_BYTES_PER_KIND = 512 << 20
_SECONDS_IN_USE = 30 * 60
_SECONDS_BETWEEN_TRIMS = 5 * 60
_LAST_TRIM = ".trimmed"
_ELSEWHERE = "note: set HEDDLE_CACHE to a folder of your own that you can write to"

_found_intact: set[Path] = set()


def root() -> Path:
    if folder := os.environ.get("HEDDLE_CACHE"):
        return Path(folder).expanduser().absolute()
    from platformdirs import user_cache_path

    return user_cache_path("heddle")


def digest(*parts: str | bytes) -> str:
    state = hashlib.sha256()
    for part in parts:
        data = os.fsencode(part)
        state.update(b"%d:" % len(data))
        state.update(data)
    return state.hexdigest()[:32]


def find(kind: str, key: str) -> Path | None:
    folder = _shelf(kind) / key
    if not (os.path.isdir(folder) if folder in _found_intact else is_intact(folder)):
        return None
    _found_intact.add(folder)
    return _used(folder)


def _make_root() -> Path:
    root().mkdir(0o700, parents=True, exist_ok=True)
    return _trusted(root())


def entry(kind: str, key: str, fill: Callable[[Path], object]) -> Path:
    """The entry's folder. If there is none yet, `fill` is given an empty one to write into."""
    if folder := find(kind, key):
        return folder
    with _draft(kind, key) as draft:
        if folder := find(kind, key):
            return folder
        fill(draft)
        return _publish(draft, key)


def find_tracked(kind: str, key: str) -> Path | None:
    try:
        listing = _used(_shelf(kind) / f"{key}.inputs").read_bytes()
    except OSError:
        return None
    return find(kind, _tracked_key(key, filter(None, os.fsdecode(listing).split("\0"))))


def tracked_entry(kind: str, key: str, fill: Callable[[Path], Iterable[str]]) -> Path:
    """An entry that also depends on files, which are known only once `fill` has run and returned them.

    A path where there is no file is a dependency too: on there still being none.
    """
    if folder := find_tracked(kind, key):
        return folder
    with _draft(kind, key) as draft:
        if folder := find_tracked(kind, key):
            return folder
        started = draft.stat().st_mtime_ns
        inputs = sorted(set(fill(draft)))
        full_key = _tracked_key(key, inputs)
        listing = draft / "inputs"
        listing.write_bytes(os.fsencode("\0".join(inputs)))
        if any(_changed_since(started, path) for path in inputs):
            # Which version was read is unknown, so the result serves this once, under a key nobody asks for.
            return _publish(draft, digest(full_key, draft.name))
        listing.replace(draft.with_name(f"{key}.inputs"))
        return find(kind, full_key) or _publish(draft, full_key)


def check_trust() -> None:
    for shelf in _make_root().iterdir():
        _trusted(shelf)


def _shelf(kind: str) -> Path:
    return _trusted(_trusted(root()) / kind)


def _trusted(folder: Path) -> Path:
    """Whoever can write to the cache chooses the code that is run."""
    try:
        status = folder.stat()
    except OSError:
        return folder
    if status.st_uid not in (0, os.geteuid()) and str(status.st_uid) != os.environ.get("SUDO_UID"):
        raise HeddleError(f"the cache folder '{folder}' belongs to another user\n{_ELSEWHERE}")
    if status.st_mode & stat.S_IWOTH:
        raise HeddleError(f"any user can write to the cache folder '{folder}'\n{_ELSEWHERE}, or run `chmod o-w` on it")
    return folder


def _used(path: Path) -> Path:
    with suppress(OSError):  # A cache that was filled elsewhere may be read-only.
        os.utime(path)
    return path


def _tracked_key(key: str, inputs: Iterable[str]) -> str:
    return digest(key, *(part for path in inputs for part in (path, _content(path))))


def _content(path: str) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            return b"+" + file.read()
    except OSError:
        return b"-"


def _changed_since(nanoseconds: int, path: str) -> bool:
    try:
        return nanoseconds < os.stat(path).st_mtime_ns <= time.time_ns()
    except OSError:
        return False


@contextmanager
def _draft(kind: str, key: str) -> Iterator[Path]:
    """Holds the key's lock, and gives an empty folder that is removed unless it is published."""
    import shutil
    import tempfile

    from filelock import FileLock

    shelf = _shelf(kind)
    lock = FileLock(shelf / f"{key}.lock")
    try:
        (_make_root() / kind).mkdir(0o700, exist_ok=True)
        lock.acquire()
        for litter in shelf.glob(f"{key}.draft-*"):
            shutil.rmtree(litter, ignore_errors=True)
        draft = Path(tempfile.mkdtemp(prefix=f"{key}.draft-", dir=shelf))
    except OSError as error:
        lock.release()
        raise HeddleError(f"cannot write to the cache folder '{root()}': {error.strerror}\n{_ELSEWHERE}") from None
    try:
        yield draft
    finally:
        shutil.rmtree(draft, ignore_errors=True)
        lock.release()


def _publish(draft: Path, key: str) -> Path:
    seal(draft)
    draft.chmod(0o755)
    if os.path.lexists(folder := draft.with_name(key)):  # It is damaged.
        _keep_additions(folder, draft)
        _remove(str(folder))
    draft.rename(folder)
    with suppress(OSError):  # Another build may be trimming too.
        _trim(folder.parent)
    return folder


def _keep_additions(damaged: Path, draft: Path) -> None:
    """Programs may depend on what was put into the toolkit folder after it was made."""
    for item in damaged.iterdir() if damaged.is_dir() else ():
        if not os.path.lexists(twin := draft / item.name):
            item.rename(twin)
        elif twin.is_dir() and not twin.is_symlink() and not item.is_symlink():
            _keep_additions(item, twin)


def _trim(shelf: Path) -> None:
    if (last := shelf / _LAST_TRIM).exists() and abs(time.time() - last.stat().st_mtime) < _SECONDS_BETWEEN_TRIMS:
        return
    last.touch()
    items = [(item.stat(follow_symlinks=False).st_mtime, item.path) for item in os.scandir(shelf)]
    building = {path.rpartition(".draft-")[0] for _, path in items}
    total = 0
    for used, path in sorted(items, reverse=True):
        total += _size(path)
        is_lock = path.endswith(".lock")
        is_unwanted = path.removesuffix(".lock") not in building if is_lock else total > _BYTES_PER_KIND
        if is_unwanted and time.time() - used > _SECONDS_IN_USE:
            _remove(path)


def _remove(path: str) -> None:
    import shutil

    if os.path.isdir(path) and not os.path.islink(path):
        # Renamed first, so that no reader finds half an entry.
        os.rename(path, doomed := f"{path}.old-{os.getpid()}")
        shutil.rmtree(doomed)
    else:
        os.unlink(path)


def _size(path: str) -> int:
    files = (os.path.join(folder, name) for folder, _, names in os.walk(path) for name in names)
    return sum(os.lstat(file).st_size for file in (path, *files))
