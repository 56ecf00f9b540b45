"""Making each training example once, and keeping it in a file named by all that it depends on."""

from collections.abc import Callable
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
import torch

from dollhouse.catalog.catalog import Catalog
from dollhouse.cues.cues import Cues
from dollhouse.cues.extraction import CueExtractor
from dollhouse.cues.weights import file_digest
from dollhouse.evaluation.truth import Truth
from dollhouse.io.files import Folder, replacing, short_hash
from dollhouse.photos.decoding import open_photo
from dollhouse.scene.categories import ROOM_TYPES
from dollhouse.synthetic.painting import PAINTED_CLASSES
from dollhouse.synthetic.photographing import photograph
from dollhouse.synthetic.texturing import draw_textured
from dollhouse.synthetic.views import random_view
from dollhouse.training import examples, model_labels
from dollhouse.training.box_teachers import BoxTeachers
from dollhouse.training.examples import Example
from dollhouse.training.guesses import CueTeacher, Teachers
from dollhouse.training.photo_sets import SetPhoto
from dollhouse.viewpoint.calibration import propose_cameras

_VERSION = 4  # must be raised when the same inputs come to give another example
_TEACHER_PATCHES = 300
_RENDERED = examples.PICTURE
_UNFURNISHED = 1 / 12  # share of the renders


class ExampleFiles:
    """`teacher` is the cue network that gives the maps of photos without depth; None is the one in use.

    With `teacher_boxes`, it also stands in for the published detectors.
    """

    def __init__(
        self, cache: Path, teacher: Path | None, catalog: Path | None, device: torch.device, teacher_boxes: bool = False
    ) -> None:
        self._folder, self._catalog_folder = cache / "examples", catalog
        self._teacher, self._teacher_boxes = CueExtractor("auto", trained=teacher), teacher_boxes
        self._teacher_cues = lru_cache(1)(self._ask_teacher)
        self._box_teachers: Teachers = (
            CueTeacher(self._teacher_cues) if teacher_boxes else BoxTeachers(cache / "teachers", device)
        )

    def measured(self, truth: Truth, with_boxes: bool) -> Path:
        def make() -> Example:
            labels = model_labels.for_measured(truth, self._box_teachers) if with_boxes else None
            return examples.measured(truth, labels)

        maps = [
            file_digest(path) for kind in ("depth", "labels") for path in truth.folder.glob(f"{kind}/{truth.name}.*")
        ]
        facts = truth.intrinsics, truth.axes, truth.room_type, truth.valid
        boxes_by = self._teacher_digest if self._teacher_boxes else None
        return self._kept(make, file_digest(truth.photo), maps, facts, with_boxes, boxes_by)

    def taught(self, item: SetPhoto) -> Path:
        facts = item.path.name, item.boxes, item.known, self._teacher_digest, self._teacher_boxes
        return self._kept(lambda: self._taught(item), file_digest(item.path), facts)

    def rendered(self, seed: int) -> Path:
        """A catalog room through a random lens."""
        return self._kept(lambda: self._rendered(seed), self._catalog.digest, seed)

    def _kept(self, make: Callable[[], Example], *inputs: object) -> Path:
        path = self._folder / f"{short_hash(repr((_VERSION, inputs)).encode())}.npz"
        if not path.is_file():
            example = make()
            with replacing(path) as temporary:
                np.savez(temporary, **example._asdict())
        return path

    @cached_property
    def _teacher_digest(self) -> str:
        return file_digest(self._teacher.trained)

    @cached_property
    def _catalog(self) -> Catalog:
        return Catalog.load(Folder.at(self._catalog_folder)) if self._catalog_folder else Catalog.load()

    def _ask_teacher(self, photo: Path) -> Cues:
        return self._teacher.extract_with_tokens(open_photo(photo), _TEACHER_PATCHES)[0]

    def _taught(self, item: SetPhoto) -> Example:
        photo, cues = open_photo(item.path), self._teacher_cues(item.path)
        room_type = next((name for name in ROOM_TYPES[:-1] if name in item.path.stem.lower()), cues.room_type)
        if item.known:
            given = item.labels(photo.width, photo.height)
            labels = model_labels.for_boxed(item.path, given, item.known, room_type, self._box_teachers)
        else:
            labels = model_labels.for_unlabelled(item.path, room_type, self._box_teachers)
        camera = propose_cameras(cues, None)[0].camera(cues, np.zeros(3))
        return examples.taught(photo.pixels, cues, camera, room_type, labels, item.known)

    def _rendered(self, seed: int) -> Example:
        rng, rooms = np.random.default_rng(seed), self._catalog.rooms
        room_type = str(rng.choice(sorted(set(rooms.types))))
        room = rng.choice(np.flatnonzero(np.equal(rooms.types, room_type)))
        scene = random_view(self._catalog, int(room), rng, _RENDERED, field_deg=(55, 118), as_built=True)
        if rng.random() < _UNFURNISHED:
            scene, room_type = scene.emptied(), "other"
        buffers, texels = draw_textured(scene, *_RENDERED)
        return examples.rendered(photograph(buffers, rng, texels), buffers, room_type, PAINTED_CLASSES)
