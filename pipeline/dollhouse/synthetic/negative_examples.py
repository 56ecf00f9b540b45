"""Making pictures that are not pinhole views of rooms, and awkward ones that are, for training the gate."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np

from dollhouse.catalog.catalog import Catalog
from dollhouse.render.cpu import draw
from dollhouse.scene.arrays import Array, size_of
from dollhouse.scene.camera import Camera, rotation_from_angles
from dollhouse.scene.furnished import Scene
from dollhouse.synthetic.painting import paint
from dollhouse.synthetic.views import random_view

Photos = Callable[[], Array]
"""Gives a random RGB photo."""

_WORDS = ("Bedroom", "Kitchen", "Living room", "Bath", "Hall", "12' x 14'", "3.20 m", "FOR SALE", "Photo", "Realty")

_GRIDS = ((1, 2), (2, 1), (2, 2), (2, 2), (2, 3), (3, 3), (1, 3))  # of collages


class NegativeExamples:
    """One method for each kind that the gate knows."""

    def __init__(self, rooms: Photos, outdoors: Photos, catalog: Catalog, rng: np.random.Generator) -> None:
        self._rooms, self._outdoors, self._catalog, self._rng = rooms, outdoors, catalog, rng

    def make(self, kind: str) -> Array:
        """A picture of one of `gate.KINDS`. Any kind may be regraded or lettered, so that neither tells them apart."""
        picture = getattr(self, kind.replace("-", "_"))()
        rng = self._rng
        picture = cv2.LUT(picture, (255 * np.linspace(0, 1, 256) ** rng.uniform(0.55, 1.2)).astype(np.uint8))
        picture = np.ascontiguousarray(picture[:, :: rng.choice((1, -1))] if kind != "drawing" else picture)
        if rng.random() < 0.1:
            picture = cv2.cvtColor(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
        if rng.random() < 0.25:
            self._letter(picture, rng.uniform(0.6, 1.6), (255, 255, 255))
        return picture

    def room(self) -> Array:
        rng = self._rng
        if rng.random() < 0.15:
            return self._painted(self._scene(), 640, 480)
        picture = self._rooms() if rng.random() < 0.5 else self._crop(self._rooms(), 0.8, 1.0)
        if rng.random() < 0.3:  # as blurred as the close-ups, which are enlarged
            shrink = rng.uniform(0.3, 0.6)
            small = cv2.resize(picture, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
            return cv2.resize(small, size_of(picture), interpolation=cv2.INTER_CUBIC)
        return picture

    def outdoors(self) -> Array:
        """Mostly without the road, and in more varied colour, so that houses and gardens count too."""
        picture = self._crop(self._outdoors(), 0.3, 0.9, drift=0.4).astype(np.float32)
        grey = picture.mean(axis=-1, keepdims=True)
        return (grey + (picture - grey) * self._rng.uniform(1, 2.2)).clip(0, 255).astype(np.uint8)

    def close_up(self) -> Array:
        return self._crop(self._rooms(), 0.15, 0.45)

    def collage(self) -> Array:
        rng = self._rng
        rows, columns = _GRIDS[rng.integers(len(_GRIDS))]
        gap, color = rng.choice((0, 3, 8, 14)), [int(rng.choice((0, 255, 255)))] * 3
        size = (640 // columns, 480 // rows if rng.random() < 0.6 else 480 // columns)
        tiles = [cv2.resize(self._crop(self._rooms(), 0.9, 1, size[0] / size[1]), size) for _ in range(rows * columns)]
        tiles = [cv2.copyMakeBorder(tile, 0, gap, 0, gap, cv2.BORDER_CONSTANT, value=color) for tile in tiles]
        return np.vstack([np.hstack(tiles[row * columns :][:columns]) for row in range(rows)])

    def panorama(self) -> Array:
        rng = self._rng
        across, up = [(2 * np.pi, np.pi), (2 * np.pi, np.pi), (rng.uniform(2.8, 6.2), rng.uniform(1.0, 1.7))][
            rng.integers(3)
        ]
        longitude, latitude = np.meshgrid(
            np.linspace(-0.5, 0.5, 800) * across, np.linspace(-0.5, 0.5, int(800 * up / across)) * up
        )
        rays = np.cos(latitude) * np.sin(longitude), np.sin(latitude), np.cos(latitude) * np.cos(longitude)
        if rng.random() < 0.6:
            return self._all_round(np.stack(rays, axis=-1))
        strip = np.hstack([self._crop(self._rooms(), 1, 1, 4 / 3) for _ in range(3)])
        bow = 1 + 0.3 * np.cos(longitude * rng.uniform(2, 4))
        x, y = (longitude / across + 0.5) * strip.shape[1], (latitude / up / bow + 0.5) * len(strip)
        return cv2.remap(strip, x.astype("f4"), y.astype("f4"), cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)

    def fisheye(self) -> Array:
        rng = self._rng
        x, y = np.meshgrid(np.linspace(-4 / 3, 4 / 3, 640), np.linspace(-1, 1, 480))
        rim = rng.choice((1.0, 1.25, 1.7, 1.7))
        radius = np.hypot(x, y) / rim
        if rng.random() < 0.4:
            angle = radius * rng.uniform(1.4, 1.6)
            sine = np.sin(angle) / np.hypot(x, y)
            picture = self._all_round(np.stack([x * sine, y * sine, np.cos(angle)], axis=-1))
        else:
            photo, bend = self._crop(self._rooms(), 1, 1, 4 / 3), rng.uniform(1.05, 1.3)
            spread = np.tan(radius.clip(max=1) * bend) / np.tan(bend * rng.uniform(0.85, 1)) / radius * 240
            picture = cv2.remap(
                photo, (x * spread + 320).astype("f4"), (y * spread + 240).astype("f4"), cv2.INTER_LINEAR
            )
        return picture * (radius < 1)[..., None].astype(np.uint8)

    def drawing(self) -> Array:
        rng, style = self._rng, self._rng.choice(("plan", "plan", "sketch", "text"))
        paper = np.full((480, 640, 3), 255 - rng.uniform(0, 25, 3) if rng.random() < 0.85 else (20, 60, 140), np.uint8)
        ink = (int(rng.integers(70) if paper[0, 0, 0] > 100 else 240),) * 3
        if style == "sketch":
            source = self._rooms() if rng.random() < 0.5 else self._painted(self._scene(), 640, 480)
            edges = cv2.Canny(cv2.GaussianBlur(cv2.resize(source, (640, 480)), (0, 0), 1.2), 20, 60)
            paper[cv2.dilate(edges, np.ones((rng.integers(1, 3),) * 2, np.uint8)) > 0] = ink
        elif style == "text":
            for _ in range(rng.integers(2, 25)):
                self._letter(paper, rng.uniform(0.4, 1.5), ink)
        else:
            self._plan(paper, [(40, 40, 600, 440)], ink)
        return paper

    def blank(self) -> Array:
        rng = self._rng
        color = rng.choice([np.zeros(3), np.full(3, 255.0), np.full(3, rng.uniform(0, 255)), rng.uniform(0, 255, 3)])
        shading = np.linspace(0, rng.choice((0, 0, 40, 120)), 480)[:, None, None]
        return (color - shading + rng.normal(0, rng.choice((0, 0, 2, 8, 60)), (480, 640, 3))).clip(0, 255).astype("u1")

    def _plan(self, paper: Array, cells: list[tuple[int, int, int, int]], ink: Sequence[int]) -> None:
        rng = self._rng
        for _ in range(rng.integers(0, 8)):
            left, top, right, bottom = cells.pop(0)
            x, y = (int(low + (high - low) * rng.uniform(0.35, 0.65)) for low, high in ((left, right), (top, bottom)))
            halves = (
                [(left, top, x, bottom), (x, top, right, bottom)],
                [(left, top, right, y), (left, y, right, bottom)],
            )
            cells += halves[right - left < bottom - top]
        wall, tinted = int(rng.integers(2, 9)), rng.random() < 0.4
        for left, top, right, bottom in cells:
            if tinted:
                paper[top:bottom, left:right] = rng.uniform(170, 250, 3)
            cv2.rectangle(paper, (left, top), (right, bottom), ink, wall)
            cv2.ellipse(paper, (left + 12, top), (32, 32), 0, 0, 90, ink)
            for x, y in rng.uniform((left, top), (right - 30, bottom - 30), (rng.integers(4), 2)).astype(int).tolist():
                cv2.rectangle(paper, (x, y), (x + int(rng.integers(15, 60)), y + int(rng.integers(15, 60))), ink)
            self._letter(paper[top:bottom, left:right], 0.45, ink)

    def _letter(self, picture: Array, size: float, ink: Sequence[int]) -> None:
        x, y = (self._rng.uniform((0, 0.1), (0.7, 1)) * size_of(picture)).astype(int).tolist()
        font, text = int(self._rng.integers(5)), self._rng.choice(_WORDS)
        cv2.putText(picture, text, (x, y), font, size, ink, 1 + int(size), cv2.LINE_AA)

    def _crop(self, photo: Array, least: float, most: float, aspect: float | None = None, drift: float = 1.0) -> Array:
        """A part with that range of the largest possible side; `drift` below 1 keeps it towards the top."""
        rng = self._rng
        aspect = aspect or rng.choice((4 / 3, 4 / 3, 3 / 2, 3 / 2, 16 / 9, 1, 3 / 4))
        rows = int(min(photo.shape[0] - 16, (photo.shape[1] - 16) / aspect) * rng.uniform(least, most))
        top, left = (8 + rng.random(2) * (drift, 1) * (np.array(photo.shape[:2]) - 16 - (rows, rows * aspect))).astype(
            int
        )
        part = photo[top : top + rows, left : left + int(rows * aspect)]
        return cv2.resize(part, (round(480 * aspect), 480), interpolation=cv2.INTER_CUBIC)

    def _scene(self) -> Scene:
        room = int(self._rng.integers(len(self._catalog.rooms)))
        scene = random_view(self._catalog, room, self._rng, field_deg=(55, 112), as_built=True)
        return scene.emptied() if self._rng.random() < 0.3 else scene

    def _painted(self, scene: Scene, columns: int, rows: int, seed: int | None = None) -> Array:
        return paint(draw(scene, columns, rows), self._rng if seed is None else np.random.default_rng(seed))

    def _all_round(self, rays: Array) -> Array:
        """A rendered room along camera-frame rays in any direction, from six views with the same finishes."""
        scene, seed, side = self._scene(), int(self._rng.integers(1 << 30)), 256
        rays, picture = rays @ rotation_from_angles(scene.camera.heading, 0), np.zeros(rays.shape, np.uint8)
        position = (scene.camera.position + np.array(scene.layout.max) / 2) / 2
        for heading, pitch in np.array([(0, 0), (1, 0), (2, 0), (3, 0), (0, 1), (0, -1)]) * np.pi / 2:
            camera = Camera.centred(side, side, side / 2.02, rotation_from_angles(heading, pitch), position)
            u, v, z = (rays @ camera.projection(side, side).T).astype(np.float32).transpose(2, 0, 1)
            facing = rays @ camera.rotation[2] >= np.abs(rays).max(axis=-1) - 1e-6
            face = self._painted(scene.from_camera(camera), side, side, seed)
            picture[facing] = cv2.remap(face, u / z.clip(1e-3) - 0.5, v / z.clip(1e-3) - 0.5, cv2.INTER_LINEAR)[facing]
        return picture
