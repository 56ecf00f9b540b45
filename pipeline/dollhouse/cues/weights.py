"""Finding the network's weights: the pretrained backbone, and the parts trained for Dollhouse."""

import os
from functools import lru_cache
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import load_file

from dollhouse.cues.backbones import BACKBONES, SMALL, Backbone
from dollhouse.errors import DollhouseError
from dollhouse.io.files import SHIPPED, short_hash
from dollhouse.scene.arrays import Array

BACKBONE_FILE = "model.safetensors"
MODELS_VARIABLE = "DOLLHOUSE_MODELS"
CUES_FILE = "cues.safetensors"
LARGER_CUES_FILE = "cues-best.safetensors"
"""A second network, which the preset `best` also asks. It counts only beside the `CUES_FILE` in use."""
BACKBONE_KEY = "backbone"
"""In the metadata of `CUES_FILE`."""


def trained_backbone(trained: Path | None = None) -> Backbone:
    """The backbone that a cue network was trained on; by default, the one in use."""
    path = trained or trained_file(CUES_FILE)
    name = _backbone_name(path, path.stat().st_mtime_ns)
    if name not in BACKBONES:
        raise DollhouseError(f"{path} was trained on {name}, which this Dollhouse does not know. Upgrade it.")
    return BACKBONES[name]


@lru_cache(maxsize=2)
def _backbone_name(trained: Path, changed_at: int) -> str:
    with safe_open(trained, "numpy") as file:
        return (file.metadata() or {}).get(BACKBONE_KEY, SMALL.name)


def backbone_file(spec: Backbone) -> Path:
    """A backbone's weights: in the folder that `DOLLHOUSE_MODELS` names, or else from the model hub's cache."""
    how_to_supply = (
        f"Run `dollhouse fetch --out DIR` on a machine with network access, or save "
        f"https://huggingface.co/{spec.name}/resolve/{spec.revision}/{BACKBONE_FILE} in DIR as {staged_name(spec)}. "
        f"Then set {MODELS_VARIABLE}=DIR."
    )
    if path := _supplied_backbone(spec):
        return path
    if (folder := os.environ.get(MODELS_VARIABLE)) and not (Path(folder) / BACKBONE_FILE).is_file():
        raise DollhouseError(f"{MODELS_VARIABLE} names {folder}, which has no {BACKBONE_FILE}. {how_to_supply}")
    from huggingface_hub import hf_hub_download  # a third of a second, which a warm start does not need

    try:
        return Path(hf_hub_download(spec.name, BACKBONE_FILE, revision=spec.revision))
    except Exception as error:  # the hub passes on its HTTP library's errors, which differ between its versions
        raise DollhouseError(f"The weights of {spec.name} could not be downloaded. {how_to_supply}") from error


def staged_name(spec: Backbone) -> str:
    """What its weights are called in `DOLLHOUSE_MODELS`."""
    return BACKBONE_FILE if spec == trained_backbone() else _own_name(spec)


def _own_name(spec: Backbone) -> str:
    return f"{spec.name.rpartition('/')[2]}.safetensors"


def _supplied_backbone(spec: Backbone) -> Path | None:
    """The file in `DOLLHOUSE_MODELS` that holds a backbone of that width, under either name."""
    folder = os.environ.get(MODELS_VARIABLE)
    paths = [Path(folder) / name for name in (BACKBONE_FILE, _own_name(spec))] if folder else []
    return next((path for path in paths if path.is_file() and _width(path) == spec.width), None)


def _width(path: Path) -> int:
    try:
        with safe_open(path, "numpy") as file:
            return file.get_slice("embeddings.cls_token").get_shape()[-1]
    except SafetensorError as error:
        remedy = f"Remove it, and run `dollhouse fetch --out {path.parent}`."
        raise DollhouseError(f"{path} is no backbone. {remedy}") from error


def backbone_digest(trained: Path | None = None) -> str:
    """A short hash of the weights of a cue network's backbone; by default, of the one in use."""
    spec = trained_backbone(trained)
    return file_digest(path) if (path := _supplied_backbone(spec)) else spec.digest


def trained_file(name: str) -> Path:
    """A file that `dollhouse train` writes: the one in `DOLLHOUSE_MODELS` if there is one, or else the shipped one."""
    folder = os.environ.get(MODELS_VARIABLE)
    return Path(folder) / name if folder and (Path(folder) / name).is_file() else SHIPPED / "weights" / name


def with_larger_network(trained: Path) -> list[Path]:
    """A cue network, and then the larger one that goes with it, if any does."""
    return [trained, path] if (path := trained.with_name(LARGER_CUES_FILE)).is_file() else [trained]


def read_network(path: Path) -> dict[str, Array]:
    """The trained weights of a cue network."""
    weights = read_weights(path)
    if "detect.dense.weight" not in weights:
        raise DollhouseError(
            f"{path} has no detection head. Remove it to use the shipped network, or train one that has: "
            f"dollhouse train cues --start-from {path} --truth DIR --out DIR"
        )
    return weights


def file_digest(path: Path) -> str:
    """A short hash of a file's content."""
    return short_hash(path.read_bytes())


def read_weights(path: Path) -> dict[str, Array]:
    """A safetensors file as float32 arrays."""
    return {name: array.astype(np.float32, copy=False) for name, array in load_file(path).items()}
