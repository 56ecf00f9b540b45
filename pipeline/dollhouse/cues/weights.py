"""Finding the network's weights: the pretrained backbone, and the parts trained for Dollhouse."""

import os
from functools import lru_cache
from pathlib import Path

import numpy as np
from safetensors import safe_open
from safetensors.numpy import load_file

from dollhouse.cues.backbones import BACKBONES, SMALL, Backbone
from dollhouse.errors import DollhouseError
from dollhouse.io.files import SHIPPED, short_hash
from dollhouse.scene.arrays import Array

BACKBONE_FILE = "model.safetensors"
MODELS_VARIABLE = "DOLLHOUSE_MODELS"
CUES_FILE = "cues.safetensors"
BACKBONE_KEY = "backbone"
"""In the metadata of `CUES_FILE`."""


def trained_backbone(trained: Path | None = None) -> Backbone:
    """The backbone that a cue network was trained on; by default, the one in use."""
    path = trained or trained_file(CUES_FILE)
    name = _backbone_name(path, path.stat().st_mtime_ns)
    if name not in BACKBONES:
        raise DollhouseError(f"{path} was trained on {name}, which this Dollhouse does not know. Upgrade it.")
    return BACKBONES[name]


@lru_cache(maxsize=1)
def _backbone_name(trained: Path, changed_at: int) -> str:
    with safe_open(trained, "numpy") as file:
        return (file.metadata() or {}).get(BACKBONE_KEY, SMALL.name)


def backbone_file(spec: Backbone) -> Path:
    """A backbone's weights: from the model hub's cache, unless it is the one in use and `DOLLHOUSE_MODELS` is set."""
    how_to_supply = (
        f"Run `dollhouse fetch --out DIR` on a machine with network access, or save "
        f"https://huggingface.co/{spec.name}/resolve/{spec.revision}/{BACKBONE_FILE} in DIR. "
        f"Then set {MODELS_VARIABLE}=DIR."
    )
    if (folder := os.environ.get(MODELS_VARIABLE)) and spec == trained_backbone():
        if not (path := Path(folder) / BACKBONE_FILE).is_file():
            raise DollhouseError(f"{MODELS_VARIABLE} names {folder}, which has no {BACKBONE_FILE}. {how_to_supply}")
        return path
    from huggingface_hub import hf_hub_download  # a third of a second, which a warm start does not need

    try:
        return Path(hf_hub_download(spec.name, BACKBONE_FILE, revision=spec.revision))
    except Exception as error:  # the hub passes on its HTTP library's errors, which differ between its versions
        raise DollhouseError(f"The weights of {spec.name} could not be downloaded. {how_to_supply}") from error


def backbone_digest() -> str:
    """A short hash of the weights of the backbone in use."""
    folder = os.environ.get(MODELS_VARIABLE)
    if folder and (path := Path(folder) / BACKBONE_FILE).is_file():
        return file_digest(path)
    return trained_backbone().digest


def trained_file(name: str) -> Path:
    """A file that `dollhouse train` writes: the one in `DOLLHOUSE_MODELS` if there is one, or else the shipped one."""
    folder = os.environ.get(MODELS_VARIABLE)
    return Path(folder) / name if folder and (Path(folder) / name).is_file() else SHIPPED / "weights" / name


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
