"""Staging the models for machines with no network."""

import shutil
from pathlib import Path

from dollhouse.cues.weights import (
    CUES_FILE,
    backbone_file,
    staged_name,
    trained_backbone,
    trained_file,
    with_larger_network,
)
from dollhouse.io.files import replacing


def fetch(out: str | Path) -> Path:
    """Copy the backbones' weights, all that is ever downloaded, into a folder for `DOLLHOUSE_MODELS`."""
    for spec in set(map(trained_backbone, with_larger_network(trained_file(CUES_FILE)))):
        source = backbone_file(spec)
        with replacing(Path(out) / staged_name(spec)) as temporary:
            shutil.copyfile(source, temporary)
    return Path(out).absolute()
