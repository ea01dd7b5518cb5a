from collections import Counter
from itertools import islice

import pytest

from fuzz.parsers import PARSERS, outcomes
from heddle.errors import HeddleError


@pytest.mark.parametrize("name", PARSERS)
def test_damaged_input_is_read_or_refused_in_words(name):
    assert set(Counter(islice(outcomes(name), 150))) == {"read", "refused"}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("llvm", "define ptx_kernel void @f() {\n  %x = fneg float 1.0e+303\n  ret void\n}\n", "fneg.*too large"),
        ("arguments", f"-O{'9' * 5000} a.cu", "unknown level"),
    ],
    ids=["float", "level"],
)
def test_a_number_too_large_for_its_place_is_refused(name, text, message):
    with pytest.raises(HeddleError, match=message):
        PARSERS[name].read(text)
