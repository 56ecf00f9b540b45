"""Materials as glTF has them, and a piece's parts as one GLB file."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import trimesh
from PIL import Image
from trimesh.visual import TextureVisuals
from trimesh.visual.material import PBRMaterial

from dollhouse.meshes.parts import FROM_Y_UP, Part
from dollhouse.scene.arrays import Array

LARGEST_TEXTURE = 1024
_TEXTURES = ("baseColor", "metallicRoughness", "normal", "occlusion", "emissive")
_GAMMA = 2.2
_PLAIN = (0.8, 0.8, 0.8)


def painted(name: str | None, srgb: Sequence[float] = _PLAIN, picture: Any = None, opacity: float = 1.0) -> Any:
    """A matt material for a format that has only a colour or a picture, and no fixed side to its faces."""
    linear = np.ones(3) if picture else np.clip(srgb[:3], 0, 1) ** _GAMMA
    return PBRMaterial(
        name,
        baseColorFactor=np.r_[linear, np.clip(opacity, 0.1, 1)],
        baseColorTexture=picture,
        metallicFactor=0.0,
        roughnessFactor=0.7,
        doubleSided=True,
        alphaMode="BLEND" if opacity < 1 else "MASK" if picture and picture.has_transparency_data else None,
    )


def linear_bytes(srgb: Array) -> Array:
    """A part's `colors`, from (V, 3 or more) shares or bytes."""
    shares = srgb[:, :3] / (255 if srgb.max(initial=0) > 1.5 else 1)
    return np.c_[shares.clip(0, 1) ** _GAMMA * 255, np.full(len(srgb), 255)].round().astype(np.uint8)


def shrink_textures(material: Any) -> None:
    """In place, and once. trimesh writes a picture as JPEG only if it says that it was one."""
    for role in _TEXTURES:
        picture = getattr(material, f"{role}Texture")
        if picture and not picture.info.get("shrunk"):
            try:
                clear = (
                    role == "baseColor" and material.alphaMode in ("MASK", "BLEND") and picture.has_transparency_data
                )
                picture.draft("RGB", (LARGEST_TEXTURE, LARGEST_TEXTURE))
                picture = picture.convert("RGBA" if clear else "RGB")
                picture.thumbnail((LARGEST_TEXTURE, LARGEST_TEXTURE))
                picture.format, picture.info = "PNG" if clear else "JPEG", {"shrunk": True}
            except OSError:
                picture = None
            setattr(material, f"{role}Texture", picture)


def face_colors(part: Part) -> Array:
    """(F, 3) uint8 sRGB, at the middle of each face."""
    linear = np.ones((len(part.faces), 3))
    if part.colors is not None:
        linear *= part.colors[part.faces, :3].mean(axis=1) / 255
    if material := part.material:
        shrink_textures(material)
        linear *= 1 if material.baseColorFactor is None else material.baseColorFactor[:3] / 255
        if picture := material.baseColorTexture:
            texels = np.asarray(picture.resize((32, 32), Image.Resampling.BOX))[::-1, :, :3] / 255
            uv = np.zeros((1, 2)) if part.uv is None else np.nan_to_num(part.uv[part.faces, :2].mean(axis=1))
            column, row = (np.floor(uv * 32) % 32).astype(int).T
            linear *= texels[row, column] ** _GAMMA
    elif part.colors is None:
        linear *= np.power(_PLAIN, _GAMMA)
    return np.round(255 * linear ** (1 / _GAMMA)).astype(np.uint8)


def to_model(parts: Sequence[Part]) -> bytes:
    """A Y-up GLB file with one mesh for each material."""
    return trimesh.Scene(by_material(parts)).export(file_type="glb")


def by_material(parts: Sequence[Part]) -> list[trimesh.Trimesh]:
    """Y-up meshes."""
    plain, white = painted("plain"), painted("coloured", (1, 1, 1))
    groups: dict[tuple[int, ...], list[Part]] = {}
    for part in parts:
        has = (getattr(part, name) is None for name in ("normals", "uv", "colors"))
        groups.setdefault((id(part.material), *has), []).append(part)
    return [
        _joined(group, group[0].material or (plain if group[0].colors is None else white)) for group in groups.values()
    ]


def _joined(group: list[Part], material: Any) -> trimesh.Trimesh:
    def every(name: str) -> Array | None:
        return None if getattr(group[0], name) is None else np.concatenate([getattr(part, name) for part in group])

    shrink_textures(material)
    vertices, faces = trimesh.util.append_faces([part.vertices for part in group], [part.faces for part in group])
    uv, normals, colors = every("uv"), every("normals"), every("colors")
    if any(getattr(material, f"{role}Texture") for role in _TEXTURES):
        uv = np.zeros((len(vertices), 2)) if uv is None else np.nan_to_num(uv[:, :2])
    else:
        uv = None
    mesh = trimesh.Trimesh(vertices @ FROM_Y_UP, faces, visual=TextureVisuals(uv, material), process=False)
    if colors is not None:
        mesh.visual.vertex_attributes["color"] = colors
    if normals is not None:
        lengths = np.linalg.norm(normals, axis=1, keepdims=True)
        mesh.vertex_normals = np.where(lengths > 1e-12, normals / lengths.clip(1e-12), (0, 0, 1)) @ FROM_Y_UP
    return mesh
