"""Telling pinhole views of rooms from everything else."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from dollhouse.cues.cues import Cues
from dollhouse.cues.weights import read_weights
from dollhouse.errors import DollhouseError, NoRoomError
from dollhouse.scene.arrays import Array
from dollhouse.scene.odds import softmax
from dollhouse.viewpoint.gate_features import geometric_features, is_still_life

GATE_FILE = "gate.safetensors"

REASONS = {
    "outdoors": "The photo was taken outdoors, or shows something other than a room.",
    "close-up": "The photo is a close-up that shows too little of a room. Take it from further back.",
    "drawing": "The picture is a floor plan, a drawing or a page of text, not a photo.",
    "collage": "The picture is a collage. Give each of its photos as a file of its own.",
    "panorama": "The picture is a panorama, which no single camera view explains. Give ordinary photos.",
    "fisheye": "The photo was taken through a fisheye lens. Correct its distortion first.",
    "blank": "The picture is blank.",
}
KINDS = ("room", *REASONS)

_SMALLEST = 64  # pixels along a side
_LONGEST = 3.0  # ratio of the sides
_LEAST_ODDS = 0.3  # of being a room: a doubtful photo gets its room, and a low confidence


def describe(cues: Cues) -> Array:
    """What the classifier reads."""
    return np.r_[cues.embedding, geometric_features(cues)]


def strangeness(embeddings: Array, rooms: Array, outdoors: Array) -> Array:
    """By how much (..., width) embeddings' cosine with the nearest outdoor prototype exceeds that with any room."""
    nearest = (embeddings @ outdoors.T).max(axis=-1) - (embeddings @ rooms.T).max(axis=-1)
    return nearest / np.linalg.norm(embeddings, axis=-1)


@dataclass(frozen=True, eq=False)
class Gate:
    """A linear classifier over `KINDS`, and a test of whether a picture resembles any room at all.

    The classifier alone lets through whatever is unlike all its examples, such as a house front after it has seen
    only streets.
    """

    weight: Array
    bias: Array
    rooms: Array
    outdoors: Array
    """Unit prototypes of the embedding, like `rooms`."""
    limit: Array
    """The `strangeness` that hardly any room exceeds."""

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(**read_weights(path))

    def check(self, cues: Cues) -> None:
        """Raise `NoRoomError`, its message starting with the kind of picture, unless the photo shows a room."""
        if min(cues.photo_size) < _SMALLEST:
            raise NoRoomError(f"too small: The picture is under {_SMALLEST} pixels on a side. Give the original.")
        if len(features := describe(cues)) != self.weight.shape[1]:
            raise DollhouseError(f"{GATE_FILE} is not for this cue network. Run `dollhouse train gate` again.")
        odds = softmax(self.weight @ features + self.bias)
        kind = "room"
        if odds[KINDS.index("room")] < _LEAST_ODDS:
            kind = max(REASONS, key=lambda other: odds[KINDS.index(other)])
        elif strangeness(cues.embedding, self.rooms, self.outdoors) > self.limit:
            kind = "outdoors"
        elif is_still_life(cues):
            kind = "close-up"
        if kind != "blank" and cues.content_size.max() > _LONGEST * cues.content_size.min():
            kind = "panorama"
        if kind != "room":
            raise NoRoomError(f"{kind}: {REASONS[kind]}")
