import os
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.programs import execute

from heddle.compiler import cache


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
    assert [path.name for path in cache.root().glob("kind/*/*")] == ["whole"]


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
    os.utime(add("old"), (0, 0))
    add("recent")
    add("new")
    assert [key for key in ("old", "recent", "new") if cache.find("kind", key)] == ["recent", "new"]


def test_a_tracked_entry_with_no_inputs_is_found_again():
    assert cache.tracked_entry("kind", "key", lambda _: []) == cache.find_tracked("kind", "key")
