"""The manual's whole examples run, and its links lead somewhere. Fragments, which import nothing, are left out."""

import doctest
import re
import shlex
import sys

import pytest
from support.programs import REPOSITORY, execute

PATTERNS = ("*.md", "docs/*.md", "benchmarks/*.md", "examples/*/*.md")
PAGES = sorted(page for pattern in PATTERNS for page in REPOSITORY.glob(pattern))
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def examples(language, start):
    blocks = ((page, *block) for page in PAGES for block in BLOCK.findall(page.read_text()))
    return [
        pytest.param(text, id=page.stem) for page, kind, text in blocks if kind == language and re.match(start, text)
    ]


@pytest.mark.parametrize("text", examples("python", "import |from "))
def test_python(text, tmp_path):
    (tmp_path / "example.py").write_text(text)
    assert execute([sys.executable, "example.py"], cwd=tmp_path, env={"HEDDLE_DEVICE": "cpu"}).returncode == 0


@pytest.mark.parametrize("text", examples("python", ">>> "))
def test_transcripts(text):
    session = doctest.DocTestParser().get_doctest(text, {}, "the manual", None, 0)
    assert doctest.DocTestRunner().run(session).failed == 0


@pytest.mark.parametrize("text", examples("cuda", "#include|__managed__"))
def test_cuda(text, cuda):
    assert cuda.run(text if "main()" in text else text + "int main() {}").returncode == 0


@pytest.mark.parametrize("text", examples("sh", "heddle (layout|simulate) "))
def test_commands_that_need_no_file(text, heddle):
    commands = [shlex.split(line, comments=True) for line in text.replace("\\\n", "").splitlines()]
    for _, *words in (words for words in commands if not any(word.endswith((".sass", ".s")) for word in words)):
        assert heddle(*words).stderr == ""


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links():
    for page in PAGES:
        prose = re.sub(r"`[^`\n]*`", "", BLOCK.sub("", page.read_text()))
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / path if path else page
            assert target.exists() and (not anchor or anchor in anchors(target)), f"{page.name}: {path}#{anchor}"
