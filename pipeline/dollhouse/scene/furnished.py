"""A furnished room, and how well it matches its photo."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from dollhouse.scene.arrays import Array, Point, Vector, vector
from dollhouse.scene.camera import Camera, turn_about_z
from dollhouse.scene.categories import FLAT
from dollhouse.scene.color import Color
from dollhouse.scene.footprint import reach
from dollhouse.scene.layout import SIDES, Layout, Opening
from dollhouse.scene.mesh import Mesh
from dollhouse.scene.observation import Observation
from dollhouse.scene.product import Model, Origin, Product
from dollhouse.scene.stated import ENDS, NOTHING_STATED, StatedSizes

if TYPE_CHECKING:
    from dollhouse.cues.cues import Cues

_RESTING = 0.02  # metres between a piece and the top that carries it
_SAME_SIZE = 5e-5  # metres: half the step to which sizes are rounded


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
    score: float | None = None
    """The chance that such a piece really stands there; None if no photo was asked."""
    unstretched: Mesh | None = None
    """The asset's own mesh, if `mesh` has another size."""
    color: Color | None = None
    """Its main one in the photos."""
    part_colors: tuple[Color, ...] = ()
    """Those of its mesh's parts in the photos; none for a piece that keeps its own."""

    @property
    def shared_mesh(self) -> Mesh:
        """What a run stores, once for all the pieces that are stretched from it."""
        return self.unstretched or self.mesh

    def stretched(self, size: Sequence[float]) -> Self:
        """With that width, depth and height, about the same middle."""
        own = self.shared_mesh
        if np.abs(np.subtract(size, own.size)).max() <= _SAME_SIZE:
            return replace(self, mesh=own, unstretched=None)
        return replace(self, mesh=own.resized(size), unstretched=own)

    @property
    def size(self) -> Vector:
        """The piece's own width, depth and height."""
        return self.mesh.size

    @property
    def reach(self) -> Vector:
        """How far it extends from its middle along the world's axes."""
        width, depth, height = self.size
        return (*reach(np.cos(self.yaw), np.sin(self.yaw), width / 2, depth / 2), height / 2)

    def stands_on(self, host: Placement) -> bool:
        x, y, z = np.subtract(self.center, host.center)
        gap, is_raised = z - (self.size[2] + host.size[2]) / 2, host.category not in FLAT
        return bool(is_raised and abs(x) <= host.reach[0] and abs(y) <= host.reach[1] and abs(gap) < _RESTING)

    def to_world(self, offsets: Array) -> Array:
        """(..., 3) points from its own frame."""
        return offsets @ turn_about_z(self.yaw).T + self.center

    def to_local(self, points: Array) -> Array:
        return (points - self.center) @ turn_about_z(self.yaw)

    def world_vertices(self) -> Array:
        """The mesh's (V, 3) vertices in the world frame."""
        return self.to_world(self.mesh.vertices)


@dataclass(frozen=True)
class RoomFacts:
    """A layout and what is seen of it, as the results' `room` gives them."""

    min: Vector
    max: Vector
    seen: tuple[str, ...]
    """Those of the outermost walls, the floor and the ceiling that a photo shows."""
    outline: tuple[Point, ...]
    outline_seen: tuple[bool, ...]
    openings: tuple[Opening, ...]


@dataclass(frozen=True)
class Scene:
    """A furnished room, and any number of views of it. Pictures are drawn from the first."""

    layout: Layout
    objects: tuple[Placement, ...] = ()
    observations: tuple[Observation, ...] = ()
    scale_interval: tuple[float, float] | None = None
    """With 90% chance, true metres are these times a factor in this range. None if that was never estimated."""
    stated: StatedSizes = NOTHING_STATED
    """The user's own figures, which the scene agrees with."""
    face_colors: Mapping[str, Color] = field(default_factory=dict)
    """By name, for those of the layout's faces that the photos give one."""

    @classmethod
    def seen_by(
        cls, camera: Camera, layout: Layout, objects: tuple[Placement, ...] = (), seen: tuple[str, ...] = ()
    ) -> Self:
        return cls(layout, objects, (Observation(camera, seen),))

    @property
    def camera(self) -> Camera:
        return self.observations[0].camera

    @property
    def obstacles(self) -> tuple[Placement, ...]:
        """The pieces that take up room: all but rugs, pictures, mirrors and curtains."""
        return tuple(item for item in self.objects if item.category not in FLAT)

    @property
    def seen(self) -> tuple[str, ...]:
        """The names of the layout's faces that any observation shows."""
        return tuple(name for name in self.layout.face_names if any(name in view.seen for view in self.observations))

    @property
    def scale_is_stated(self) -> bool:
        return any(ENDS[name] <= set(self.seen) for name in self.stated.given)

    @property
    def room(self) -> RoomFacts:
        layout, seen = self.layout, self.seen
        edges = tuple(wall.name in seen for wall in sorted(layout.walls, key=lambda wall: wall.edge))
        outer = tuple(name for name in seen if name in (*SIDES, "floor", "ceiling"))
        return RoomFacts(layout.min, layout.max, outer, layout.outline, edges, layout.openings)

    def from_camera(self, camera: Camera) -> Self:
        """To be drawn from there."""
        return replace(self, observations=(Observation(camera), *self.observations))

    def from_view(self, number: int) -> Self:
        """To be drawn from the camera of that observation."""
        views = self.observations
        return replace(self, observations=(views[number], *views[:number], *views[number + 1 :]))

    def with_cues(self, cues: Cues | None) -> Self:
        """With those cues in its first observation."""
        return replace(self, observations=(replace(self.observations[0], cues=cues), *self.observations[1:]))

    def moved(self, shift: Array) -> Self:
        """With the room, its pieces and its cameras shifted by (3,) metres, of which the last is 0."""
        objects = tuple(replace(item, center=vector(item.center + shift)) for item in self.objects)
        views = (
            replace(it, camera=replace(it.camera, position=it.camera.position + shift)) for it in self.observations
        )
        return replace(self, layout=self.layout.moved(shift), objects=objects, observations=tuple(views))

    def without(self, words: Collection[str]) -> Self:
        """Less the pieces of those names or categories, and what stands on them."""
        gone = [item for item in self.objects if item.name in words or item.category in words]
        kept = (item for item in self.objects if not any(item is other or item.stands_on(other) for other in gone))
        return replace(self, objects=tuple(kept))

    def emptied(self) -> Self:
        return replace(self, objects=())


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
    conflicts: tuple[str, ...] = ()
    """Where the sizes that the user stated contradict each other or the photo."""
