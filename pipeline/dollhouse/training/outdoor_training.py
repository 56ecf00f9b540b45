"""Training the outdoor probe and the boosted trees (K 4.5)."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax
from sklearn.ensemble import HistGradientBoostingClassifier

from dollhouse.cues.extraction import CueExtractor
from dollhouse.errors import UsageError
from dollhouse.evaluation.streets import Street, with_directions
from dollhouse.outdoor.classes import FIVE, NAMES
from dollhouse.outdoor.classifier import Classifier, Trees
from dollhouse.outdoor.features import PROBE_CELLS, describe, probed
from dollhouse.outdoor.stereo import stereo_depth
from dollhouse.outdoor.view import STEREO_AREA, View
from dollhouse.photos.decoding import open_photo
from dollhouse.scene.arrays import Array, size_of

FAMILIES = ("appearance", "network", "stereo")

_KINDS = FIVE.max() + 1
_FOLDS, _DECAY, _PROBE_STEPS = 3, 2e-3, 60
_MOST_TOKENS, _PER_PHOTO = 60_000, 500  # that a probe learns from; and superpixels that the trees take from a photo
_WIDE = 2.0  # photos wider than this also give ordinary crops


@dataclass(frozen=True, eq=False)
class Example:
    """A view, and its true classes on the view's grid. Examples of one photo share their `number`."""

    number: int
    view: View
    truth: Array

    def shares(self) -> Array:
        """(superpixels, 7): the share of each one's pixels in each class."""
        return self.view.superpixels.means((self.truth[..., None] == np.arange(len(NAMES))).astype(np.float32))


def example_of(number: int, street: Street, extractor: CueExtractor) -> Example:
    """The photo as it is, with its pair if it has one."""
    photo = open_photo(street.photo, STEREO_AREA)
    depth = stereo_depth(photo, open_photo(street.right, STEREO_AREA), street.rigs) if street.right else None
    view = View.of(photo, extractor, depth)
    return Example(number, view, with_directions(view, street.labels(), street.nearness()))


def varied_examples(streets: Sequence[Street], extractor: CueExtractor) -> Iterator[Example]:
    """Pairs as they are; and crops that are mirrored and recoloured, since users' photos are not taken from a car."""
    rng = np.random.default_rng(0)
    for number, street in enumerate(streets):
        pixels = open_photo(street.photo, STEREO_AREA).pixels
        labels = cv2.resize(street.labels(), size_of(pixels), interpolation=cv2.INTER_NEAREST_EXACT)
        if plain := bool(street.right) or number % 2 == 0:
            yield example_of(number, street, extractor)
        for _ in range(2 if pixels.shape[1] > _WIDE * len(pixels) else 1 - plain):
            rows = int(len(pixels) * rng.uniform(0.7, 1))
            columns = min(int(rows * rng.uniform(1.25, 1.6)), pixels.shape[1])
            top, left = rng.integers(np.subtract(labels.shape, (rows, columns)) + 1)
            crop = np.s_[top : top + rows, left : left + columns]
            side = rng.choice((1, -1))
            picture = (pixels[crop] / 255) ** rng.uniform(0.55, 1.1) * rng.uniform(0.9, 1.1, 3)
            picture = picture + (picture - picture.mean(axis=2, keepdims=True)) * rng.uniform(0, 1.2)
            view = View.of(open_photo(picture.clip(0, 1)[:, ::side]), extractor)
            yield Example(number, view, with_directions(view, np.ascontiguousarray(labels[crop][:, ::side]), None))


def fit_probe(examples: Sequence[Example]) -> Array:
    """Softmax regression from a patch's token to the classes' shares in its cells."""
    rng, inputs, targets = np.random.default_rng(0), [], []
    for example in examples:
        rows, columns, channels = example.view.tokens.shape
        masks = np.dstack([np.isin(example.truth, np.flatnonzero(kind == FIVE)) for kind in range(_KINDS)]).astype(
            np.float32
        )
        fine = np.dstack(
            [
                cv2.resize(m, (columns * PROBE_CELLS, rows * PROBE_CELLS), interpolation=cv2.INTER_AREA)
                for m in np.moveaxis(masks, 2, 0)
            ]
        )
        chosen = rng.permutation(rows * columns)[: _MOST_TOKENS // len(examples) + 1]
        inputs.append(example.view.tokens.reshape(-1, channels)[chosen])
        targets.append(
            fine.reshape(rows, PROBE_CELLS, columns, -1).swapaxes(1, 2).reshape(rows * columns, -1, _KINDS)[chosen]
        )
    x, y = np.concatenate(inputs), np.concatenate(targets)
    mean, spread = x.mean(axis=0), x.std(axis=0) + 1e-6
    x = np.c_[(x - mean) / spread, np.ones(len(x), np.float32)]

    def loss(flat: Array) -> tuple[float, Array]:
        weights = flat.reshape(x.shape[1], -1).astype(np.float32)
        logs = log_softmax((x @ weights).reshape(y.shape), axis=2)
        slope = x.T @ (np.exp(logs) * y.sum(axis=2, keepdims=True) - y).reshape(len(x), -1) / len(x) + _DECAY * weights
        return float(-(y * logs).sum() / len(x) + _DECAY / 2 * np.square(weights).sum()), slope.ravel().astype(float)

    flat = minimize(
        loss, np.zeros(x.shape[1] * y[0].size), jac=True, method="L-BFGS-B", options={"maxiter": _PROBE_STEPS}
    ).x
    weights = flat.reshape(x.shape[1], -1)
    return np.r_[weights[:-1] / spread[:, None], [weights[-1] - mean / spread @ weights[:-1]]].astype(np.float32)


def described_unseen(examples: Sequence[Example]) -> list[dict[str, Array]]:
    """Each example's features under a probe that has not seen its neighbours, so the trees learn real errors."""
    count = max(example.number for example in examples) + 1
    folds = [example.number * 2 * _FOLDS // count % _FOLDS for example in examples]
    probes = [fit_probe([e for e, own in zip(examples, folds, strict=True) if own != fold]) for fold in range(_FOLDS)]
    return [describe(e.view, probed(e.view.tokens, probes[fold])) for e, fold in zip(examples, folds, strict=True)]


def joined(features: dict[str, Array], families: Collection[str] = FAMILIES) -> Array:
    return np.hstack([features[family] for family in families]).astype(np.float32)


def fit_trees(examples: Sequence[Example], tables: Sequence[Array]) -> Trees:
    """From each example's (superpixels, features)."""
    rng, rows, labels = np.random.default_rng(0), [], []
    for example, table in zip(examples, tables, strict=True):
        odds = (shares := example.shares()).max(axis=1) ** 2 * example.view.superpixels.sizes**0.5
        chosen = np.argsort(rng.exponential(size=len(odds)) / (odds + 1e-12))[: min(_PER_PHOTO, np.count_nonzero(odds))]
        rows.append(table[chosen])
        labels.append(shares[chosen].argmax(axis=1))
    x, y = np.concatenate(rows), np.concatenate(labels)
    if missing := [name for label, name in enumerate(NAMES) if label not in y]:
        raise UsageError(f"The labelled photos show no {' and no '.join(missing)} surface. Add some that do.")
    x[0, np.isnan(x).all(axis=0)] = 0  # scikit-learn cannot bin a feature that is never there
    options = {"max_leaf_nodes": 16, "min_samples_leaf": 40, "l2_regularization": 5.0, "max_features": 0.5}
    model = HistGradientBoostingClassifier(max_iter=70, early_stopping=False, random_state=0, **options).fit(x, y)
    return Trees(to_onnx(model))


def to_onnx(model: HistGradientBoostingClassifier) -> bytes:
    from skl2onnx import to_onnx as convert

    example = np.zeros((1, model.n_features_in_), np.float32)
    return convert(
        model, example, options={"zipmap": False}, target_opset={"": 17, "ai.onnx.ml": 3}
    ).SerializeToString()


def fit_classifier(examples: Sequence[Example]) -> Classifier:
    if len({example.number for example in examples}) < 2 * _FOLDS:
        raise UsageError(f"Training needs at least {2 * _FOLDS} labelled photos, and gains from hundreds. Add more.")
    return Classifier(fit_probe(examples), fit_trees(examples, list(map(joined, described_unseen(examples)))))
