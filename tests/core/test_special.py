"""The functions that spare a cycle the import of SciPy, against SciPy's."""

import numpy as np
import pytest
import scipy.special

from shopbid.contracts import special

SIZES = np.logspace(-8, 9, 400)


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("gammaln", [SIZES]),
        ("exprel", [np.array([0, np.nan, *-SIZES, *SIZES[SIZES < 700]])]),
        ("rel_entr", [np.array([0, 0, 1, *SIZES]), np.array([0, 1, 0, *SIZES[::-1]])]),
        *(("ndtr", [score]) for score in (-5.0, 0.0, 0.3, 40.0)),
    ],
)
def test_equals_scipy(name, arguments):
    ours, theirs = (getattr(module, name)(*arguments) for module in (special, scipy.special))
    np.testing.assert_allclose(ours, theirs, rtol=1e-13, atol=1e-13)
