"""What a simulator needs of each piece: convex shapes, a mass, and whether it may move."""

import itertools
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
import shapely

from dollhouse.catalog.assets import BUILT_IN
from dollhouse.catalog.importing.simplifying import proxy_boxes
from dollhouse.catalog.likeness import Shape
from dollhouse.exporting.masonry import THICKNESS, solid_stretches
from dollhouse.scene.arrays import Array
from dollhouse.scene.categories import FITTED_ROOMS, FLAT, GIVING_WAY
from dollhouse.scene.furnished import Placement, Scene
from dollhouse.scene.layout import Layout
from dollhouse.scene.mesh import Mesh

_FIXTURES = {"counter", "vanity", "toilet", "sink", "bathtub", "shower", "stove", "dishwasher", "fireplace", *FLAT}

# Usual kilograms for each cubic metre of a piece's box.
_DENSITY = {"bed": 25, "crib": 22, "sofa": 35, "armchair": 36, "chair": 26, "stool": 40, "lamp": 25, "plant": 25}
_DENSITY |= {"table": 30, "desk": 40, "wardrobe": 50, "refrigerator": 85, "tv": 70, "microwave": 250}
_OTHERS = 80
_MASSES = (0.2, 150)  # the box of a corner sofa or a canopy bed is mostly air

# Metres.
_RESTING = 0.015  # gap under a piece that it may drop by
_STEADY = 0.01  # by which its middle must lie within what it stands on
_TOUCHING = 0.001
_THINNEST = 0.008  # of a shape that collides; handles and panels are thinner

_CORNERS = np.array(list(itertools.product((0, 1), repeat=3)))


@dataclass(frozen=True, eq=False)
class Body:
    """Points are in the piece's own frame."""

    item: Placement
    shapes: list[Array]
    """The (N, 3) corners of each convex one. Rugs and curtains have none."""
    is_free: bool = False

    @property
    def mass(self) -> float:
        return round(float(np.clip(_DENSITY.get(self.item.category, _OTHERS) * np.prod(self.item.size), *_MASSES)), 2)

    @property
    def inertia(self) -> Array:
        """About its own axes, as of a filled box."""
        squares = np.square(self.item.size)
        return self.mass * (squares.sum() - squares) / 12

    @cached_property
    def center_of_mass(self) -> Array:
        """Low, and over the middle of its feet."""
        corners = np.concatenate(self.shapes or [np.zeros((1, 3))])
        feet = corners[corners[:, 2] < corners[:, 2].min() + _TOUCHING]
        return np.r_[(feet.min(axis=0) + feet.max(axis=0))[:2] / 2, -0.15 * self.item.size[2]]

    @cached_property
    def prisms(self) -> tuple[Array, Array]:
        """In the world, for each shape: its outline from above, and its (N, 2) lowest and highest level."""
        clouds = list(map(self.item.to_world, self.shapes))
        outlines = shapely.convex_hull([shapely.multipoints(cloud[:, :2]) for cloud in clouds])
        return np.array(outlines, object), np.reshape([(it[:, 2].min(), it[:, 2].max()) for it in clouds], (-1, 2))


def bodies_of(scene: Scene, room_type: str) -> list[Body]:
    """A piece is free unless it is a fixture, or hangs, or would fall off what it is on."""
    fixtures = _FIXTURES | ({"cabinet"} if room_type in FITTED_ROOMS else set())
    bodies = [Body(item, [] if item.category in GIVING_WAY else _shapes(item)) for item in scene.objects]
    return [replace(it, is_free=it.item.category not in fixtures and _is_held(it, bodies)) for it in bodies]


def entangled(bodies: list[Body]) -> list[tuple[Body, Body]]:
    """The pairs that start within each other, as a tucked-in chair's arm and its table may, and would fly apart."""
    return [(a, b) for a, b in itertools.combinations(bodies, 2) if (a.is_free or b.is_free) and _meet(a, b)]


def room_shapes(layout: Layout) -> dict[str, list[Array]]:
    """The corners of boxes in the world, by the name of their face. Passages are open, and doors shut."""
    low, high = np.subtract(layout.min, THICKNESS), np.add(layout.max, THICKNESS)
    slabs = {"floor": (low, (*high[:2], 0)), "ceiling": ((*low[:2], layout.height), high)}
    shapes = {name: [_box(*ends)] for name, ends in slabs.items()}
    passages = replace(layout, openings=tuple(it for it in layout.openings if it.kind == "passage"))
    for wall in layout.walls:
        spans = [(*span, 0) for span in solid_stretches(passages, wall).tolist()]
        spans += [(*wall.span(it), it.top) for it in passages.openings_in(wall) if it.top < layout.height - _THINNEST]
        boxes = (_box((start, -THICKNESS, bottom), (end, 0, layout.height)) for start, end, bottom in spans)
        shapes[wall.name] = [wall.point_at(box[:, 0], box[:, 2]) + box[:, 1:2] * wall.normal for box in boxes]
    return shapes


def _box(low: Array | tuple[float, ...], high: Array | tuple[float, ...]) -> Array:
    return np.where(_CORNERS, high, low)


def _shapes(item: Placement) -> list[Array]:
    mesh = item.shared_mesh
    own = _convex_parts(mesh) if item.source == BUILT_IN else _boxes(mesh)
    return [shape * np.divide(item.size, mesh.size) for shape in own or [_box(*np.outer((-0.5, 0.5), mesh.size))]]


@lru_cache(maxsize=1024)
def _convex_parts(mesh: Mesh) -> list[Array]:
    """A built-in piece is made of them."""
    corners = (np.unique(mesh.faces[mesh.solids == number]) for number in range(mesh.solids.max() + 1))
    clouds = (mesh.vertices[own].astype(float) for own in corners)
    return [cloud for cloud in clouds if np.ptp(cloud, axis=0).min() > _THINNEST]


@lru_cache(maxsize=1024)
def _boxes(mesh: Mesh) -> list[Array]:
    """For an imported piece; none if they would not hold it upright, as when its legs are too thin to get any."""
    boxes, half = proxy_boxes(Shape.of(mesh), open_front=True).astype(float), np.divide(mesh.size, 2)
    feet = boxes[boxes[:, 0, 2] < _TOUCHING - half[2]].reshape(-1, 3)
    is_steady = len(feet) and shapely.multipoints(feet[:, :2]).envelope.area > np.prod(half[:2])
    return [_box(*box) for box in boxes] if is_steady else []


def _is_held(body: Body, bodies: list[Body]) -> bool:
    if not body.shapes or (underside := body.prisms[1].min()) < _RESTING:
        return bool(body.shapes)
    middle = shapely.Point(body.item.to_world(body.center_of_mass)[:2]).buffer(_STEADY + min(body.item.size[:2]) / 4)
    tops = (it.prisms for it in bodies if it is not body and not _meet(body, it))
    return any(
        shapely.contains(tops[np.abs(levels[:, 1] - underside) < _RESTING], middle).any() for tops, levels in tops
    )


def _meet(one: Body, other: Body) -> bool:
    if (np.abs(np.subtract(one.item.center, other.item.center)) > np.add(one.item.reach, other.item.reach)).any():
        return False
    (ours, our_levels), (theirs, their_levels) = one.prisms, other.prisms
    shared = np.minimum(our_levels[:, None, 1], their_levels[:, 1]) - np.maximum(
        our_levels[:, None, 0], their_levels[:, 0]
    )
    i, j = np.nonzero(shared > 2 * _TOUCHING)
    return bool(shapely.intersects(shapely.buffer(ours, -2 * _TOUCHING, quad_segs=1)[i], theirs[j]).any())
