"""Training the gate on the cue network's embedding."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.preprocessing import normalize

from dollhouse.catalog.catalog import Catalog
from dollhouse.cues.cues import Cues
from dollhouse.photos.decoding import open_photo
from dollhouse.scene.arrays import Array
from dollhouse.synthetic.negative_examples import NegativeExamples, Photos
from dollhouse.viewpoint.gate import KINDS, Gate, describe, strangeness

_SHARES = {
    "room": 5.0,
    "outdoors": 2.0,
    "close-up": 1.5,
    "collage": 1.3,
    "fisheye": 1.3,
    "blank": 0.3,
    "drawing": 0.6,
    "panorama": 0.7,
}
_SPANS = {"room": (1.7, np.inf), "close-up": (0.0, 1.7)}  # metres that the picture spans at its median depth
_TRIES = 4
_PER_PROTOTYPE = 4  # examples
_PASSED = 0.99  # share of the rooms under the limit: sets of interiors also hold patios, portraits and still lifes
_GEOMETRY_WEIGHT = 10  # a geometric feature's spread, against about 2 in the embedding, so that it is penalised less
_REGULARISATION = 100  # strong, since users' pictures are unlike these


def random_photos(paths: Sequence[Path], rng: np.random.Generator) -> Photos:
    return lambda: open_photo(paths[int(rng.integers(len(paths)))]).pixels


def make_examples(
    rooms: Sequence[Path], outdoors: Sequence[Path], count: int, read: Callable[[Array], Cues], seed: int = 0
) -> tuple[Array, Array]:
    """What the gate would read of about `count` made pictures of each kind, and their indices in `KINDS`."""
    rng = np.random.default_rng(seed)
    maker = NegativeExamples(random_photos(rooms, rng), random_photos(outdoors, rng), Catalog.load(), rng)
    kinds = np.repeat(np.arange(len(KINDS)), [max(round(count * _SHARES.get(kind, 1)), 3) for kind in KINDS])
    return np.array([describe(_clear_case(KINDS[kind], maker, read)) for kind in kinds]), kinds


def _clear_case(kind: str, maker: NegativeExamples, read: Callable[[Array], Cues]) -> Cues:
    """Some photos of rooms are close-ups already, and a part of a wide view may still show a room."""
    least, most = _SPANS.get(kind, (0, np.inf))
    for _ in range(_TRIES):
        cues = read(maker.make(kind))
        if least <= np.median(cues.depth) <= most:
            break
    return cues


def fit_gate(examples: Array, kinds: Array, width: int) -> tuple[Gate, dict[str, float]]:
    """The gate, and by cross-validation the share of each kind that is rightly passed or turned away.

    The first `width` numbers of an example are the embedding.
    """
    model = LogisticRegression(alpha=_REGULARISATION, max_iter=3000)
    scale = np.r_[np.ones(width), _GEOMETRY_WEIGHT / examples[:, width:].std(axis=0).clip(1e-3)]
    centred = (examples - examples.mean(axis=0)) * scale
    right = (cross_val_predict(model, centred, kinds, cv=3) == 0) == (kinds == 0)
    weight = model.fit(centred, kinds).coef_ * scale
    bias = model.intercept_ - weight @ examples.mean(axis=0)
    figures = {kind: round(float(right[kinds == number].mean()), 3) for number, kind in enumerate(KINDS)}
    rooms, outdoors = (normalize(examples[kinds == KINDS.index(kind), :width]) for kind in ("room", "outdoors"))
    streets = _prototypes(outdoors)
    unseen = [strangeness(rooms[half::2], _prototypes(rooms[1 - half :: 2]), streets) for half in (0, 1)]
    parts = weight, bias, _prototypes(rooms), streets, [np.quantile(np.concatenate(unseen), _PASSED)]
    return Gate(*(np.ascontiguousarray(part, np.float32) for part in parts)), figures


def _prototypes(embeddings: Array) -> Array:
    clusters = KMeans(max(len(embeddings) // _PER_PROTOTYPE, 1), n_init=3, random_state=0)
    return normalize(clusters.fit(embeddings).cluster_centers_)
