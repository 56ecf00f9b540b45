"""Dollhouse turns room photos into furnished 3D rooms in metres.

Names are loaded when first used, so that importing the package costs nothing.
"""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

# ONNX Runtime and the model hub's client report their use unless told otherwise before they are imported. Every
# process imports this file first.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")

# That client cannot connect at all with a timeout of over 24 days, which is how some set-ups say "never".
if (_timeout := os.environ.get("HF_HUB_ETAG_TIMEOUT", "")).isdecimal():
    os.environ["HF_HUB_ETAG_TIMEOUT"] = str(min(int(_timeout), 24 * 86_400))

if TYPE_CHECKING:
    from dollhouse.commands.afford import afford
    from dollhouse.commands.build_catalog import build_catalog
    from dollhouse.commands.calibrate import calibrate
    from dollhouse.commands.calibrate_stereo import calibrate_stereo
    from dollhouse.commands.doctor import doctor
    from dollhouse.commands.evaluate import evaluate
    from dollhouse.commands.export import export
    from dollhouse.commands.fetch import fetch
    from dollhouse.commands.fit import fit
    from dollhouse.commands.free_space import free_space
    from dollhouse.commands.generate_catalog import generate_catalog
    from dollhouse.commands.insert import insert
    from dollhouse.commands.label_catalog import label_catalog
    from dollhouse.commands.match import match
    from dollhouse.commands.matcher import Matcher
    from dollhouse.commands.measure import measure
    from dollhouse.commands.merge import merge
    from dollhouse.commands.order_catalog import order_catalog
    from dollhouse.commands.popup import popup
    from dollhouse.commands.report import report
    from dollhouse.commands.rescore import rescore
    from dollhouse.commands.score import score
    from dollhouse.commands.search import search
    from dollhouse.commands.show_catalog import show_catalog
    from dollhouse.commands.stage import stage
    from dollhouse.commands.status import status
    from dollhouse.commands.suggest import suggest
    from dollhouse.commands.synthesize import synthesize
    from dollhouse.commands.train import train_gate, train_layout, train_merger, train_outdoor, train_ranker
    from dollhouse.commands.train_cues import train_cues
    from dollhouse.errors import (
        BadPairError,
        DollhouseError,
        NoRoomError,
        UnreadablePhotoError,
        UnusableModelError,
        UsageError,
    )
    from dollhouse.scene.categories import Surface

__all__ = [
    "BadPairError",
    "DollhouseError",
    "Matcher",
    "NoRoomError",
    "Surface",
    "UnreadablePhotoError",
    "UnusableModelError",
    "UsageError",
    "afford",
    "build_catalog",
    "calibrate",
    "calibrate_stereo",
    "doctor",
    "evaluate",
    "export",
    "fetch",
    "fit",
    "free_space",
    "generate_catalog",
    "insert",
    "label_catalog",
    "match",
    "measure",
    "merge",
    "order_catalog",
    "popup",
    "report",
    "rescore",
    "score",
    "search",
    "show_catalog",
    "stage",
    "status",
    "suggest",
    "synthesize",
    "train_cues",
    "train_gate",
    "train_layout",
    "train_merger",
    "train_outdoor",
    "train_ranker",
]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'dollhouse' has no attribute {name!r}")
    home = "commands.train" if name.startswith("train_") and name != "train_cues" else f"commands.{name.lower()}"
    home = "errors" if name.endswith("Error") else "scene.categories" if name == "Surface" else home
    return getattr(import_module(f"dollhouse.{home}"), name)


def __dir__() -> list[str]:
    return __all__
