"""What the gate turns away: python benchmarks/rejection.py ROOM_PHOTOS OUTDOOR_PHOTOS

The other kinds are made afresh from the room photos, which should not be those that the gate was trained on.
"""

import sys
from collections.abc import Iterable
from pathlib import Path

import dollhouse
import numpy as np
from common import print_table
from dollhouse.pipeline import Models
from dollhouse.synthetic.negative_examples import NegativeExamples
from dollhouse.training.gate_training import random_photos
from dollhouse.viewpoint.gate import REASONS

EACH = 200


def main(room_folder: Path, outdoor_folder: Path) -> None:
    rooms, outdoors = (sorted(folder.glob("*.jpg")) for folder in (room_folder, outdoor_folder))
    matcher = dollhouse.Matcher()
    models = Models.load()
    rng = np.random.default_rng(99)
    maker = NegativeExamples(random_photos(rooms, rng), random_photos(outdoors, rng), models.catalog, rng)

    def rejected(pictures: Iterable[object]) -> dict[str, float]:
        verdicts = []
        for picture in pictures:
            try:
                verdicts.append(bool(models.gate.check(matcher.cues(picture))))
            except dollhouse.NoRoomError:
                verdicts.append(True)
        return {"pictures": len(verdicts), "rejected": float(np.mean(verdicts))}

    made = {kind: rejected(maker.make(kind) for _ in range(EACH)) for kind in REASONS if kind != "outdoors"}
    print_table({"rooms": rejected(rooms), "outdoors": rejected(outdoors)} | made)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
