"""The readers of mesh files, by their endings."""

from collections.abc import Callable
from functools import partial

from dollhouse.meshes.parts import Geometry
from dollhouse.meshes.readers import assimp, collada, gltf, wavefront
from dollhouse.meshes.references import References


def _read_usd(content: bytes, references: References) -> Geometry:
    from dollhouse.meshes.readers.usd import read_usd  # an extra

    return read_usd(content, references)


MESH_READERS: dict[str, Callable[[bytes, References], Geometry]] = {
    **dict.fromkeys((".glb", ".gltf"), gltf.read_gltf),
    ".fbx": partial(assimp.read_with_assimp, ".fbx"),
    ".dae": collada.read_collada,
    **dict.fromkeys((".kmz", ".zae"), collada.read_collada_archive),
    ".obj": wavefront.read_obj,
    **dict.fromkeys((".usdz", ".usd", ".usdc", ".usda"), _read_usd),
    **{suffix: partial(assimp.read_with_assimp, suffix) for suffix in (".ply", ".stl")},
}
"""Of a download that holds one model in several formats, the first of these is read."""
