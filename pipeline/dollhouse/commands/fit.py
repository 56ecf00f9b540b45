"""Whether a piece fits into a matched room."""

from pathlib import Path

from dollhouse.analysis.fitting import Fit, fit_piece, usually_at_a_wall
from dollhouse.commands.arguments import within
from dollhouse.commands.stored_room import StoredRoom
from dollhouse.scene.arrays import Vector, vector


def fit(run: str | Path, photo: str | Path, size: Vector, *, at_wall: bool | None = None) -> Fit:
    """For a width, depth and height in metres. By default only a long, shallow piece must stand against a wall."""
    for side in size:
        within("A side in --size, in metres,", side, 0.001, 1000)
    at_wall = usually_at_a_wall(size) if at_wall is None else at_wall
    return fit_piece(StoredRoom.open(run, photo).scene, vector(size), at_wall)
