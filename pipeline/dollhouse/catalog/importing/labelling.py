"""From scans to assets: each gets its category, its front, its exact size and its proxies."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from dollhouse.catalog.assets import DOUBTFUL, Asset, Mount, quarter_turned
from dollhouse.catalog.furniture import families
from dollhouse.catalog.importing.names import DECOR, Meaning, meaning_of, words_of
from dollhouse.catalog.importing.recognition import ALIKE, POSSIBLE, STRAINED, Labelled, Likeness, built_in
from dollhouse.catalog.importing.scanning import Scan
from dollhouse.catalog.importing.simplifying import proxy_boxes
from dollhouse.catalog.importing.sizing import sized
from dollhouse.catalog.likeness import Shape
from dollhouse.meshes.parts import Piece
from dollhouse.scene.categories import FLAT, SURFACE_OF
from dollhouse.scene.product import Product

_HEAD = 0.15  # in favour of what a name's last word says
_SYNONYM = 0.08  # in favour of what most pieces that share a word turn out to be
_SURE_TO_DOUBTFUL = (0.5, 1.3)  # distances from the nearest built-in shape
_GUESSED = 0.3  # the doubt for a unit, an axis or a front
_DISTORTED, _THIN = (
    np.log(1.4),
    0.1,
)  # how unevenly a table may stretch a model's sides, each with that many metres more
_HUNG = 0.8  # metres above the floor from which a piece is taken to hang
_MOST_TEACHERS = 1500  # of the user's named pieces that the unnamed are compared with
_USUAL = {"bed", "sofa", "chair", "armchair", "stool", "table", "coffee_table", "side_table", "desk", "nightstand"}
_USUAL |= {"dresser", "wardrobe", "shelf", "cabinet", "counter", "tv_stand", "refrigerator"}  # others must fit better
_NEED_A_NAME = {*FLAT, "microwave", "shower", "crib", "fireplace", "dishwasher"}
_OPEN = {"shelf", "tv_stand", "cabinet", "nightstand", "wardrobe"}


def label_all(scans: Sequence[Scan]) -> tuple[list[tuple[Asset, int]], dict[str, str]]:
    """Each scan's asset and the quarter turns that it was given; and the unknown words that are some category's."""
    scans = [sized(_with_known_front(scan), _meaning(scan).categories) for scan in scans]
    done = {
        scan: labelled(scan, built_in().likenesses(scan.shape, scan.turns)) for scan in scans if _meaning(scan).allowed
    }
    if not (unnamed := [scan for scan in scans if scan not in done]):
        return [done[scan] for scan in scans], {}
    teachers = [asset for asset, _ in done.values() if asset.mount != "none" and asset.doubt < DOUBTFUL]
    known = Labelled(built_in().assets + teachers[:: len(teachers) // _MOST_TEACHERS + 1]) if teachers else built_in()
    found = {scan: _told_by_shape(known.likenesses(scan.shape, scan.turns)) for scan in unnamed}
    synonyms = _synonyms(found)
    for scan, likenesses in found.items():
        # Among telling names, an unknown one is seldom furniture's.
        limit = POSSIBLE if scan.in_room else ALIKE + _HEAD if 2 * len(unnamed) < len(scans) else STRAINED
        done[scan] = labelled(scan, likenesses, {synonyms.get(word) for word in words_of(scan.piece.name)}, limit)
    return [done[scan] for scan in scans], synonyms


def _with_known_front(scan: Scan) -> Scan:
    is_known = scan.facts.turns is not None or scan.piece.front_known
    return replace(scan, turns=(scan.facts.turns or 0,)) if is_known else scan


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
        is_plausible = meaning.head == meaning.allowed and built_in().is_possible(scan.shape.size, best.category)
        limit = np.inf if told or is_plausible else STRAINED if meaning.head & meaning.categories else ALIKE + _HEAD
    mount = _mount(best, scan) if best.distance < limit else "none"
    if mount == "none":
        best = best._replace(category="other", turns=scan.turns[0])
    asset = _asset(scan, best, mount)
    doubts = dict.fromkeys((*scan.piece.notes, *scan.facts.notes), _GUESSED)
    if mount == "none" and limit < 0:
        doubts["never matched: it is not furniture"] = 0.0
    elif mount == "none":
        doubts["never matched: no furniture has its shape and place"] = 0.8 if meaning.categories else 0.4
    else:
        doubts |= _doubts(scan, best, asset, bool(meaning.categories))
    if best.turns and scan.facts.turns is None and not scan.in_room:
        doubts["front taken from its shape"] = _GUESSED
    unlike = 0.0 if told or mount == "none" else float(np.interp(best.distance, _SURE_TO_DOUBTFUL, (0, 1)))
    return replace(asset, doubt=round(max([unlike, *doubts.values()]), 2), notes=tuple(doubts)), best.turns


def _doubts(scan: Scan, best: Likeness, asset: Asset, is_named: bool) -> dict[str, float]:
    """The reasons to doubt a piece of furniture, and how grave each is."""
    size, category, doubts = np.array(asset.mesh.size), best.category.replace("_", " "), {}
    if not is_named:
        doubts[f"category taken from its likeness to {best.nearest.id}"] = DOUBTFUL
    elif not scan.facts.categories and np.interp(best.distance, _SURE_TO_DOUBTFUL, (0, 1)).round(2) >= DOUBTFUL:
        doubts[f"its name says {category}, but its shape is unusual for that"] = DOUBTFUL
    if not built_in().is_possible(size, best.category):
        doubts[f"no {category} measures {' x '.join(f'{side:.3g}' for side in size)} m: check its unit and size"] = 0.9
    elif np.ptp(np.log((size + _THIN) / (scan.shape.turned(best.turns).size + _THIN))) > _DISTORTED:
        doubts["the table's sizes put it out of shape: check them, and its front"] = 0.7
    return doubts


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


def rescanned(asset: Asset, is_hung: bool) -> Scan:
    """An asset as a scan whose front is known, to be labelled anew."""
    piece = Piece(asset.id, "", [], asset.product, elevation=2 * _HUNG * is_hung, front_known=True)
    return Scan(piece, asset.id, asset.source, asset.mesh, Shape.of(asset.mesh), asset.model)
