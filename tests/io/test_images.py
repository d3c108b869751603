import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from faceage_core.io.images import read_grey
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
