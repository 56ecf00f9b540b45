"""Staging the models for machines with no network."""

import shutil
from pathlib import Path

from dollhouse.cues.weights import BACKBONE_FILE, backbone_file, trained_backbone
from dollhouse.io.files import replacing


def fetch(out: str | Path) -> Path:
    """Copy the backbone's weights, the only thing that is ever downloaded, into a folder for `DOLLHOUSE_MODELS`."""
    source = backbone_file(trained_backbone())
    with replacing(Path(out) / BACKBONE_FILE) as temporary:
        shutil.copyfile(source, temporary)
    return Path(out).absolute()
