"""From scans to assets: each gets its category, its front, its exact size and its proxies."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from dollhouse.catalog.assets import Asset, Mount, quarter_turned
from dollhouse.catalog.furniture import families
from dollhouse.catalog.importing.names import DECOR, Meaning, meaning_of, words_of
from dollhouse.catalog.importing.recognition import ALIKE, POSSIBLE, STRAINED, Labelled, Likeness, built_in
from dollhouse.catalog.importing.scanning import Scan
from dollhouse.catalog.importing.simplifying import proxy_boxes
from dollhouse.catalog.likeness import Shape
from dollhouse.meshes.parts import Piece
from dollhouse.scene.categories import FLAT, SURFACE_OF
from dollhouse.scene.product import Product

_HEAD = 0.15  # in favour of what a name's last word says
_SYNONYM = 0.08  # in favour of what most pieces that share a word turn out to be
_SURE_TO_DOUBTFUL = (0.5, 1.3)  # distances from the nearest built-in shape
_HUNG = 0.8  # metres above the floor from which a piece is taken to hang
_MOST_TEACHERS = 1500  # of the user's named pieces that the unnamed are compared with
_USUAL = {"bed", "sofa", "chair", "armchair", "stool", "table", "coffee_table", "side_table", "desk", "nightstand"}
_USUAL |= {"dresser", "wardrobe", "shelf", "cabinet", "counter", "tv_stand", "refrigerator"}  # others must fit better
_NEED_A_NAME = {*FLAT, "microwave", "shower", "crib", "fireplace", "dishwasher"}
_OPEN = {"shelf", "tv_stand", "cabinet", "nightstand", "wardrobe"}


def label_all(scans: Sequence[Scan]) -> tuple[list[tuple[Asset, int]], dict[str, str]]:
    """Each scan's asset and the quarter turns that it was given; and the unknown words that are some category's."""
    scans = [_roughly_sized(scan) for scan in scans]
    done = {scan: labelled(scan, _likenesses(scan, built_in())) for scan in scans if _meaning(scan).allowed}
    if not (unnamed := [scan for scan in scans if scan not in done]):
        return [done[scan] for scan in scans], {}
    teachers = [asset for asset, _ in done.values() if asset.mount != "none" and asset.doubt < 0.5]
    known = Labelled(built_in().assets + teachers[:: len(teachers) // _MOST_TEACHERS + 1]) if teachers else built_in()
    found = {scan: _told_by_shape(_likenesses(scan, known)) for scan in unnamed}
    synonyms = _synonyms(found)
    for scan, likenesses in found.items():
        # Among telling names, an unknown one is seldom furniture's.
        limit = POSSIBLE if scan.in_room else ALIKE + _HEAD if 2 * len(unnamed) < len(scans) else STRAINED
        done[scan] = labelled(scan, likenesses, {synonyms.get(word) for word in words_of(scan.piece.name)}, limit)
    return [done[scan] for scan in scans], synonyms


def _likenesses(scan: Scan, known: Labelled) -> dict[str, Likeness]:
    if scan.facts.turns is None:
        return known.likenesses(scan.shape, scan.piece.front_known)
    found = known.likenesses(scan.shape.turned(scan.facts.turns), front_known=True)
    return {category: likeness._replace(turns=scan.facts.turns) for category, likeness in found.items()}


def _told_by_shape(likenesses: dict[str, Likeness]) -> dict[str, Likeness]:
    """Nearly anything resembles some picture, microwave or pendant, so only a name makes a piece one of those."""
    return {
        category: likeness
        for category, likeness in likenesses.items()
        if category not in _NEED_A_NAME and (category in _USUAL or likeness.nearest.mount not in ("wall", "ceiling"))
    }


def _meaning(scan: Scan) -> Meaning:
    if scan.facts.categories:
        return Meaning(scan.facts.categories, scan.facts.categories)
    names = (scan.facts.title or "", scan.piece.name, scan.piece.hint)
    return next((meaning for meaning in map(meaning_of, names) if meaning.allowed), Meaning())


def _synonyms(found: dict[Scan, dict[str, Likeness]]) -> dict[str, str]:
    votes: dict[str, Counter[str]] = {}
    for scan, likenesses in found.items():
        best = min(likenesses.values(), key=lambda likeness: likeness.distance)
        for word in set(words_of(scan.piece.name)):
            votes.setdefault(word, Counter())[best.category if best.distance < POSSIBLE else "other"] += 1
    leaders = {word: tally.most_common(1)[0] for word, tally in votes.items() if len(word) > 3}
    return {w: name for w, (name, n) in leaders.items() if name != "other" and n >= max(2, 0.7 * votes[w].total())}


def _roughly_sized(scan: Scan) -> Scan:
    """Scaled to the sides that a table gives, before it is known which of its own sides is the width."""
    wanted = np.array(scan.facts.size, float)
    if np.isnan(wanted).all():
        return scan
    own = min((scan.shape.size, scan.shape.size[[1, 0, 2]]), key=lambda size: np.nanstd(np.log(wanted / size)).round(3))
    factor = np.exp(np.nanmean(np.log(wanted / own)))
    piece = replace(scan.piece, notes=tuple(note for note in scan.piece.notes if not note.startswith("unit")))
    return replace(scan, piece=piece, shape=Shape(scan.shape.size * factor, scan.shape.cells))


def labelled(
    scan: Scan, likenesses: dict[str, Likeness], favoured: Collection[str | None] = (), limit: float = -1
) -> tuple[Asset, int]:
    """`limit` is how unlike all furniture an unnamed piece may be."""
    meaning, told = _meaning(scan), bool(scan.facts.categories)

    def rank(likeness: Likeness) -> float:
        category = likeness.category
        favour = _HEAD * (category in meaning.head) + _SYNONYM * ((category in favoured) - (category not in _USUAL))
        return likeness.distance - favour

    best = min((likenesses[name] for name in sorted(meaning.categories or likenesses)), key=rank)
    if meaning.categories:
        limit = np.inf if told else STRAINED if meaning.head & meaning.categories else ALIKE + _HEAD
    mount = _mount(best, scan) if best.distance < limit else "none"
    notes = list(scan.piece.notes)
    doubt = 0.0 if told else float(np.interp(best.distance, _SURE_TO_DOUBTFUL, (0, 1)))
    if mount == "none":
        best = best._replace(category="other", turns=scan.facts.turns or 0)
        notes.append(
            "never matched: " + ("it is not furniture" if limit < 0 else "no furniture has its shape and place")
        )
        doubt = 0.0 if limit < 0 else 0.8 if meaning.categories else 0.4
    elif not meaning.categories:
        notes.append(f"category taken from its likeness to {best.nearest.id}")
        doubt = max(doubt, 0.5)
    if best.turns and scan.facts.turns is None and not scan.in_room:
        notes.append("front taken from its shape")
    doubt = max(doubt, 0.3 * (len(notes) > (mount == "none")))
    return replace(_asset(scan, best, mount), doubt=round(doubt, 2), notes=tuple(notes)), best.turns


def _mount(best: Likeness, scan: Scan) -> Mount:
    mounts = {mount for category, mount in families().values() if category == best.category}
    if scan.piece.elevation > _HUNG and best.nearest.mount == "floor" and scan.shape.size[2] < 1.3:
        return "wall" if "wall" in mounts or best.category == "shelf" else "floor" if scan.facts.categories else "none"
    return best.nearest.mount


def _asset(scan: Scan, best: Likeness, mount: Mount) -> Asset:
    shape, facts, surface = scan.shape.turned(best.turns), scan.facts, SURFACE_OF[best.category]
    size = np.array([given or own for given, own in zip(facts.size, shape.size, strict=True)])
    vertices = quarter_turned(scan.mesh.vertices, best.turns)
    vertices = (vertices * (size / np.ptp(vertices, axis=0))).astype(np.float32)
    mesh = replace(scan.mesh, vertices=vertices, surfaces=np.full(len(scan.mesh.faces), surface, np.uint8))
    whole = np.array([[-size / 2, size / 2]], np.float32)
    boxes = whole if mount == "none" else proxy_boxes(Shape(size, shape.cells), best.category in _OPEN)
    own = scan.piece.product
    title = facts.title or own.title or scan.piece.name or None
    product = Product(title, facts.product_id or own.product_id, facts.credit or own.credit)
    model = scan.model and replace(scan.model, turns=(scan.model.turns + best.turns) % 4)
    hung = (kind for kind, family in families().items() if family == (best.category, "wall"))
    kind = (
        DECOR if mount == "none" else best.nearest.kind if mount == best.nearest.mount else next(hung, "wall-cabinet")
    )
    surfaces = np.full(len(boxes), surface, np.uint8)
    return Asset(scan.id, best.category, kind, scan.source, mount, scan.id, mesh, boxes, surfaces, product, model)


def rescanned(asset: Asset) -> Scan:
    """An asset as a scan whose front is known, to be labelled anew."""
    piece = Piece(
        asset.id,
        "",
        [],
        asset.product,
        elevation=2 * _HUNG if asset.mount in ("wall", "ceiling") else 0,
        front_known=True,
    )
    return Scan(piece, asset.id, asset.source, asset.mesh, Shape.of(asset.mesh), asset.model)
