"""The self-similar sketch of Vedaldi and Zisserman (2012) as a source of lines (K 5.2.1).

Places that look alike are grouped, and a long thin group is a line even where there is no edge, as along a plank.
"""

import cv2
import numpy as np

from dollhouse.scene.arrays import Array, size_of

_STEP, _PATCH = 3, 3.0  # pixels between descriptors, and their SIFT size
_WORDS = 48
_SHORTEST, _THINNEST = 0.12, 12  # in spans, and as length over width
_MOST = 60


def self_similar_lines(pixels: Array) -> Array:
    """(N, 4) ends, as `detect_lines` gives them."""
    from scipy.cluster.vq import kmeans2, vq

    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    rows, columns = np.mgrid[0 : grey.shape[0] : _STEP, 0 : grey.shape[1] : _STEP]
    points = [cv2.KeyPoint(float(x), float(y), _PATCH, 0) for x, y in zip(columns.flat, rows.flat, strict=True)]
    descriptors = cv2.SIFT_create().compute(grey, points)[1]
    sample = np.unique(descriptors[::7], axis=0)
    centres = kmeans2(sample, sample[:: -(-len(sample) // _WORDS)], minit="matrix")[0]
    words, lines = vq(descriptors, centres)[0].reshape(rows.shape), []
    for word in range(len(centres)):
        _, groups, facts, _ = cv2.connectedComponentsWithStats((words == word).view(np.uint8))
        for group in 1 + np.flatnonzero(facts[1:, cv2.CC_STAT_AREA] > 16):
            places = np.c_[columns[groups == group], rows[groups == group]] + 0.5
            variances, directions = np.linalg.eigh(np.cov(places.T))
            width, length = np.sqrt(12 * variances.clip(0) + _STEP**2)
            inside = (np.minimum(places.mean(axis=0), np.array(size_of(grey)) - places.mean(axis=0)) > 4 * _STEP).all()
            if inside and length > max(_SHORTEST * np.sqrt(grey.size), _THINNEST * width):
                lines.append(places.mean(axis=0) + np.outer((-0.5, 0.5), directions[:, 1]) * length)
    ends = np.reshape(sorted(lines, key=lambda line: -np.linalg.norm(line[1] - line[0]))[:_MOST], (-1, 2, 2))
    ends = ends / size_of(grey)
    return ends[((ends >= 0) & (ends <= 1)).all(axis=(1, 2))].reshape(-1, 4)
