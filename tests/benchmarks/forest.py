"""The forest baseline, in ilastik's manner: filter features at an eighth of the size, and 100 trees."""

import cv2
import numpy as np
from skimage.feature import multiscale_basic_features
from sklearn.ensemble import RandomForestClassifier

from oculoop.arrays import UNLABELLED
from oculoop.segmentation.resampling import resized_labels

SHRINK = 8


class Forest:
    """One scan with its features worked out once."""

    def __init__(self, grey):
        self.shape = grey.shape
        small = cv2.resize(grey, None, fx=1 / SHRINK, fy=1 / SHRINK, interpolation=cv2.INTER_AREA)
        self.features = multiscale_basic_features(small, sigma_min=0.7, sigma_max=16)

    def mask(self, scribbles):
        """From this scan's own scribbles."""
        return self.predict(fit([(self, scribbles)]))

    def predict(self, trees):
        classes = trees.predict(self.features.reshape(-1, self.features.shape[-1]))
        return resized_labels(classes.reshape(self.features.shape[:2]), self.shape)


def fit(labelled, seed=0):
    """Trees for `Forest.predict`, from pairs of a `Forest` and its full-size scribbles or mask."""
    features, classes = [], []
    for scan, labels in labelled:
        small = resized_labels(labels, scan.features.shape[:2])
        features.append(scan.features[small != UNLABELLED])
        classes.append(small[small != UNLABELLED])
    trees = RandomForestClassifier(100, n_jobs=-1, random_state=seed)
    return trees.fit(np.concatenate(features), np.concatenate(classes))
