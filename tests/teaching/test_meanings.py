"""Whether examples give a word a look of their own, or only correct it."""

import numpy as np
import pytest

from fwt_search.teaching.detector import Sample
from fwt_search.teaching.few_shot import Look
from fwt_search.teaching.fitting import _is_new_meaning


@pytest.mark.parametrize(
    ("seen", "is_distinct", "is_name", "expected"),
    [
        pytest.param([0.4, 0.3, 0.35], False, False, False, id="teddy bears that were nearly found"),
        pytest.param([0.4, 0.3, 0.35], True, False, True, id="one dog that is called Teddy Bear"),
        pytest.param([0.1, 0.2, 0.15], False, False, True, id="dogs that look like no biscuit"),
        pytest.param([0.4, 0.3, 0.35], False, True, True, id="a made-up name"),
        pytest.param([0.9, 0.8], True, True, False, id="two hits of a foreign word"),
    ],
)
def test_near_misses_only_correct_a_word(seen, is_distinct, is_name, expected):
    """Here a photo's code is its probability, and the library's are spread evenly up to 0.4."""
    shown, library = (Sample(x, x) for x in (np.array(seen), np.linspace(0, 0.4, 100)))
    look = Look(None, is_clear=True, is_likely=True, is_distinct=is_distinct)
    assert _is_new_meaning(lambda codes, _: codes, look, shown, library, is_name) == expected
