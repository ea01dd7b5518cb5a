import pytest

from heddle.names import demangle


@pytest.mark.parametrize(
    ("symbol", "name"),
    [("_Z3addPfi", "add(float*, int)"), ("_Z1kILi2EEvv", "k<2>()"), ("f", "f"), ("_Zbroken", "_Zbroken")],
)
def test_demangling(symbol, name):
    assert demangle(symbol) == name
