import json
from xml.etree import ElementTree

import pytest

HALF = "v_mfma_f32_16x16x16_f16"


def test_show(heddle, tmp_path):
    assert heddle("layout", "show", "(2,3):(3,1)").stdout == "(2,3):(3,1)\n 0 1 2\n 3 4 5\n\n"
    assert "\x1b[" in heddle("layout", "show", "(2,3)", env={"FORCE_COLOR": "1", "TERM": "xterm-256color"}).stdout
    assert json.loads(heddle("layout", "show", HALF, "a", "--json").stdout)["A"]["lanes"][17][1] == [1, 5, 0]
    heddle("layout", "show", "Sw<2,0,2> o (4,4):(4,1)", "--svg", "a picture.svg")
    texts = [node.text for node in ElementTree.parse(tmp_path / "a picture.svg").iter() if node.text]
    assert texts[1] == "Sw<2,0,2> o (4,4):(4,1)" and texts[6:10] == ["5", "4", "7", "6"]


def test_validate(heddle, tmp_path):
    table = [[[lane % 16, lane // 16 * 4 + n] for n in range(4)] for lane in range(64)]
    (tmp_path / "a.json").write_text(json.dumps(table), "utf-8-sig")
    right = heddle("layout", "validate", HALF, "A=a.json", "B=l/16*4+e, l%16", "C=((16,4),4):((16,4),1)")
    assert right.stdout == "valid\n"
    wrong = heddle("layout", "validate", HALF, "A=l>>2, 4*(l&3)+e", "--json", check=False)
    assert wrong.returncode == 1 and json.loads(wrong.stdout)["findings"][0]["check"] == "hardware"


def test_conflicts(heddle):
    assert "32-way conflict" in heddle("layout", "conflicts", "(32,32):(32,1)", "ld.b32=columns", "--bytes=4").stdout


def test_search_and_verify(heddle, tmp_path):
    heddle("layout", "search", "64x64", "st.b128=rows", "ldmatrix.x4=columns", "--bytes=2", "-o", "tile.json")
    assert "Sw<3,3,3>" in heddle("layout", "verify", "tile.json").stdout
    (tmp_path / "tile.json").write_text((tmp_path / "tile.json").read_text().replace("Sw<3,", "Sw<2,"))
    result = heddle("layout", "verify", "tile.json", check=False)
    assert result.returncode == 1 and "the certificate fails" in result.stderr


def test_a_search_that_fails_gives_the_best(heddle):
    result = heddle("layout", "search", "32x32", "st.b128=rows", "ld.b32=columns", "--bytes=4", check=False)
    assert result.returncode == 1 and "The best is" in result.stdout and "4-way conflict" in result.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["show", "(4,2):(1"], "is not a layout"),
        (["show", "(100000,100000)"], "a picture may have"),
        (["show", "4:1", "--svg", "no/folder.svg"], "cannot write"),
        (["show", "v_mfma_f32_16x16x16_f61"], f"nearest are {HALF}"),
        (["search", "9999x9999", "ld.b32=rows", "--bytes=4"], "a tile may have"),
        (["search", "8x8", "ld.b32", "--bytes=4"], "INSTRUCTION=PATTERN"),
        (["verify", "absent.json"], "No such file"),
    ],
)
def test_bad_input(heddle, arguments, message):
    result = heddle("layout", *arguments, check=False)
    assert result.returncode == 1 and message in result.stderr and "Traceback" not in result.stderr
