"""Names for the kinds of array that pass between packages."""

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8] | NDArray[np.uint16]
"""An image at its full depth: (H, W) grey or (H, W, 3) RGB."""

Labels = NDArray[np.uint8]
"""(H, W) class ids: 0 is background, and scribbles hold UNLABELLED where nobody drew."""

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]

BACKGROUND = 0
UNLABELLED = 255
