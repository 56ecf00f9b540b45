"""A furnished room, and how well it matches its photo."""

from dataclasses import dataclass

from dollhouse.scene.arrays import Array, Vector
from dollhouse.scene.camera import Camera, turn_about_z
from dollhouse.scene.mesh import Mesh
from dollhouse.scene.product import Model, Origin, Product
from dollhouse.scene.room import Room


@dataclass(frozen=True)
class Placement:
    """A piece of furniture standing in a room."""

    name: str
    category: str
    asset: str
    source: str
    mesh: Mesh
    center: Vector
    yaw: float
    """Radians counter-clockwise; at 0 the front faces -Y."""
    visible: float = 1.0
    """The share of the piece's outline that is inside the photo and not hidden by other pieces."""
    product: Product = Product()
    model: Model | None = None
    """The full detail of an imported piece, whose `mesh` is a simplified one."""

    @property
    def size(self) -> Vector:
        """The piece's own width, depth and height."""
        return self.mesh.size

    def world_vertices(self) -> Array:
        """The mesh's (V, 3) vertices in the world frame."""
        return self.mesh.vertices @ turn_about_z(self.yaw).T + self.center


@dataclass(frozen=True)
class Scene:
    """A camera in a furnished room."""

    camera: Camera
    room: Room
    objects: tuple[Placement, ...] = ()


@dataclass(frozen=True)
class Match:
    """The scene that agrees best with a photo."""

    scene: Scene
    room_type: str
    score: float
    empty_score: float
    """The score of the same viewpoint with no furniture."""
    confidence: float
    renders: int
    """Hypothesis-viewpoint pairs scored before refinement."""
    origin: Origin | None = None
    """Of the catalog room that the scene began as; None for a generated one."""
