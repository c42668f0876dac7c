import numpy as np
import pytest

from hilum.imaging.levels import apply_by_lookup, unwindowed


@pytest.mark.parametrize("dtype", ["u1", "i1", "<u2", ">u2", "<i2", ">i2"])
def test_a_table_of_levels_gives_what_each_pixel_would(dtype):
    pixels = np.random.default_rng(0).integers(-90, 900, (301, 257)).astype(dtype).T[::-1]
    np.testing.assert_array_equal(
        apply_by_lookup(pixels, unwindowed), unwindowed(pixels.astype(float))
    )
