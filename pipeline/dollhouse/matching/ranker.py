"""The learned weights of matching."""

import math
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ValidationError

from dollhouse.errors import DollhouseError
from dollhouse.scene.odds import expit

RANKER_FILE, LAYOUT_FILE = "ranker.json", "layout.json"


class Ranker(BaseModel, frozen=True, extra="forbid"):
    """Weights by feature name. A feature without a weight is never computed."""

    coarse: dict[str, float]
    """Of table features, on proxies."""
    fine: dict[str, float]
    """Of table and buffer features, on real meshes."""
    pieces: dict[str, float]
    """Of a logistic model on what `piece_scores.witnessed` and `openings.sightings` give."""
    scale: dict[str, float]
    """Of a linear model of a scale interval's half-width in logarithms, on what `scale_doubts` gives."""

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            return cls.model_validate_json(path.read_bytes())
        except ValidationError as error:
            remedy = "Remove it to use the shipped one, or run `dollhouse train ranker` again."
            raise DollhouseError(f"{path} is not a ranker for this Dollhouse. {remedy}") from error

    def piece_score(self, features: dict[str, float]) -> float:
        return float(expit(sum(self.pieces.get(name, 0) * value for name, value in features.items())))

    def scale_interval(self, doubts: dict[str, float]) -> tuple[float, float]:
        half_width = sum(self.scale.get(name, 0) * value for name, value in doubts.items())
        return round(math.exp(-half_width), 3), round(math.exp(half_width), 3)
