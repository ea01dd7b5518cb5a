from heddle.frontend.cuda.diagnostics import merge

SHARED = """\
In file included from a.cu:1:
./b.h:2:3: warning: something odd [-Wodd]
    2 |   puts("c.cu:1: error: only text");
      |   ^
In file included from a.cu:2:
./c.h:1:1: note: declared here"""
HOST_ONLY = "a.cu:9:1: error: only on the host\n    9 | x\n      | ^"


def test_a_finding_of_both_passes_is_shown_once_with_its_notes():
    device = f"{SHARED}\n1 warning generated when compiling for sm_80.\n"
    host = f"{SHARED}\n{HOST_ONLY}\n1 warning and 1 error generated when compiling for host.\n"
    assert merge([device, host]) == f"{SHARED}\n{HOST_ONLY}"


def test_colours_are_kept_and_do_not_hide_a_repeat():
    coloured = "\x1b[1ma.cu:1:1: \x1b[0;1;31merror: \x1b[0mwrong"
    assert merge([coloured, coloured]) == coloured


def test_text_of_no_known_form_is_kept():
    assert merge(["", "out of memory"]) == "out of memory"
