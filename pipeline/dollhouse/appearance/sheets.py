"""The rectangles in a room that get a texture."""

from typing import NamedTuple, Self

import cv2
import numpy as np

from dollhouse.scene.arrays import Array, size_of
from dollhouse.scene.camera import Camera
from dollhouse.scene.furnished import Placement
from dollhouse.scene.layout import Layout

_NEAREST = 0.05  # metres before a camera


class Sheet(NamedTuple):
    """In the world frame: its top left corner, and its whole top and left edges from there."""

    corner: Array
    across: Array
    down: Array

    @classmethod
    def of_face(cls, layout: Layout, face: int) -> Self:
        (left, near, _), (right, far, height) = layout.min, layout.max
        if face in (layout.floor_face, layout.ceiling_face):
            level = 0 if face == layout.floor_face else height
            return cls.through(np.array([(left, far, level), (right, far, level), (left, near, level)]))
        opening = layout.openings[face - layout.face_count] if face > layout.ceiling_face else None
        wall = layout.wall_of(opening) if opening else layout.walls[face]
        start, end, bottom, top = (
            (*wall.span(opening), opening.bottom, opening.top) if opening else (0, wall.length, 0, height)
        )
        return cls.through(wall.point_at(np.array([end, start, end]), np.array([top, top, bottom])))

    @classmethod
    def of_piece(cls, item: Placement) -> Self:
        """A rug's top, or the front of anything else."""
        corners = (
            [(-1, 1, 1), (1, 1, 1), (-1, -1, 1)] if item.category == "rug" else [(-1, -1, 1), (1, -1, 1), (-1, -1, -1)]
        )
        return cls.through(item.to_world(np.multiply(corners, item.size) / 2))

    @classmethod
    def through(cls, corners: Array) -> Self:
        """The top left, the top right and the bottom left one."""
        return cls(corners[0], corners[1] - corners[0], corners[2] - corners[0])

    @property
    def sides(self) -> Array:
        return np.linalg.norm([self.across, self.down], axis=1)

    def coordinates(self, points: Array) -> Array:
        """(..., 2) shares of its sides, for (..., 3) points."""
        return (points - self.corner) @ np.transpose([self.across, self.down]) / self.sides**2

    def homography(self, camera: Camera, grid: tuple[int, int], size: tuple[int, int]) -> Array:
        """From the texels of a texture of that size to the pixels of a grid, both as OpenCV counts them."""
        steps = self.across / size[0], self.down / size[1]
        to_world = np.c_[*steps, self.corner + np.mean(steps, axis=0) - camera.position]
        return np.array([[1, 0, -0.5], [0, 1, -0.5], [0, 0, 1]]) @ camera.projection(*grid) @ to_world

    def rectified(self, image: Array, camera: Camera, size: tuple[int, int], border: int) -> Array:
        """What a picture from that camera shows of it."""
        matrix = self.homography(camera, size_of(image), size)
        return cv2.warpPerspective(image, matrix, size, None, cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, border)

    def sharpness(self, camera: Camera, grid: tuple[int, int], size: tuple[int, int]) -> Array:
        """For each texel, the pixels that it covers; 0 behind the camera."""
        matrix = self.homography(camera, grid, size).astype(np.float32)
        columns, rows = (np.arange(side, dtype=np.float32) for side in size)
        depth = matrix[2, 0] * columns + (matrix[2, 1] * rows[:, None] + matrix[2, 2])
        near = depth.clip(_NEAREST)
        return (depth > _NEAREST) * abs(np.linalg.det(matrix)) / (near * near * near)
