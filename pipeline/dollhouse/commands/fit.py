"""Whether a piece fits into a matched room."""

import re
from collections.abc import Iterable
from pathlib import Path

from dollhouse.analysis.fitting import Fit, Question, fit_piece, usually_at_a_wall
from dollhouse.commands.arguments import category_named, listed, within
from dollhouse.commands.stored_room import StoredRoom
from dollhouse.errors import UsageError
from dollhouse.scene.arrays import Vector, vector
from dollhouse.scene.categories import CATEGORIES
from dollhouse.store.run import Run

_NAME = re.compile(rf"({'|'.join(CATEGORIES)})_\d+")


def fit(
    run: str | Path,
    photo: str | Path,
    size: Vector,
    *,
    at_wall: bool | None = None,
    ignore: str | Iterable[str] = (),
    clearance: float = 0.0,
) -> Fit:
    """For a width, depth and height in metres. By default only a long, shallow piece must stand against a wall.

    `ignore` names pieces, or categories, that would make way. `clearance` is the metres of floor to keep free round it.
    """
    room = StoredRoom.open(run, photo)
    question, names = question_for(room.run, size, at_wall, ignore, clearance), [it.name for it in room.scene.objects]
    if unknown := set(question.ignored) - {*CATEGORIES, *names}:
        raise UsageError(f"The room has no {min(unknown)}. Give a category, or one of: {', '.join(names)}.")
    return fit_piece(room.scene, question)


def question_for(
    run: Run, size: Vector, at_wall: bool | None, ignore: str | Iterable[str], clearance: float
) -> Question:
    for side in size:
        within("A side of the piece, in metres,", side, 0.001, 1000)
    within("--clearance, in metres,", clearance, 0, 5)
    ignored = tuple(name if _NAME.fullmatch(name) else category_named(name) for name in listed(ignore))
    at_wall = usually_at_a_wall(size) if at_wall is None else at_wall
    return Question(vector(size), at_wall, clearance, ignored, furnished=not run.header.identity["layout_only"])
