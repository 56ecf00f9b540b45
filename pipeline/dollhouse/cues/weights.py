"""Finding the network's weights: the pretrained backbone, and the parts trained for Dollhouse."""

import os
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from dollhouse.errors import DollhouseError
from dollhouse.files import SHIPPED, short_hash
from dollhouse.scene.arrays import Array

BACKBONE = "facebook/dinov2-small"
REVISION = "ed25f3a31f01632728cabb09d1542f84ab7b0056"
PUBLISHED_DIGEST = "ae1e99fcefd534ed978c"
"""`file_digest` of that revision's weights, so that a run can be identified without them."""
BACKBONE_FILE = "model.safetensors"
MODELS_VARIABLE = "DOLLHOUSE_MODELS"
CUES_FILE = "cues.safetensors"

_HOW_TO_SUPPLY = (
    f"Run `dollhouse fetch --out DIR` on a machine with network access, or save "
    f"https://huggingface.co/{BACKBONE}/resolve/{REVISION}/{BACKBONE_FILE} in DIR. Then set {MODELS_VARIABLE}=DIR."
)


def backbone_file() -> Path:
    """The backbone's weights: in the folder that `DOLLHOUSE_MODELS` names, or else from the model hub's cache."""
    if folder := os.environ.get(MODELS_VARIABLE):
        if not (path := Path(folder) / BACKBONE_FILE).is_file():
            raise DollhouseError(f"{MODELS_VARIABLE} names {folder}, which has no {BACKBONE_FILE}. {_HOW_TO_SUPPLY}")
        return path
    from huggingface_hub import hf_hub_download  # a third of a second, which a warm start does not need

    try:
        return Path(hf_hub_download(BACKBONE, BACKBONE_FILE, revision=REVISION))
    except Exception as error:  # the hub passes on its HTTP library's errors, which differ between its versions
        raise DollhouseError(f"The weights of {BACKBONE} could not be downloaded. {_HOW_TO_SUPPLY}") from error


def backbone_digest() -> str:
    """A short hash of the backbone's weights."""
    folder = os.environ.get(MODELS_VARIABLE)
    if folder and (path := Path(folder) / BACKBONE_FILE).is_file():
        return file_digest(path)
    return PUBLISHED_DIGEST


def trained_file(name: str) -> Path:
    """A file that `dollhouse train` writes: the one in `DOLLHOUSE_MODELS` if there is one, or else the shipped one."""
    folder = os.environ.get(MODELS_VARIABLE)
    return Path(folder) / name if folder and (Path(folder) / name).is_file() else SHIPPED / "weights" / name


def file_digest(path: Path) -> str:
    """A short hash of a file's content."""
    return short_hash(path.read_bytes())


def read_weights(path: Path) -> dict[str, Array]:
    """A safetensors file as float32 arrays."""
    return {name: array.astype(np.float32, copy=False) for name, array in load_file(path).items()}
