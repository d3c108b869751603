import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from faceage_core import analyze
from faceage_core.io.images import read_grey, read_pages, read_rgb
from faceage_core.io.media import find_media


@pytest.mark.parametrize("mode", ["L", "LA", "P", "RGB", "RGBA", "CMYK", "I;16", "F"])
def test_every_mode_gives_the_same_pixels(portrait, tmp_path, mode):
    deep = {"I;16": portrait.astype(np.uint16) * 257, "F": portrait.astype(np.float32) / 255}
    image = Image.fromarray(deep[mode]) if mode in deep else Image.fromarray(portrait).convert(mode)
    image.save(tmp_path / "é.tiff")
    assert_array_equal(read_grey(tmp_path / "é.tiff"), portrait)


@pytest.mark.parametrize(("white", "dtype"), [(4095, np.uint16), (1.02, float), (255.4, float)])
def test_unusual_ranges_keep_their_grey_levels(white, dtype):
    ramp = np.arange(256).reshape(16, 16)
    assert_array_equal(read_grey((ramp / 255 * white).astype(dtype)), ramp)


def test_exif_rotation_is_undone(portrait, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(portrait)).save(tmp_path / "a.png", exif=exif)
    assert_array_equal(read_grey(tmp_path / "a.png"), portrait)


def test_paths_pillow_images_and_arrays_agree(photo_path):
    with Image.open(photo_path) as image:
        rgb = np.asarray(image)
        for source in [image, rgb, rgb / 255, rgb.astype(float), rgb.astype(np.uint16) * 257]:
            assert_allclose(read_grey(source), read_grey(photo_path))


def test_what_is_no_image_names_its_cause(photo_path, tmp_path):
    (tmp_path / "text.jpg").write_text("hello")
    (tmp_path / "cut.jpg").write_bytes(photo_path.read_bytes()[:5000])
    for source, cause in [
        (tmp_path / "text.jpg", "not an image"),
        (tmp_path / "cut.jpg", "truncated"),
        (tmp_path / "absent.jpg", "No such file"),
        (np.zeros((3, 9, 9)), "shape"),
        (np.full((9, 9), np.nan), "nan"),
    ]:
        with pytest.raises(ValueError, match=cause):
            read_grey(source)


def test_folders_are_searched_in_order(tmp_path):
    (tmp_path / "sub").mkdir()
    with pytest.raises(ValueError, match="no images"):
        list(find_media([tmp_path]))
    for name in ["b.JPG", "a.png", "sub/c.jpeg", "notes.txt", "._a.png"]:
        (tmp_path / name).touch()
    assert [path.name for path in find_media([tmp_path])] == ["a.png", "b.JPG", "c.jpeg"]


@pytest.mark.parametrize("name", ["Zoë.JPG", "a.png", "顔.WEBP", "a.tiff", "A.HEIC"])
@pytest.mark.parametrize("turns", [0, 1])
def test_every_format_gives_one_answer_in_the_upright_image(photo, tmp_path, name, turns):
    if name.endswith("HEIC"):
        pytest.importorskip("pillow_heif", reason="needs the heic extra").register_heif_opener()
    exif = Image.Exif()
    exif[0x0112] = 6 if turns else 1
    Image.fromarray(np.rot90(photo, turns)).save(
        tmp_path / name,
        exif=exif.tobytes(),
        quality=95,
        **{"compression": "jpeg"} if "tiff" in name else {},
    )
    (face,), (expected,) = analyze(tmp_path / name), analyze(photo)
    assert (face.x, face.y, face.age) == pytest.approx(
        (expected.x, expected.y, expected.age), abs=2
    )


def test_heic_without_its_extra_names_the_extra(tmp_path, monkeypatch):
    (tmp_path / "a.jpg").write_bytes(b"\0\0\0\x18ftypheic" + bytes(99))
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    monkeypatch.setattr(Image, "ID", [each for each in Image.ID if each != "HEIF"])
    with pytest.raises(ValueError, match=r"\[heic\]"):
        read_grey(tmp_path / "a.jpg")


def test_what_lies_under_clear_pixels_is_not_seen(portrait):
    rgba = np.dstack([portrait] * 3 + [np.full_like(portrait, 255)])
    rgba[:40, :, 3] = 0
    for source in (rgba, Image.fromarray(rgba).convert("LA")):
        assert_array_equal(read_grey(source), np.where(rgba[..., 3], portrait, 255))


def test_damaged_files_give_pixels_or_a_value_error(portrait, tmp_path):
    rng, outcomes = np.random.default_rng(0), set()
    for suffix in ("jpg", "png", "tiff", "webp", "gif", "bmp"):
        Image.fromarray(portrait[:30, :30]).save(path := tmp_path / f"a.{suffix}")
        whole = np.frombuffer(path.read_bytes(), np.uint8)
        for _ in range(60):
            damaged = whole.copy()
            damaged[rng.integers(150, size=2)] = rng.integers(256, size=2)
            path.write_bytes(damaged.tobytes())
            try:
                outcomes.add(read_grey(path).ndim)
            except ValueError:
                outcomes.add("refused")
    assert outcomes == {2, "refused"}


def test_bytes_and_open_files_are_read_like_paths(photo_path):
    expected = read_rgb(photo_path)
    assert_array_equal(read_rgb(photo_path.read_bytes()), expected)
    with photo_path.open("rb") as file:
        assert_array_equal(read_rgb(file), expected)
        assert not file.closed


def test_bgr_describes_arrays_only(photo, photo_path):
    rgb = np.asarray(photo)
    bgra = np.dstack([rgb[..., ::-1], np.full_like(rgb[..., 0], 255)])
    for source in (rgb[..., ::-1], bgra, photo, photo_path):
        assert_array_equal(read_rgb(source, bgr=True), rgb)


def test_a_tiff_gives_each_page(portrait, tmp_path):
    first, second = Image.new("RGB", (9, 7), "red"), Image.fromarray(portrait)
    first.save(tmp_path / "a.tif", save_all=True, append_images=[second])
    pages = list(read_pages(tmp_path / "a.tif"))
    assert len(pages) == 2
    assert_array_equal(pages[0], first)
    assert_array_equal(pages[1], second.convert("RGB"))
