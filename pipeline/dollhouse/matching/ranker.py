"""The learned weights of matching."""

from pathlib import Path
from typing import Self

from pydantic import BaseModel
from scipy.special import expit

RANKER_FILE, LAYOUT_FILE = "ranker.json", "layout.json"


class Ranker(BaseModel, frozen=True, extra="forbid"):
    """Weights by feature name. A feature without a weight is never computed."""

    coarse: dict[str, float]
    """Of table features, on proxies."""
    fine: dict[str, float]
    """Of table and buffer features, on real meshes."""
    confidence: dict[str, float]
    """Of a logistic model on the `confidence_features`."""

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls.model_validate_json(path.read_bytes())

    def confidence_from(self, features: dict[str, float]) -> float:
        return float(expit(sum(weight * features[name] for name, weight in self.confidence.items())))
