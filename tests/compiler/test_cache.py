import os
import shutil
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support.programs import execute

from heddle.compiler import cache
from heddle.errors import HeddleError


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("HEDDLE_CACHE", str(tmp_path / "cache"))


def test_a_digest_keeps_its_parts_apart():
    assert cache.digest("ab", "c") != cache.digest("a", "bc")


def test_parallel_builds_fill_an_entry_once():
    script = (
        "import time; from heddle.compiler import cache\n"
        "def fill(folder): print('filled'); time.sleep(0.3); (folder / 'file').write_text('whole')\n"
        "print((cache.entry('kind', 'key', fill) / 'file').read_text())"
    )
    with ThreadPoolExecutor(4) as pool:
        outputs = pool.map(lambda _: execute([sys.executable, "-c", script]).stdout, range(4))
    assert sorted(outputs) == ["filled\nwhole\n", "whole\n", "whole\n", "whole\n"]


def test_a_build_killed_halfway_leaves_no_entry_and_no_lock():
    script = (
        "import os; from heddle.compiler import cache\n"
        "cache.entry('kind', 'key', lambda folder: ((folder / 'half').touch(), os.kill(os.getpid(), 9)))"
    )
    assert execute([sys.executable, "-c", script], check=False).returncode == -signal.SIGKILL
    assert cache.find("kind", "key") is None
    cache.entry("kind", "key", lambda folder: (folder / "whole").touch())
    assert [path.name for path in cache.root().glob("kind/*/[!.]*")] == ["whole"]


def test_a_tracked_entry_follows_content_and_absence(tmp_path):
    present, absent = tmp_path / "present", tmp_path / "absent"
    present.write_text("one")
    first = cache.tracked_entry("kind", "key", lambda _: [str(present), str(absent)])
    present.write_text("two")
    assert cache.find_tracked("kind", "key") is None
    present.write_text("one")
    assert cache.find_tracked("kind", "key") == first
    absent.touch()
    assert cache.find_tracked("kind", "key") is None


def test_a_file_edited_during_the_build_is_not_trusted(tmp_path):
    def fill(folder):
        time.sleep(0.02)
        (tmp_path / "source").write_text("edited")
        return [str(tmp_path / "source")]

    assert cache.tracked_entry("kind", "key", fill).is_dir()
    assert cache.find_tracked("kind", "key") is None


def test_trimming_drops_the_old_and_spares_what_may_be_in_use(monkeypatch):
    def add(key: str):
        return cache.entry("kind", key, lambda folder: (folder / "file").write_bytes(bytes(100)))

    monkeypatch.setattr(cache, "_BYTES_PER_KIND", 150)
    monkeypatch.setattr(cache, "_SECONDS_BETWEEN_TRIMS", 0)
    os.utime(add("old"), (0, 0))
    add("recent")
    add("new")
    assert [key for key in ("old", "recent", "new") if cache.find("kind", key)] == ["recent", "new"]


def test_a_tracked_entry_with_no_inputs_is_found_again():
    assert cache.tracked_entry("kind", "key", lambda _: []) == cache.find_tracked("kind", "key")


def test_old_locks_go_unless_their_build_is_still_running(monkeypatch):
    monkeypatch.setattr(cache, "_SECONDS_BETWEEN_TRIMS", 0)
    shelf = cache.entry("kind", "first", lambda _: None).parent
    (shelf / "slow.draft-x").mkdir()
    for name in ("done.lock", "slow.lock"):
        (shelf / name).touch()
        os.utime(shelf / name, (0, 0))
    cache.entry("kind", "second", lambda _: None)
    assert [(shelf / name).exists() for name in ("done.lock", "slow.lock")] == [False, True]


DAMAGE = {
    "a changed byte": lambda folder: (folder / "bin/file").write_text("whale"),
    "a cut file": lambda folder: (folder / "bin/file").write_text(""),
    "a lost file": lambda folder: (folder / "bin/file").unlink(),
    "a changed mode": lambda folder: (folder / "bin/file").chmod(0o755),
    "a lost link": lambda folder: (folder / "link").unlink(),
    "a lost seal": lambda folder: (folder / ".seal").unlink(),
    "an empty seal": lambda folder: (folder / ".seal").write_text(""),
    "a file in its place": lambda folder: (shutil.rmtree(folder), folder.touch()),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_entry_is_built_again(damage):
    def fill(folder):
        (folder / "bin").mkdir()
        (folder / "bin/file").write_text("whole")
        (folder / "link").symlink_to("bin/file")

    DAMAGE[damage](cache.entry("kind", "key", fill))
    assert cache.find("kind", "key") is None
    assert (cache.entry("kind", "key", fill) / "link").read_text() == "whole"


def test_a_repair_keeps_what_was_added_to_an_entry():
    def fill(folder):
        (folder / "lib").mkdir()
        (folder / "file").write_text("whole")

    folder = cache.entry("kind", "key", fill)
    (folder / "lib/added").write_text("later")
    (folder / "file").unlink()
    cache.entry("kind", "key", fill)
    assert [(folder / name).read_text() for name in ("file", "lib/added")] == ["whole", "later"]


def test_a_copy_of_the_cache_serves_elsewhere(tmp_path, monkeypatch):
    cache.entry("kind", "key", lambda folder: (folder / "file").write_text("whole"))
    monkeypatch.setenv("HEDDLE_CACHE", str(shutil.copytree(cache.root(), tmp_path / "it's a cöpy")))
    assert (cache.find("kind", "key") / "file").read_text() == "whole"


def test_a_full_disk_leaves_no_entry():
    with pytest.raises(OSError, match="No space left"):
        cache.entry("kind", "key", lambda folder: ((folder / "half").touch(), Path("/dev/full").write_text("rest")))
    assert not [path for path in (cache.root() / "kind").iterdir() if path.is_dir()]


def test_other_users_cannot_read_the_cache():
    shelf = cache.entry("kind", "key", lambda _: None).parent
    assert [folder.stat().st_mode & 0o077 for folder in (shelf, shelf.parent)] == [0, 0]


@pytest.mark.parametrize("part", [".", "kind"])
def test_a_cache_that_any_user_can_write_to_is_refused(part):
    cache.entry("kind", "key", lambda _: None)
    (cache.root() / part).chmod(0o777)
    with pytest.raises(HeddleError, match="any user can write to the cache folder"):
        cache.find("kind", "key")


def test_the_cache_of_another_user_is_refused_but_for_sudo(monkeypatch):
    cache.entry("kind", "key", lambda _: None)
    if os.geteuid() == 0:
        os.chown(cache.root(), 1234, -1)
    monkeypatch.setattr(os, "geteuid", lambda: 4321)
    monkeypatch.delenv("SUDO_UID", raising=False)
    with pytest.raises(HeddleError, match="belongs to another user"):
        cache.find("kind", "key")
    monkeypatch.setenv("SUDO_UID", str(cache.root().stat().st_uid))
    assert cache.find("kind", "key")
