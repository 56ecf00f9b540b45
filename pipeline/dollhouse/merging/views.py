"""One matched photo, with all that merging asks of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import cv2
import numpy as np

from dollhouse.cues.cues import Cues
from dollhouse.cues.grid import COLUMNS, ROWS
from dollhouse.merging.keypoints import Keypoints
from dollhouse.render.cpu import draw
from dollhouse.render.interface import Buffers
from dollhouse.scene.arrays import Array, sampled, size_of
from dollhouse.scene.camera import Camera
from dollhouse.scene.categories import Surface
from dollhouse.scene.furnished import Scene
from dollhouse.scene.layout import FARTHEST, Wall
from dollhouse.viewpoint.seen_through import walled_up

IN_FRONT = 0.25
"""The logarithm of the ratio of depths from which one point surely hides another."""

_DRAWN_WITHIN = 0.15  # logarithm of the ratio within which the fitted room's depth is better than the cue's
_LEAST_SHOWN = 0.02  # share of the picture from which a class has a colour
_OLD_INTERVAL = (0.78, 1.28)  # for a room of format version 1


@dataclass(frozen=True, eq=False)
class View:
    """Maps are on the cue grid, and points in the frame of the photo's own room."""

    scene: Scene
    cues: Cues
    keypoints: Keypoints
    colors: Array | None
    """(ROWS, COLUMNS, 3) CIELAB; None if the photo is gone."""
    lens_is_known: bool = False

    @classmethod
    def of(cls, scene: Scene, cues: Cues, pixels: Array | None, lens_is_known: bool = False) -> Self:
        cues = walled_up(cues)
        if pixels is None:
            return cls(scene, cues, Keypoints.of(None), None, lens_is_known)
        corners = np.array([cues.content_origin, cues.content_origin + cues.content_size])
        (left, top), (right, bottom) = (corners * size_of(pixels) / cues.photo_size).round().astype(int)
        content = pixels[top:bottom, left:right]
        cells = cv2.resize(content, (COLUMNS, ROWS), interpolation=cv2.INTER_AREA) / np.float32(255)
        return cls(scene, cues, Keypoints.of(content), cv2.cvtColor(cells, cv2.COLOR_RGB2Lab), lens_is_known)

    @property
    def eye(self) -> Array:
        return self.scene.camera.position

    @property
    def scale_doubt(self) -> float:
        """The half-width of its scale's interval, in logarithms."""
        return float(np.log((self.scene.scale_interval or _OLD_INTERVAL)[1]))

    @cached_property
    def bounds(self) -> tuple[Wall, ...]:
        """The outermost walls that show. Nothing in the room is behind one of them."""
        layout = self.scene.layout
        return tuple(wall for wall in layout.walls if wall.name in self.scene.seen and layout.is_outermost(wall))

    @cached_property
    def camera(self) -> Camera:
        """The one whose picture is what the cues span."""
        return self.cues.cropped(self.scene.camera)

    @cached_property
    def buffers(self) -> Buffers:
        """Without the openings."""
        scene = replace(self.scene, layout=replace(self.scene.layout, openings=()))
        return draw(scene.from_camera(self.camera), COLUMNS, ROWS)

    @cached_property
    def face_middles(self) -> dict[int, Array]:
        """By the number of each of the layout's faces that shows: the middle of what does."""
        instances, points = self.buffers.instances, self.buffers.points()
        faces = np.unique(instances[~self.buffers.furnished]).tolist()
        return {face: points[instances == face].mean(axis=0) for face in faces}

    @property
    def floor_point(self) -> Array:
        """The one that is surest to be on the floor: the middle of what shows of it, or else under the camera."""
        return self.face_middles.get(self.scene.layout.floor_face, self.eye * (1, 1, 0))

    @cached_property
    def sight_line(self) -> Array:
        """(N, 3): the camera, and where level rays across its picture meet the walls."""
        left, right = np.linalg.solve(self.camera.projection(1, 1), [[0, 1], [0.5, 0.5], [1, 1]]).T[:, :2]
        bearings = np.linspace(np.arctan2(*left), np.arctan2(*right), COLUMNS)
        rays, reach = np.c_[np.sin(bearings), np.cos(bearings), 0 * bearings], np.full(COLUMNS, FARTHEST)
        for wall in self.scene.layout.walls:
            distances = -wall.local(self.eye)[1] / (rays @ wall.normal - 1e-12)
            along = wall.local(self.eye + distances[:, None] * rays)[0]
            reach = np.where(
                (distances > 0) & (along >= 0) & (along <= wall.length), np.minimum(distances, reach), reach
            )
        return np.r_[[self.eye], self.eye + reach[:, None] * rays]

    @cached_property
    def depth_scale(self) -> float:
        """Metres per unit of the depth cue."""
        return float(np.median(self.buffers.depth / self.cues.depth))

    @cached_property
    def depth(self) -> Array:
        """The fitted room's, but for what that does not model."""
        drawn, predicted = self.buffers.depth, self.depth_scale * self.cues.depth
        return np.where(np.abs(np.log(drawn / predicted)) < _DRAWN_WITHIN, drawn, predicted)

    @cached_property
    def points(self) -> Array:
        """(ROWS, COLUMNS, 3)."""
        return np.moveaxis(self.camera.rays(COLUMNS, ROWS) * self.depth, 0, 2) + self.eye

    def would_show(self, points: Array, border: float = 0.0) -> Array:
        """Which of (N, 3) points are in the frame, less that share of each side, and not behind what is there."""
        u, v, depth, _ = self.buffers.sight(points)
        in_frame = (depth > 0.1) & (np.maximum(np.abs(u - 0.5), np.abs(v - 0.5)) < 0.5 - border)
        return in_frame & (depth < sampled(self.depth, u, v) * np.exp(IN_FRONT))

    @cached_property
    def keypoint_points(self) -> Array:
        """(N, 3)."""
        places = self.keypoints.places
        rays = np.linalg.solve(self.camera.projection(1, 1), np.insert(places, 2, 1, axis=1).T)
        return (rays * sampled(self.depth, *places.T)).T + self.eye

    @cached_property
    def piece_colors(self) -> Array:
        """(pieces, 3) mean colours; NaN for one that does not show."""
        pieces, count = self.buffers.pieces, len(self.scene.objects)
        if self.colors is None:
            return np.full((count, 3), np.nan)
        weights = (pieces == np.arange(count)[:, None, None]) * (1 - self.cues.shell + 0.05)
        totals = weights.sum(axis=(1, 2))
        return np.tensordot(weights, self.colors, 2) / np.where(totals > 0, totals, np.nan)[:, None]

    @cached_property
    def shell_colors(self) -> Array:
        """(3, 3) median colours of the walls, the floor and the ceiling; NaN for what hardly shows."""
        colors = np.full((3, 3), np.nan)
        for color, surface in zip(colors, (Surface.WALL, Surface.FLOOR, Surface.CEILING), strict=True):
            if self.colors is not None and (shown := self.cues.classes[surface] > 0.7).mean() > _LEAST_SHOWN:
                color[:] = np.median(self.colors[shown], axis=0)
        return colors

    @cached_property
    def embedding(self) -> Array:
        return self.cues.embedding / np.linalg.norm(self.cues.embedding)


def color_gap(one: Array, other: Array) -> Array:
    """Between (..., 3) CIELAB colours, from 0 to 1. Lightness counts for less, since exposures differ."""
    squared = (np.square(one - other) * (0.15, 1, 1)).sum(axis=-1)
    return squared / (squared + 8**2)


def together(scores: Sequence[float]) -> float:
    """The score of what several photos show. They err together, so each but the surest counts by half."""
    first, *others = sorted(scores, reverse=True)
    return round(1 - (1 - first) * float(np.sqrt(np.prod([1 - score for score in others]))), 3)
