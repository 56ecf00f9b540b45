"""A catalog, and its folder on disk. `docs/formats.md` describes the files."""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from functools import cache, cached_property
from typing import Any, Self

import numpy as np
import pyarrow as pa

from dollhouse.catalog.assets import BUILT_IN, USUAL_STRETCH, Asset, Correction, category_indices, pack_proxies
from dollhouse.catalog.rooms import ROOM_PIECE, VARIANTS, Rooms
from dollhouse.errors import DollhouseError, UsageError
from dollhouse.io.files import SCRATCH, SHIPPED, Folder, short_hash
from dollhouse.io.packing import pack_arrays, pack_table, unpack_arrays, unpack_table
from dollhouse.io.tables.columns import with_texts
from dollhouse.render.records import Hypotheses, Proxies, Triangles, pack_triangles, starts_of
from dollhouse.scene.arrays import Array
from dollhouse.scene.mesh import Mesh
from dollhouse.scene.product import Model, Origin, Product
from dollhouse.store.results import LAYOUT, ORIGIN, layout_from
from dollhouse.urls import scrubbed

FORMAT_VERSION = 2
BUILT_IN_FOLDER = Folder.at(SHIPPED / "built-in")

MODELS = "models"
"""The subfolder of imported pieces' GLB files."""

_INDEX = "catalog.json"
_LISTED = ("id", "category", "kind", "source", "mount", "mirror")


@dataclass(frozen=True, eq=False)
class Catalog:
    """Furniture, and rooms furnished with it."""

    assets: list[Asset]
    rooms: Rooms
    extends: bool = False
    """Whether built-in pieces stay beside imported ones of their category."""
    surveys: Rooms = field(default_factory=lambda: Rooms.of([]))
    """The imported rooms as their sources have them, with the pieces that are decoration or have no place."""

    @property
    def hypothesis_count(self) -> int:
        return len(self.rooms) * VARIANTS

    @cached_property
    def proxies(self) -> Proxies:
        return pack_proxies(self.assets)

    @cached_property
    def triangles(self) -> Triangles:
        return pack_triangles([asset.mesh for asset in self.assets])

    @cached_property
    def categories(self) -> Array:
        return category_indices(self.assets)

    @cached_property
    def hypotheses(self) -> Hypotheses:
        index = {asset.id: number for number, asset in enumerate(self.assets)}
        return self.rooms.hypotheses(self.proxies.halves, np.array([index[asset.mirror] for asset in self.assets]))

    @cached_property
    def digest(self) -> str:
        """A hash of the pieces' shapes and places: all that an ordering depends on."""
        names = [[getattr(asset, key) for key in _LISTED] + [asset.mesh.digest] for asset in self.assets]
        digest = hashlib.sha256(json.dumps([names, self.rooms.types]).encode())
        for array in (*self.proxies, self.rooms.sizes, self.rooms.starts, self.rooms.pieces):
            digest.update(array.tobytes())
        return digest.hexdigest()[:20]

    @cached_property
    def identity(self) -> str:
        """A hash of everything that can change a result."""
        origins = [origin and asdict(origin) for origin in self.rooms.origins]
        listed = [(asdict(asset.product), asset.model and asset.model.digest, asset.stretch) for asset in self.assets]
        return short_hash(json.dumps([self.digest, listed, origins]).encode())

    @property
    def ordering_file(self) -> str:
        return f"ordering-{self.digest}.npz"

    def save(self, folder: Folder) -> None:
        """Write the catalog. Files are named by content and the index goes last, so an edit is all or nothing."""
        models = {asset.model.file: asset.model for asset in self.assets if asset.model}
        for name in models.keys() - set((folder / MODELS).names()):
            folder.write(f"{MODELS}/{name}", models[name].read())
        files = {"shapes": _keep(folder, "shapes-{}.npz", self._shapes())}
        files["rooms"] = _keep(folder, "rooms-{}.parquet", _packed_rooms(self.rooms))
        if len(self.surveys):
            files["surveys"] = _keep(folder, "surveys-{}.parquet", _packed_rooms(self.surveys))
        index = {"format_version": FORMAT_VERSION, "extends": self.extends, **files}
        text = json.dumps(index | {"assets": list(map(_listed, self.assets))}).replace(' {"id"', '\n{"id"')
        folder.write(_INDEX, f"{text}\n".encode())
        for name in set(folder.names()) - {*files.values(), self.ordering_file}:
            if name == SCRATCH or name.startswith(("shapes-", "rooms-", "surveys-", "ordering-")):
                folder.remove(name)
        for name in set((folder / MODELS).names()) - models.keys():
            folder.remove(f"{MODELS}/{name}")

    def _shapes(self) -> bytes:
        shapes = [
            asset.mesh.arrays() | {"proxy_boxes": asset.proxy_boxes, "proxy_surfaces": asset.proxy_surfaces}
            for asset in self.assets
        ]
        arrays = {name: np.concatenate([shape[name] for shape in shapes]) for name in shapes[0]}
        arrays |= {f"{name}_starts": starts_of([len(shape[name]) for shape in shapes]) for name in shapes[0]}
        return pack_arrays(arrays)

    @classmethod
    def load(cls, folder: Folder = BUILT_IN_FOLDER) -> Self:
        """Read a catalog's folder."""
        if (text := folder.read(_INDEX)) is None:
            raise UsageError(f"{folder} is not a catalog: it has no {_INDEX}. Name a catalog's folder, or none.")
        index = json.loads(text)
        if index["format_version"] > FORMAT_VERSION:
            raise DollhouseError(f"The catalog {folder} was written by a newer Dollhouse. Upgrade to open it.")
        assets = _read_assets(folder, index["shapes"], index["assets"])
        rooms = _read_rooms(folder.require(index["rooms"]))
        if "surveys" in index:
            return cls(assets, rooms, index["extends"], _read_rooms(folder.require(index["surveys"])))
        return cls(
            assets, rooms, index["extends"], Rooms.of([it for it in rooms if it.origin] if any(rooms.origins) else [])
        )


built_in_catalog = cache(Catalog.load)


def _keep(folder: Folder, pattern: str, content: bytes) -> str:
    folder.write(name := pattern.format(short_hash(content)), content)
    return name


def _listed(asset: Asset) -> dict[str, Any]:
    """An asset's entry in the index, without what is empty."""
    entry = {key: getattr(asset, key) for key in (*_LISTED, "doubt", "notes", "stretch", "correction")} | asdict(
        asset.product
    )
    entry |= {"model": asset.model.digest, "turns": asset.model.turns} if asset.model else {}
    return {key: value for key, value in entry.items() if value}


def _read_assets(folder: Folder, shapes: str, listed: list[dict[str, Any]]) -> list[Asset]:
    file = unpack_arrays(folder.require(shapes))
    names = [name for name in file if not name.endswith("_starts")]
    columns = [np.split(file[name], file[f"{name}_starts"][1:-1]) for name in names]
    assets = []
    for entry, *arrays in zip(listed, *columns, strict=True):
        shape = dict(zip(names, arrays, strict=True))
        facts: dict[str, Any] = {name: shape.pop(name) for name in ("proxy_boxes", "proxy_surfaces")}
        words = (entry.get(key) for key in ("title", "product_id", "credit"))
        facts["product"] = Product(*words, tuple(entry.get("alternatives", ())))  # type: ignore[call-arg]
        facts["model"] = entry.get("model") and Model(folder / MODELS, entry["model"], entry.get("turns", 0))
        facts["doubt"], facts["notes"] = entry.get("doubt", 0.0), tuple(entry.get("notes", ()))
        facts["stretch"] = entry.get("stretch", USUAL_STRETCH if entry["source"] == BUILT_IN else 1.0)
        facts["correction"] = entry.get("correction") and Correction(*entry["correction"])
        assets.append(Asset(**{key: entry[key] for key in _LISTED}, **facts, mesh=Mesh(**shape)))
    return assets


def _packed_rooms(rooms: Rooms) -> bytes:
    names = ROOM_PIECE.names or ()
    pieces = pa.StructArray.from_arrays([rooms.pieces[name] for name in names], names)
    columns = {"room_type": rooms.types, "width": rooms.sizes[:, 0], "depth": rooms.sizes[:, 1]}
    origins = pa.array([origin and asdict(origin) for origin in rooms.origins], ORIGIN)
    columns |= {"pieces": pa.ListArray.from_arrays(rooms.starts, pieces), "origin": origins}
    columns["layout"] = pa.array([layout and asdict(layout) for layout in rooms.layouts], LAYOUT)
    return pack_table(pa.table(columns))


def _read_rooms(content: bytes) -> Rooms:
    table = unpack_table(content)
    lists = table["pieces"].combine_chunks()
    pieces = np.empty(len(lists.values), ROOM_PIECE)
    for name in ROOM_PIECE.names or ():
        pieces[name] = lists.values.field(name)
    sizes = np.c_[table["width"].to_numpy(), table["depth"].to_numpy()]
    rows = with_texts(table["origin"].to_pylist(), scrubbed)  # an older catalog may hold its photos' signed URLs
    origins = [row and Origin(**row | {"columns": tuple(row["columns"])}) for row in rows]
    stored = table["layout"].to_pylist() if "layout" in table.column_names else [None] * len(table)
    layouts = [fields and layout_from(fields) for fields in stored]
    return Rooms(table["room_type"].to_pylist(), sizes, lists.offsets.to_numpy(), pieces, origins, layouts)
