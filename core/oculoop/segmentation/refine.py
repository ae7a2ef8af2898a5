"""From low-resolution probabilities to a full-resolution mask."""

import cv2
import numpy as np

from oculoop.arrays import Floats, Labels


def full_mask(grey: Floats, probabilities: Floats) -> Labels:
    """The (H, W) labels for (K, h, w) probabilities."""
    planes = [cv2.resize(plane, grey.shape[::-1]) for plane in probabilities]
    return np.argmax(planes, 0).astype(np.uint8)
