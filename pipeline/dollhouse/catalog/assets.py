"""A piece of furniture as a catalog holds it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from dollhouse.render.records import Proxies, starts_of
from dollhouse.scene.arrays import Array, Vector
from dollhouse.scene.categories import CATEGORIES
from dollhouse.scene.furnished import Placement
from dollhouse.scene.mesh import Mesh
from dollhouse.scene.product import Model, Product

BUILT_IN = "built-in"

Mount = Literal["floor", "top", "wall", "ceiling", "none"]
"""What holds a piece up: "top" is the top of another piece. A piece with "none" is never matched."""

USUAL_STRETCH = 1.25
"""Of built-in pieces: more makes legs, cushions and handles look wrong."""

DOUBTFUL = 0.5
"""The `doubt` from which a piece is shown as a guess, and displaces no built-in piece."""


class Correction(NamedTuple):
    """What is needed to judge a corrected piece as it was built."""

    turns: int = 0
    """Quarter turns since."""
    was_hung: bool = False


@dataclass(frozen=True, eq=False)
class Asset:
    """A mesh at its real size, and the few boxes that stand in for it in the coarse tier."""

    id: str
    category: str
    kind: str
    """The family within the category, such as "office-chair"; for an imported piece, the nearest built-in one."""
    source: str
    mount: Mount
    mirror: str
    """The id of the piece that replaces this one in a reflected room; its own, if it has no mirror image."""
    mesh: Mesh
    proxy_boxes: Array
    """(K, 2, 3) float32 low and high corners, in the mesh's frame."""
    proxy_surfaces: Array
    """(K,) uint8 `Surface` values."""
    product: Product = Product()
    model: Model | None = None
    doubt: float = 0.0
    """From 0 to 1: how much of its category, size and front is a guess."""
    notes: tuple[str, ...] = ()
    """What was guessed, and why."""
    stretch: float = 1.0
    """The factor by which matching may lengthen or shorten each side. A real product keeps its size."""
    correction: Correction | None = None

    def place(self, name: str, center: Vector, yaw: float) -> Placement:
        """This piece standing in a room."""
        return Placement(name, self.category, self.id, self.source, self.mesh, center, yaw, 1, self.product, self.model)


def quarter_turned(points: Array, turns: int) -> Array:
    """(..., 3) points turned about Z, exactly."""
    for _ in range(turns % 4):
        points = np.stack([-points[..., 1], points[..., 0], points[..., 2]], axis=-1)
    return points


def pack_proxies(assets: Sequence[Asset]) -> Proxies:
    """Lay the assets' proxy boxes end to end."""
    return Proxies(
        halves=np.array([asset.mesh.size for asset in assets], np.float32) / 2,
        starts=starts_of([len(asset.proxy_boxes) for asset in assets]),
        boxes=np.concatenate([asset.proxy_boxes for asset in assets]),
        surfaces=np.concatenate([asset.proxy_surfaces for asset in assets]),
    )


def category_indices(assets: Sequence[Asset]) -> Array:
    """(A,) int32 positions in `CATEGORIES`."""
    return np.array([CATEGORIES.index(asset.category) for asset in assets], np.int32)
