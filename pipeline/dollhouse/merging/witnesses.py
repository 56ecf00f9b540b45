"""A view in the joint room's frame, and what its photo says of that room."""

from dataclasses import dataclass, replace

import numpy as np

from dollhouse.merging.poses import Pose
from dollhouse.merging.views import View
from dollhouse.render.canvas import Canvas
from dollhouse.render.records import pack_triangles, piece_record
from dollhouse.scene.arrays import Array
from dollhouse.scene.camera import Camera, turn_about_z
from dollhouse.scene.furnished import Placement, Scene
from dollhouse.scene.layout import Layout

_PROBES = np.array([(0, 0, 0.4), (0.3, 0, 0.4), (-0.3, 0, 0.4), (0, 0, 0)])  # shares of a piece's sides
_STRIDES = (0.1, 0.05)  # metres
_LEVER = 3.0  # metres: a turn counts as the shift that it gives to things this far away


@dataclass(frozen=True, eq=False)
class Witness:
    """The `camera` starts where the `pose` puts the view's."""

    view: View
    pose: Pose
    camera: Camera
    evidence: Array

    def canvas(self, layout: Layout) -> Canvas:
        depth_scale = self.pose.depth_scale(self.view.camera) * self.view.depth_scale
        return Canvas(self.evidence, self.view.cues.cropped(self.camera), depth_scale, layout)

    def would_show(self, item: Placement) -> float:
        """The share of a piece that is in the frame, and not behind what the photo shows."""
        return float(self.view.would_show(self.pose.inverse(item.to_world(_PROBES * item.size))).mean())

    def resected(self, scene: Scene) -> Camera:
        """The camera, shifted and turned a little to where the finished room agrees best with the photo."""
        pieces = [(pack_triangles([item.mesh]), piece_record(0, item.center, item.yaw)) for item in scene.objects]

        def moved(step: Array) -> Camera:
            rotation = self.camera.rotation @ turn_about_z(step[3] / _LEVER).T
            return replace(self.camera, position=self.camera.position + step[:3], rotation=rotation)

        def merit(step: Array) -> float:
            canvas = replace(self, camera=moved(step)).canvas(scene.layout)
            return canvas.score + sum(canvas.gain(*piece, keep=True) for piece in pieces) - float(step @ step)

        step, best = np.zeros(4), merit(np.zeros(4))
        ways = np.delete(np.eye(4), [2] if self.view.scene.stated.camera_height else [], axis=0)
        for way in (stride * way for stride in _STRIDES for way in ways):
            for trial in (step + way, step - way):
                if (own := merit(trial)) > best and _is_free(moved(trial).position, scene):
                    step, best = trial, own
                    break
        return moved(step)


def _is_free(eye: Array, scene: Scene) -> bool:
    in_a_piece = any((np.abs(eye - item.center) < item.reach).all() for item in scene.objects)
    return bool(scene.layout.contains(eye) and 0 < eye[2] < scene.layout.height and not in_a_piece)
