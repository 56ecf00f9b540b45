import io
import struct

import numpy as np
import pytest
from dollhouse import UnreadablePhotoError, UsageError
from dollhouse.photos.borders import content_box
from dollhouse.photos.decoding import decode, open_photo
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageCms, ImageOps


@pytest.fixture(scope="module")
def picture(samples):
    with Image.open(samples[0]) as image:
        return image.resize((240, 180))


def saved(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


@pytest.mark.parametrize(
    ("kind", "mode"),
    [(kind, "RGB") for kind in ("JPEG", "PNG", "WEBP", "TIFF", "HEIF")]
    + [("JPEG", "CMYK"), ("TIFF", "CMYK"), ("PNG", "RGBA"), ("PNG", "P"), ("JPEG", "L"), ("PNG", "LA")],
)
def test_every_format_and_mode_gives_the_picture(picture, kind, mode):
    converted = picture.quantize() if mode == "P" else picture.convert(mode)
    pixels = decode(saved(converted, kind, quality=95) if kind != "TIFF" else saved(converted, kind)).pixels
    assert np.abs(pixels - np.array(converted.convert("RGB"), float)).mean() < 3


@pytest.mark.parametrize("kind", ["PNG", "TIFF"])
def test_sixteen_bits_are_scaled_not_clipped(picture, kind):
    grey = np.array(picture.convert("L"))
    assert (decode(saved(Image.fromarray(grey.astype(np.uint16) * 257), kind)).pixels[..., 1] == grey).all()


def test_what_is_transparent_shows_white():
    assert (decode(saved(Image.new("RGBA", (8, 8), (9, 9, 9, 0)), "PNG")).pixels == 255).all()


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "HEIF"])
@pytest.mark.parametrize(
    ("orientation", "undo"), [(3, "ROTATE_180"), (6, "ROTATE_90"), (8, "ROTATE_270"), (5, "TRANSPOSE")]
)
def test_exif_rotation_is_applied_once(picture, kind, orientation, undo):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    photo = decode(saved(picture.transpose(Image.Transpose[undo]), kind, exif=exif.tobytes()))
    assert (photo.width, photo.height) == picture.size
    assert np.abs(photo.pixels - np.array(picture, float)).mean() < 5


def test_a_big_rotated_jpeg_is_reduced_but_keeps_its_size_and_focal_length(picture):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.FocalLengthIn35mmFilm] = 24
    photo = decode(saved(picture.resize((3600, 2400)), "JPEG", exif=exif))
    assert (photo.width, photo.height, photo.pixels.shape) == (2400, 3600, (679, 453, 3))
    assert photo.exif_focal_px == pytest.approx(2400)


def test_a_header_past_the_limit_is_refused_before_decoding(picture):
    data = saved(picture, "JPEG")
    at = data.index(b"\xff\xc0") + 5
    with pytest.raises(UnreadablePhotoError, match="megapixels"):
        decode(data[:at] + struct.pack(">HH", 20000, 20000) + data[at + 4 :])


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "HEIF"])
@given(share=st.floats(0, 0.9))
def test_a_truncated_file_is_refused(picture, kind, share):
    data = saved(picture.resize((48, 36)), kind)
    with pytest.raises(UnreadablePhotoError):
        decode(data[: int(len(data) * share)])


def test_arrays_of_any_depth_agree(picture):
    pixels = np.array(picture)
    for array in (pixels, pixels / 255, pixels.astype(np.uint16) * 257):
        assert (open_photo(array).pixels == pixels).all()
    with pytest.raises(UnreadablePhotoError, match="0 to 1"):
        open_photo(pixels.astype(float))
    with pytest.raises(UnreadablePhotoError, match="shape"):
        open_photo(pixels.transpose(2, 0, 1))


@pytest.mark.parametrize("color", ["white", "black", "navy"])
def test_an_added_border_is_found(picture, color):
    framed = decode(saved(ImageOps.expand(picture, (20, 10, 20, 40), color), "PNG")).pixels
    assert content_box(framed) == (20, 10, 260, 190)


def test_a_blown_out_ceiling_is_no_border(picture):
    pixels = np.array(picture) + np.linspace(400, -600, 180).clip(0)[:, None, None]
    assert content_box(pixels.clip(0, 255).astype(np.uint8)) == (0, 0, 240, 180)


def test_a_jpeg_of_200_megapixels_is_read_and_pillows_own_limit_stays():
    limit = Image.MAX_IMAGE_PIXELS
    photo = decode(saved(Image.new("L", (16320, 12240), 90), "JPEG"))
    assert (photo.width, photo.pixels.mean(), Image.MAX_IMAGE_PIXELS) == (16320, 90, limit)


@pytest.mark.parametrize("millimetres", [1, 8000])
def test_an_impossible_exif_lens_is_not_believed(picture, millimetres):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.FocalLengthIn35mmFilm] = millimetres
    assert decode(saved(picture, "JPEG", exif=exif)).exif_focal_px is None


def test_a_photo_is_the_same_however_it_is_given(picture, tmp_path):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    (path := tmp_path / "a.jpg").write_bytes(data := saved(picture, "JPEG", exif=exif))
    (just_written := io.BytesIO()).write(data)
    with path.open("rb") as file, Image.open(path) as image:
        for source in (data, bytearray(data), file, just_written, image):
            assert (open_photo(source).pixels == open_photo(path).pixels).all()
        assert image.size == picture.size
    with path.open() as text, pytest.raises(UsageError, match="'rb'"):
        open_photo(text)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "HEIF", "AVIF"])
def test_a_colour_profile_is_applied(picture, kind):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    red_for_blue = srgb.replace(b"rXYZ", b"?XYZ").replace(b"bXYZ", b"rXYZ").replace(b"?XYZ", b"bXYZ")
    colours = np.array(picture) // (1, 1, 2)
    for profile, shown in ((red_for_blue, colours[..., ::-1]), (srgb, colours), (b"broken", colours)):
        data = saved(Image.fromarray(colours.astype(np.uint8)), kind, icc_profile=profile)
        assert np.abs(decode(data).pixels - shown).mean() < 4
