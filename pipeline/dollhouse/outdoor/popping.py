"""One outdoor photo's way to its pop-up."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dollhouse.outdoor.classes import GROUND
from dollhouse.outdoor.classifier import Classifier
from dollhouse.outdoor.ground import stand_camera
from dollhouse.outdoor.panels import FARTHEST, Panel, stand_panels
from dollhouse.outdoor.view import View
from dollhouse.scene.arrays import Array, size_of
from dollhouse.scene.camera import Camera


@dataclass(frozen=True, eq=False)
class Popup:
    """The ground, and vertical panels on it. Maps are on the view's grid."""

    camera: Camera
    classes: Array
    panels: list[Panel]
    metric: bool
    """Whether a calibrated pair gave the scale, not a stated camera height."""

    @cached_property
    def rays(self) -> Array:
        return np.moveaxis(self.camera.rays(*size_of(self.classes)), 0, 2)

    def sheets(self) -> list[tuple[Array, Array]]:
        """The ground and each panel: its mask, and the vector whose dot product with a ray is the inverse depth."""
        ground = self.classes == GROUND, np.array([0, 0, -1 / self.camera.position[2]])
        return [ground, *((panel.mask, np.r_[panel.plane, 0]) for panel in self.panels)]

    def depth(self) -> Array:
        """Metres along z; 0 for the sky."""
        depth = np.zeros(self.classes.shape, np.float32)
        for mask, plane in self.sheets():
            depth[mask] = 1 / (self.rays[mask] @ plane).clip(1 / FARTHEST)
        return depth


def pop_up(view: View, classifier: Classifier, camera_height: float) -> Popup:
    """Raises `NoGroundError` or `BadPairError`."""
    labels = classifier.labels(view)
    classes = labels[view.superpixels.labels]
    camera, nearness = stand_camera(view, classes == GROUND, camera_height)
    return Popup(camera, classes, stand_panels(view, labels, camera, nearness), view.metric)
