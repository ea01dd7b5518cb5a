import os

import pytest

from heddle.compiler.side_process import side_process
from heddle.errors import CompileError, InternalError, Location


def outcome(work):
    with side_process(work) as result:
        return result()


def test_the_result_comes_from_another_process():
    assert outcome(lambda: str(os.getppid())) == str(os.getpid())


def test_a_compile_error_keeps_its_place():
    def refuse():
        raise CompileError("no", Location("a.cu", 3), "try less")

    with pytest.raises(CompileError, match=r"a\.cu:3: error: no\nnote: try less"):
        outcome(refuse)


def test_a_process_that_ends_itself_is_an_internal_error_with_its_last_words():
    def give_up():
        os.write(2, b"LLVM ERROR: cannot select")
        os._exit(1)

    with pytest.raises(InternalError, match="cannot select"):
        outcome(give_up)


def test_the_traceback_of_a_fault_is_shown_on_request(monkeypatch):
    def faulty_pass():
        return {}["block"]

    monkeypatch.setenv("HEDDLE_TRACEBACK", "1")
    with pytest.raises(InternalError, match="in faulty_pass"):
        outcome(faulty_pass)
