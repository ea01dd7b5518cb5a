from collections import Counter
from itertools import islice

import pytest

from fuzz.parsers import PARSERS, outcomes


@pytest.mark.parametrize("name", PARSERS)
def test_damaged_input_is_read_or_refused_in_words(name):
    assert set(Counter(islice(outcomes(name), 150))) == {"read", "refused"}
