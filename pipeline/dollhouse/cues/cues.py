"""A photo's cues. Matching reads only this record, so a stored one gives the same result as a fresh one."""

import zlib
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from dollhouse.cues import architecture as net
from dollhouse.cues.arrays import record_dtype
from dollhouse.cues.detections import DETECTION, as_records, as_table, decode
from dollhouse.cues.weights import trained_backbone
from dollhouse.photos.lenses import believed_exif
from dollhouse.scene.arrays import Array, point, sampled
from dollhouse.scene.camera import Camera
from dollhouse.scene.categories import FURNITURE, ROOM_TYPES, SHELL
from dollhouse.scene.odds import softmax

_KNOWN_NORMAL_LOG_ERROR = -3.0  # the least that training allows the network

# What the lowest and highest code of each map stand for, and the highest code. Fewer levels compress better.
_CODES = {
    "classes": (0.0, 1.0, 50),
    "normals": (-1.0, 1.0, 100),
    "normal_error": (0.0, 1.0, 32),
    "log_depth": (np.log(0.3), np.log(30.0), 255),
    "elevation": (-0.2, 3.8, 200),
}


@dataclass(frozen=True, eq=False)
class Cues:
    """Maps are float32, (..., ROWS, COLUMNS), and span the photo's content: the photo without any plain border."""

    record: Array
    """A zero-dimensional array with the fields of `arrays.ARRAYS`."""
    depth_is_measured: bool = False
    """Whether a user supplied the depth, which then fixes the scale."""

    @classmethod
    def from_network(
        cls, outputs: net.Outputs, lines: Array, size: tuple[int, int], content: Array, exif_focal_px: float | None
    ) -> Self:
        """Pack one photo's network outputs, without their batch axis, and its line segments."""
        record, maps = np.zeros((), record_dtype(outputs.embedding.size)), outputs.maps
        record["size"], record["content"], record["exif_focal_px"] = size, content, exif_focal_px or 0
        record["summary"], record["embedding"] = outputs.summary.ravel(), outputs.embedding.ravel()
        record["lines"][: len(lines)] = np.round(lines * 65535)
        record["detections"] = decode(outputs.detections)
        return cls(record).with_maps(
            classes=softmax(maps[net.CLASS_LOGITS], axis=0),
            normals=maps[net.NORMAL] / np.linalg.norm(maps[net.NORMAL], axis=0).clip(1e-6),
            normal_error=np.exp(maps[net.NORMAL_LOG_ERROR]),
            log_depth=maps[net.LOG_DEPTH],
            elevation=maps[net.ELEVATION],
        )

    @classmethod
    def of_known_view(
        cls, camera: Camera, lines: Array, class_logits: Array, normals: Array, log_depth: Array, elevation: Array
    ) -> Self:
        """As if the network had made no mistake about a camera and its maps."""
        size = np.array([camera.width, camera.height])
        span, summary = np.sqrt(size.prod()), np.zeros(net.ROOM_LOGITS.stop)
        summary[net.UP], summary[net.LOG_FOCAL] = camera.rotation[:, 2], np.log(camera.focal_px / span)
        summary[net.OFF_CENTRE] = (camera.principal_point - size / 2) / span
        maps = np.concatenate([class_logits, normals, [0 * log_depth + _KNOWN_NORMAL_LOG_ERROR, log_depth, elevation]])
        nothing_detected = np.full((net.FACING.stop, 1, 1), -np.inf)
        outputs = net.Outputs(maps, summary, np.ones(trained_backbone().width), nothing_detected)
        return cls.from_network(outputs, lines, (int(camera.width), int(camera.height)), np.r_[0, 0, size], None)

    @classmethod
    def blank(cls, width: int) -> Self:
        """Of an upright camera that sees nothing in particular, for a backbone of that width."""
        record = np.ones((), record_dtype(width))
        record["size"], record["content"], record["exif_focal_px"], record["lines"] = (4, 3), (0, 0, 4, 3), 0, 0
        record["detections"] = 0
        record["summary"][net.UP], record["summary"][net.LOG_FOCAL] = (0, -1, 0), 0
        return cls(record)

    def packed(self) -> Self:
        """Without the maps that have been unpacked, which take several times the record's memory."""
        return replace(self)

    def with_maps(self, **maps: Array) -> Self:
        """These cues with some of the record's maps replaced."""
        record = self.record.copy()
        for name, values in maps.items():
            low, high, top = _CODES[name]
            record[name] = np.round((values.clip(low, high) - low) * (top / (high - low)))
        return replace(self, record=record)

    def with_detections(self, detections: Array) -> Self:
        """These cues with other DETECTION records."""
        record = self.record.copy()
        record["detections"] = as_table(detections)
        return replace(self, record=record)

    def _map(self, name: str) -> Array:
        low, high, top = _CODES[name]
        return self.record[name] * np.float32((high - low) / top) + np.float32(low)

    @cached_property
    def classes(self) -> Array:
        """The probability of each `Surface`."""
        classes = self._map("classes")
        return classes / classes.sum(axis=0).clip(1e-6)

    @cached_property
    def shell(self) -> Array:
        """The probability of wall, floor or ceiling."""
        return self.classes[SHELL].sum(axis=0)

    @cached_property
    def furniture(self) -> Array:
        """The probability of any furniture: S's p(object), less clutter."""
        return self.classes[FURNITURE].sum(axis=0)

    @cached_property
    def normals(self) -> Array:
        """Unit normals in the camera frame."""
        return self._map("normals")

    @cached_property
    def normal_error(self) -> Array:
        """The expected distance between a normal and the true one."""
        return self._map("normal_error")

    @cached_property
    def depth(self) -> Array:
        """Metres along z if the focal length equalled `span`; they grow in proportion to it."""
        return np.exp(self._map("log_depth"))

    @cached_property
    def elevation(self) -> Array:
        """Metres above the floor, judged by what things are."""
        return self._map("elevation")

    @property
    def colors(self) -> Array | None:
        """(ROWS, COLUMNS, 3) uint8 sRGB; None in cues that were made or stored without a photo's."""
        has_some = "colors" in (self.record.dtype.names or ()) and self.record["colors"].any()
        return np.moveaxis(self.record["colors"], 0, 2) if has_some else None

    def cropped(self, camera: Camera) -> Camera:
        """From the photo's camera, the one whose picture is what the maps span."""
        (width, height), centre = self.content_size, point(camera.principal_point - self.content_origin)
        return replace(camera, width=width, height=height, principal_point=centre)

    def at(self, maps: Array, u: Array, v: Array) -> Array:
        """(..., ROWS, COLUMNS) maps at places given as shares of the whole photo's sides; 0 on a border."""
        (left, top), (wide, high) = self.content_origin / self.photo_size, self.content_size / self.photo_size
        u, v = (u - left) / wide, (v - top) / high
        return sampled(maps, u, v) * ((u >= 0) & (u <= 1) & (v >= 0) & (v <= 1))

    @cached_property
    def lines(self) -> Array:
        """(N, 2, 2) ends of line segments, as shares of the content's width and height."""
        lines = self.record["lines"]
        return lines[lines.any(axis=1)].reshape(-1, 2, 2) / 65535

    @cached_property
    def detections(self) -> Array:
        """DETECTION records, the surest first; none in cues that were stored without them."""
        if "detections" not in (self.record.dtype.names or ()):
            return np.empty(0, DETECTION)
        return as_records(self.record["detections"])

    @property
    def _summary(self) -> Array:
        return self.record["summary"].astype(float)

    @property
    def up(self) -> Array:
        """The network's guess at the upward unit vector, in the camera frame."""
        return self._summary[net.UP] / np.linalg.norm(self._summary[net.UP])

    @property
    def log_focal(self) -> float:
        """Its guess at log(focal length / span)."""
        return float(self._summary[net.LOG_FOCAL])

    @property
    def off_centre(self) -> Array:
        """Its guess at the principal point's offset from the content's middle, in spans."""
        return self._summary[net.OFF_CENTRE]

    @property
    def embedding(self) -> Array:
        return self.record["embedding"].astype(np.float32)

    @property
    def room_type_odds(self) -> Array:
        """The probability of each of `ROOM_TYPES`."""
        return softmax(self._summary[net.ROOM_LOGITS])

    @property
    def room_type(self) -> str:
        return ROOM_TYPES[self.room_type_odds.argmax()]

    @property
    def photo_size(self) -> tuple[int, int]:
        return int(self.record["size"][0]), int(self.record["size"][1])

    @property
    def content_origin(self) -> Array:
        return self.record["content"][:2].astype(float)

    @property
    def content_size(self) -> Array:
        return self.record["content"][2:] - self.content_origin

    @property
    def span(self) -> float:
        """The root of the content's area, in the photo's pixels."""
        return float(np.sqrt(self.content_size.prod()))

    @property
    def exif_focal_px(self) -> float | None:
        return believed_exif(float(self.record["exif_focal_px"]), self.photo_size)

    @property
    def seed(self) -> int:
        """Follows from what the photo shows, not from how its file was saved."""
        return zlib.crc32(self.record["classes"].tobytes())
