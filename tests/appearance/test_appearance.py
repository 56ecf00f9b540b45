"""Colours, masks and textures, on pictures whose every surface is known."""

import io
from dataclasses import replace

import cv2
import numpy as np
import pytest
import trimesh
from dollhouse.appearance.atlas import Atlas
from dollhouse.appearance.colors import colored
from dollhouse.appearance.masks import Masks
from dollhouse.appearance.textures import textures_of
from dollhouse.appearance.watermarks import lettering
from dollhouse.exporting.gltf import to_glb
from dollhouse.exporting.masonry import THICKNESS, solids
from dollhouse.exporting.model import Model
from dollhouse.render.cpu import draw
from dollhouse.scene.arrays import sampled
from dollhouse.scene.camera import turn_about_z
from dollhouse.scene.categories import Surface
from dollhouse.scene.color import to_linear, to_srgb
from dollhouse.scene.layout import Layout, Opening
from dollhouse.staging.removal import removed
from hypothesis import given
from hypothesis import strategies as st
from rooms import L_SHAPED

WALL, SOFA, LIGHT_PLANK, DARK_PLANK, POSTER = (
    (200, 210, 170),
    (170, 30, 40),
    (170, 130, 90),
    (140, 100, 66),
    (20, 60, 200),
)


def photo_of(scene):
    """Planks 10 cm wide run along y, and the far wall has a poster from 0.6 to 1.2 m along it."""
    buffers = draw(scene, 640, 480)
    (x, y, z), picture = np.moveaxis(buffers.points(), 2, 0), np.full((480, 640, 3), WALL, np.uint8)
    floor = buffers.faces == scene.layout.floor_face
    picture[floor] = np.where((x[floor] // 0.1 % 2)[:, None], LIGHT_PLANK, DARK_PLANK)
    picture[(y > 4.99) & (np.abs(x - 0.9) < 0.3) & (np.abs(z - 1.5) < 0.3)] = POSTER
    picture[buffers.furnished] = SOFA
    return picture


@pytest.fixture(scope="module")
def scene(furnished):
    return furnished(("straight-sofa-09", 2.4, 4.45, 0))


@pytest.fixture(scope="module")
def masks(scene, perfect_cues):
    cues, photo = perfect_cues(scene), photo_of(scene)
    cues.record["colors"] = np.moveaxis(cv2.resize(photo, (64, 48), interpolation=cv2.INTER_AREA), 2, 0)
    return Masks(colored(scene, [cues]), cues, photo)


def at(texture, *points):
    return sampled(np.moveaxis(texture.pixels, 2, 0), *texture.sheet.coordinates(np.array(points)).T).T.astype(int)


def test_every_level_survives_linear_light():
    assert to_srgb(to_linear(np.arange(256))).tolist() == list(range(256))
    assert to_linear([128])[0] == pytest.approx(0.2159, abs=1e-4)


def test_pieces_and_unseen_walls_get_the_photos_colours(masks):
    assert masks.scene.objects[0].color == pytest.approx(SOFA, abs=6)
    assert masks.scene.face_colors["y_min"] == pytest.approx(WALL, abs=3)


def test_the_models_sofa_has_that_colour_on_every_side(masks):
    sofa = trimesh.load_scene(io.BytesIO(to_glb(Model(masks.scene, {}, {}))), "glb").geometry["straight-sofa-09"]
    colors = to_srgb(
        sofa.visual.vertex_attributes["color"][:, :3] / 255 * sofa.visual.material.baseColorFactor[:3] / 255
    )
    assert np.abs(colors[sofa.vertices[:, 1] > 0].astype(int) - SOFA).max() < 10


def test_a_mask_moves_from_a_misplaced_model_to_the_photos_edges(masks, scene):
    true = draw(scene, 640, 480).furnished
    misplaced = replace(
        scene, objects=(replace(scene.objects[0], center=np.add(scene.objects[0].center, (0.15, 0, 0.06))),)
    )
    drawn, snapped = draw(misplaced, 640, 480).furnished, replace(masks, scene=misplaced).pieces == 0
    assert np.count_nonzero(snapped ^ true) < 0.4 * np.count_nonzero(drawn ^ true)


def test_textures_lie_in_place_and_go_on_behind_the_furniture(masks):
    textures = textures_of(masks.scene, [masks])
    assert at(textures["y_max"], (0.9, 5, 1.5), (2.4, 5, 0.4)) == pytest.approx(np.array([POSTER, WALL]), abs=6)
    assert at(textures["floor"], (1.55, 3, 0), (1.65, 3, 0)) == pytest.approx(
        np.array([LIGHT_PLANK, DARK_PLANK]), abs=8
    )
    under_the_sofa = at(textures["floor"], *((x, 4.6, 0) for x in np.linspace(1.8, 3, 60)))
    assert under_the_sofa.mean(axis=0) == pytest.approx(np.mean([LIGHT_PLANK, DARK_PLANK], axis=0), abs=6)
    assert under_the_sofa[:, 0].std() > 8
    assert "y_min" not in textures

    atlas = Atlas.of(textures)
    ((u, v),) = atlas.uv("y_max", np.array([(0.9, 5, 1.5)]))
    assert sampled(np.moveaxis(atlas.pixels, 2, 0), u, 1 - v) == pytest.approx(POSTER, abs=6)


def test_people_and_watermarks_stay_out_of_the_textures(masks):
    photo, classes = masks.photo.copy(), masks.cues.classes.copy()
    photo[40:140, 500:560], classes[:, 4:14, 50:56] = (
        (255, 0, 255),
        np.eye(len(Surface))[Surface.CLUTTER, :, None, None],
    )
    cv2.putText(photo, "HOMES 4 SALE", (420, 465), cv2.FONT_HERSHEY_SIMPLEX, 0.7, (255, 255, 255), 2)
    assert not lettering(masks.photo).any()
    textures = textures_of(masks.scene, [Masks(masks.scene, masks.cues.with_maps(classes=classes), photo)])
    assert textures["floor"].pixels[..., 2].max() < WALL[2] + 5
    assert all(((it.pixels[..., 0] < 220) | (it.pixels[..., 1] > 150)).all() for it in textures.values())


def test_a_second_photo_adds_its_wall_at_the_firsts_exposure(masks, scene, perfect_cues):
    turned = masks.scene.from_camera(replace(scene.camera, rotation=scene.camera.rotation @ turn_about_z(0.7)))
    other = Masks(turned, perfect_cues(turned), (photo_of(turned) * 0.8).astype(np.uint8))
    wall = textures_of(masks.scene, [masks, other])["x_max"]
    near, far = at(wall, (4, 1.2, 1.2), (4, 4.6, 1.6))
    assert near == pytest.approx(far, abs=5)


def test_removing_the_sofa_shows_the_bare_room_and_leaves_the_rest(masks, scene):
    picture, was_sofa = removed(masks, masks.scene.emptied(), with_clutter=False), draw(scene, 640, 480).furnished
    misses = np.abs(picture.astype(int) - photo_of(scene.emptied())).max(axis=2)
    assert np.percentile(misses[was_sofa], 95) < 40
    assert (picture == masks.photo).all(axis=2).mean() > 0.85


@given(st.floats(0, 2), st.floats(0.3, 2), st.sampled_from([0, 0.9]), st.sampled_from([2, 2.5]))
def test_a_wall_is_a_closed_solid_wherever_its_opening_is(start, width, bottom, top):
    opening = Opening("window", (round(start, 2), 0), (round(start + width, 2), 0), bottom, top)
    for layout in (replace(Layout.of_size(4, 5, 2.5), openings=(opening,)), L_SHAPED):
        for solid, kind in zip(solids(layout), layout.face_kinds, strict=False):
            mesh = trimesh.Trimesh(**trimesh.triangles.to_kwargs(np.concatenate(solid)))
            area = trimesh.triangles.area(solid.inner).sum()
            assert mesh.is_volume or not area, kind
            assert mesh.volume == pytest.approx(THICKNESS * area, abs=0.11)
