"""Human poses as the space that they fill and the surfaces that they need (S 5.1).

Lengths are metres from where the body meets its main support: to its right, ahead, and up.
"""

from typing import NamedTuple

import numpy as np

Block = tuple[float, float, float, float, float]
"""Half its width, then from and to ahead, and from and to in height."""
Joint = tuple[float, float]
"""Ahead and up."""


class Pose(NamedTuple):
    """One way to do something."""

    free: tuple[Block, ...]
    supports: tuple[Block, ...]
    """Each must hold something solid."""
    heights: tuple[float, float]
    """Of the main support above the floor."""
    joints: tuple[Joint, ...]
    """For the figure: head, shoulders, hips, knees, ankles, elbows, hands."""
    contact: Joint = (0.0, 0.0)
    """The point that is marked."""


def _under(back: float, front: float) -> Block:
    return 0.03, back, front, -0.12, -0.02


_LEGS_DOWN = (0.14, 0.05, 0.5, 0.1, 0.2), (0.14, 0.47, 0.6, -0.25, 0.1)
_LEANING = (0.15, -0.05, 0.15, 0.1, 0.4), (0.15, -0.1, 0.05, 0.4, 0.75)
_BACKREST = (0.05, -0.3, -0.1, 0.16, 0.45)
_LEANING_JOINTS = (-0.13, 0.76), (-0.08, 0.53), (0.03, 0.1)
_RESTING_ARMS = (0.02, 0.28), (0.26, 0.22)


def _reaching(height: float) -> Pose:
    body, arm = (0.2, -0.15, 0.15, 0.1, 1.7), (0.03, 0.15, 0.45, height, height + 0.01)
    joints = (0, 1.62), (0, 1.4), (0, 0.92), (0.02, 0.5), (0, 0.06), (0.28, (1.36 + height) / 2), (0.52, height)
    return Pose((arm, body), ((0.03, 0.5, 0.56, height, height + 0.01),), (0, 0.01), joints, (0.52, height))


POSES = {
    "sit_upright": [
        Pose(
            ((0.16, -0.08, 0.12, 0.1, 0.85), *_LEGS_DOWN),
            (_under(-0.08, -0.02), _under(0.1, 0.15)),
            (0.3, 0.8),
            ((0.02, 0.78), (0, 0.55), (0, 0.1), (0.46, 0.1), (0.52, -0.38), (0.06, 0.29), (0.3, 0.21)),
        )
    ],
    "sit_reclined": [
        Pose(
            (*_LEANING, (0.14, 0.05, 0.55, 0.1, 0.2), (0.14, 0.57, 0.7, -0.22, 0.1)),
            (_BACKREST, _under(0.1, 0.15)),
            (0.3, 0.7),
            (*_LEANING_JOINTS, (0.5, 0.11), (0.66, -0.36), *_RESTING_ARMS),
        ),
        Pose(
            (*_LEANING, (0.14, 0.05, 0.95, 0.1, 0.2)),
            (_BACKREST, _under(0.3, 0.35), _under(0.8, 0.85)),
            (0, 0.9),
            (*_LEANING_JOINTS, (0.48, 0.16), (0.9, 0.06), *_RESTING_ARMS),
        ),
    ],
    "lie": [
        Pose(
            ((0.17, -0.3, 1.1, 0.1, 0.3), (0.1, -0.55, -0.3, 0.2, 0.35)),
            (_under(-0.5, -0.4), _under(-0.25, -0.2), _under(0.2, 0.25), _under(0.55, 0.6), _under(0.9, 1.0)),
            (0, 1.7),
            ((-0.48, 0.17), (-0.25, 0.11), (0.22, 0.1), (0.65, 0.11), (1.08, 0.06), (0.02, 0.06), (0.28, 0.08)),
        )
    ],
    "reach": [_reaching(height) for height in np.arange(0.525, 2.0, 0.05).tolist()],
}
