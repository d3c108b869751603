import os
from pathlib import Path

import pytest
from PIL import Image

from faceage_core.io.images import read_rgb
from faceage_core.io.media import find_media, is_video
from faceage_core.io.video import BrokenVideo, read_frames

posix = pytest.mark.skipif(os.name != "posix", reason="needs links and pipes")


def make(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def found_in(folder, **options):
    return [path.relative_to(folder).as_posix() for path in find_media([folder], **options)]


def test_folders_are_searched_in_order(tmp_path):
    with pytest.raises(ValueError, match="no images"):
        found_in(tmp_path)
    make(tmp_path, "b.JPG", "a.png", "a/c.jpeg", "d.mxf", "e.h264", "notes.txt", "._a.png", "TODO")
    assert found_in(tmp_path) == ["a/c.jpeg", "a.png", "b.JPG", "d.mxf", "e.h264"]
    assert found_in(tmp_path, videos=False) == ["a/c.jpeg", "a.png", "b.JPG"]


@pytest.mark.parametrize(
    "suffix", ["jp2", "j2k", "mpo", "jpe", "pnm", "avif", "qoi", "tga", "pcx", "sgi", "dib"]
)
def test_rarer_formats_are_found_and_read(tmp_path, suffix):
    Image.new("RGB", (16, 8), "red").save(tmp_path / f"a.{suffix}")
    (path,) = find_media([tmp_path])
    assert not is_video(path)
    for source in (path, path.read_bytes()):
        assert read_rgb(source)[4, 4].tolist() == pytest.approx([255, 0, 0], abs=3)


def test_transport_streams_are_found_and_typescript_is_not(tmp_path):
    for suffix in ("ts", "mts"):
        (tmp_path / f"code.{suffix}").write_text("Greeter.greet('Zoë');\n" * 99, "utf-8")
        (tmp_path / f"clip.{suffix}").write_bytes(b"\x47\x40\x00\x10".ljust(188, b"\xff") * 9)
    assert found_in(tmp_path) == ["clip.mts", "clip.ts"]


@posix
def test_links_are_followed_and_no_folder_is_searched_twice(tmp_path):
    make(tmp_path, "in/z/a.jpg", "outside/b.jpg", "beside/c.jpg")
    links = {"alias": "z", "linked": "../outside", "z/back": "..", "up": "..", "self": "self"}
    for name, target in links.items():
        (tmp_path / "in" / name).symlink_to(target)
    (tmp_path / "outside/back").symlink_to("../in")
    assert found_in(tmp_path / "in") == ["linked/b.jpg", "self", "z/a.jpg"]


@posix
def test_a_broken_link_gets_an_error(tmp_path):
    (tmp_path / "disk").symlink_to("unmounted")
    (path,) = find_media([tmp_path])
    with pytest.raises(ValueError, match="No such file"):
        read_rgb(path)


def test_an_unreadable_subfolder_gets_an_error(tmp_path, monkeypatch):
    make(tmp_path, "a.jpg", "locked/b.jpg", "z.jpg")
    scandir = os.scandir

    def refusing(path):  # root may read any folder
        if Path(path).name == "locked":
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    assert found_in(tmp_path) == ["a.jpg", "locked", "z.jpg"]
    with pytest.raises(ValueError, match="folder cannot be searched: Permission denied"):
        read_rgb(tmp_path / "locked")


@posix
@pytest.mark.parametrize("name", ["b.jpg", "b.gif", "b.mp4", "b.ts"])
def test_a_named_pipe_is_refused_without_waiting(tmp_path, name):
    os.mkfifo(tmp_path / name)
    (path,) = find_media([tmp_path])
    assert is_video(path) == (name in ("b.mp4", "b.ts"))
    with pytest.raises(ValueError, match="pipe"):
        read_rgb(path)
    with pytest.raises(BrokenVideo, match="pipe"):
        next(read_frames(path))


@posix
def test_a_photo_may_come_through_the_shells_pipe():
    reading, writing = os.pipe()
    with open(writing, "wb") as pipe:
        Image.new("RGB", (3, 2)).save(pipe, "PNG")
    with open(reading, "rb"):
        assert read_rgb(f"/dev/fd/{reading}").shape == (2, 3, 3)
