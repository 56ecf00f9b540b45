"""The similarity features that both tiers compute by table look-up (S 2.2 and 3.1). Each is a mean over pixels."""

import numpy as np

from dollhouse.cues.cues import Cues
from dollhouse.matching.believed import believed_detections
from dollhouse.render.evidence import TableFeature, Terms
from dollhouse.scene.categories import ARE_KIN, FURNITURE, SHELL, Surface
from dollhouse.scene.detection import SURFACES, cells_in

_IS_PIECE = (np.arange(len(Surface)) >= Surface.CLUTTER).astype(np.float32)[:, None, None]


def object_mask(cues: Cues) -> Terms:
    """Whether furniture is drawn where it is seen and nowhere else, from -1 to 1. Clutter counts for neither."""
    return Terms(classes=(2 * _IS_PIECE - 1) * (cues.furniture - cues.shell))


def category(cues: Cues) -> Terms:
    """The heat map of the class that is drawn (S 4.2)."""
    classes = cues.classes.copy()
    classes[SHELL] = 0
    classes[Surface.CLUTTER] *= 0.25  # a plant or a cooker is seldom what a heap of things is
    return Terms(classes=classes)


def kin(cues: Cues) -> Terms:
    """The heat maps of all classes that are easily taken for the one drawn, such as desk and table."""
    classes = np.zeros_like(cues.classes)
    classes[FURNITURE] = np.tensordot(ARE_KIN[FURNITURE], cues.classes, 1)
    return Terms(classes=classes)


def detected(cues: Cues) -> Terms:
    """The score of the surest detection of the class that is drawn, where there is furniture in its box."""
    classes = np.zeros_like(cues.classes)
    for found in believed_detections(cues):
        if (surface := SURFACES[found["kind"]]) >= Surface.BED:
            cells = classes[surface][cells_in(found["box"], cues.shell.shape)]
            np.maximum(cells, found["score"], out=cells)
    return Terms(classes=classes * cues.furniture)


def room_faces(cues: Cues) -> Terms:
    """The heat maps of wall, floor and ceiling, where those are drawn."""
    return Terms(classes=cues.classes * (1 - _IS_PIECE))


def normals(cues: Cues) -> Terms:
    """The cosine between drawn and predicted normals."""
    known = cues.normals * (1 - cues.classes[Surface.CLUTTER])
    return Terms(shell_normals=known, piece_normals=known)


def sure_normals(error: float) -> TableFeature:
    """The cosine between normals, only where the network expects to be off by less than `error` (S 3.1)."""

    def feature(cues: Cues) -> Terms:
        sure = cues.normals * (cues.normal_error < error)
        return Terms(shell_normals=sure, piece_normals=sure)

    return feature


def masked_normals(cues: Cues) -> Terms:
    """Agreement of the masks times agreement of the normals, each from 0 to 1."""
    agreement = _IS_PIECE * cues.furniture + (1 - _IS_PIECE) * cues.shell
    return Terms(agreement / 2, cues.normals * (cues.shell / 2), cues.normals * (cues.furniture / 2))


def depth(cues: Cues) -> Terms:
    """Minus the relative depth error, truncated. Anything may lie behind clutter."""
    return Terms(too_near=np.ones_like(cues.shell), too_far=1 - cues.classes[Surface.CLUTTER])


BASIC_FEATURES: dict[str, TableFeature] = {
    feature.__name__: feature
    for feature in (object_mask, category, kin, room_faces, normals, masked_normals, depth, detected)
}
TABLE_FEATURES = BASIC_FEATURES | {
    f"normals_within_{degrees}": sure_normals(np.radians(degrees)) for degrees in (10, 20, 30)
}
