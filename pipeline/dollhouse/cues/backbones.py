"""The pretrained vision transformers that the cue network can be built on."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Backbone:
    """A DINOv2 on the model hub, with its weights named as transformers names them."""

    name: str
    revision: str
    digest: str
    """`file_digest` of that revision's weights, so that a run can be identified without them."""
    width: int
    blocks: int
    attention_heads: int
    tapped_blocks: tuple[int, ...]
    """Those whose tokens the head reads."""
    patch: int = 14
    """Pixels along a patch's side."""
    unquantised: tuple[str, ...] = ()
    """Layers whose input has a few huge values, beside which eight bits would round the rest to nothing."""


SMALL = Backbone(
    name="facebook/dinov2-small",
    revision="ed25f3a31f01632728cabb09d1542f84ab7b0056",
    digest="ae1e99fcefd534ed978c",
    width=384,
    blocks=12,
    attention_heads=6,
    tapped_blocks=(2, 5, 8, 11),
)

BASE = Backbone(
    name="facebook/dinov2-base",
    revision="f9e44c814b77203eaa57a6bdbbd535f21ede1415",
    digest="d73036b56966966d0797",
    width=768,
    blocks=12,
    attention_heads=12,
    tapped_blocks=(2, 5, 8, 11),
    unquantised=("encoder.layer.8.mlp.fc2", "encoder.layer.11.mlp.fc2"),
)

LARGE = Backbone(
    name="facebook/dinov2-large",
    revision="47b73eefe95e8d44ec3623f8890bd894b6ea2d6c",
    digest="399fba97a95f22c36834",
    width=1024,
    blocks=24,
    attention_heads=16,
    tapped_blocks=(5, 13, 18, 23),
)

BACKBONES = {backbone.name: backbone for backbone in (SMALL, BASE, LARGE)}
"""A trained file names one of these in its metadata. One that names none was trained on `SMALL`."""
