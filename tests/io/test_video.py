import struct
from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image

from faceage_core.io.video import BrokenVideo, read_frames, video_writer

CODECS = {"mp4": "libx264", "mkv": "libx264", "avi": "mjpeg", "flv": "flv", "webm": "libvpx"}


def numbered(index):
    """Its left half's brightness tells its number."""
    pixels = np.random.default_rng(index).integers(0, 256, (48, 64, 3), np.uint8)
    pixels[:, :32] = 20 + 3 * index
    return pixels


def number_of(frame):
    return round((frame.pixels[:, :24].mean() - 20) / 3)


def save(path, frames=60, sound=0):
    with av.open(
        str(path), "w", options={"movflags": "faststart"} if path.suffix == ".mp4" else {}
    ) as file:
        video = file.add_stream(CODECS[path.suffix[1:]], 25, width=64, height=48)
        video.pix_fmt = "yuvj420p" if path.suffix == ".avi" else "yuv420p"
        audio = sound and file.add_stream("aac", 8000, layout="mono")
        for index in range(frames):
            file.mux(video.encode(av.VideoFrame.from_ndarray(numbered(index))))
        file.mux(video.encode(None))
        if audio:
            silence = av.AudioFrame.from_ndarray(np.zeros((1, 8000 * sound), "f"), "fltp", "mono")
            silence.rate, silence.pts, silence.time_base = 8000, 0, Fraction(1, 8000)
            file.mux([*audio.encode(silence), *audio.encode(None)])


def test_a_variable_rate_keeps_its_times_and_numbers(tmp_path):
    times = np.cumsum([0, *np.random.default_rng(0).choice([0.01, 0.04, 0.5], 30)])
    with video_writer(tmp_path / "é.mp4") as write:
        for index, time in enumerate(times):
            write(time, numbered(index))
    frames = list(read_frames(tmp_path / "é.mp4"))
    assert [frame.time for frame in frames] == pytest.approx(times, abs=1e-4)
    assert [number_of(frame) for frame in frames] == [frame.number for frame in frames]


@pytest.mark.parametrize(
    ("matrix", "shown"),
    [
        ((0, 1, -1, 0), lambda stored: np.rot90(stored, -1)),  # a phone held upright
        ((0, -1, 1, 0), np.rot90),
        ((-1, 0, 0, -1), lambda stored: np.rot90(stored, 2)),
        ((-1, 0, 0, 1), np.fliplr),
    ],
)
def test_rotation_metadata_is_honoured(tmp_path, matrix, shown):
    save(path := tmp_path / "v.mp4", 2)
    stored, data = next(read_frames(path)).pixels, bytearray(path.read_bytes())
    a, b, c, d = (65536 * each for each in matrix)
    struct.pack_into(">5i", data, data.index(b"tkhd") + 44, a, b, 0, c, d)
    path.write_bytes(data)
    assert np.array_equal(next(read_frames(path)).pixels, shown(stored))


@pytest.mark.parametrize("suffix", CODECS)
def test_a_cut_file_gives_its_frames_and_then_says_where_it_broke(tmp_path, suffix):
    save(path := tmp_path / f"v.{suffix}")
    whole = list(read_frames(path))
    assert [frame.time for frame in whole] == pytest.approx(np.arange(60) / 25, abs=1e-3)
    path.write_bytes(path.read_bytes()[: int(0.7 * path.stat().st_size)])
    frames = []
    with pytest.raises(BrokenVideo, match=r"breaks off at frame \d+ \(.* of 2.40 s"):
        frames.extend(read_frames(path))
    assert 15 < len(frames) < 55
    assert np.array_equal(frames[10].pixels, whole[10].pixels)


@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
def test_sound_that_outlasts_the_picture_is_no_break(tmp_path, suffix):
    save(tmp_path / f"v.{suffix}", 10, sound=3)
    assert len(list(read_frames(tmp_path / f"v.{suffix}"))) == 10


def test_a_lost_frame_shifts_no_later_number(tmp_path):
    save(path := tmp_path / "v.avi")
    with av.open(str(path)) as file:
        lost = bytes(list(file.demux())[20])
    path.write_bytes(path.read_bytes().replace(lost, bytes(len(lost))))
    frames = []
    with pytest.raises(BrokenVideo, match="damaged at frame 20"):
        frames.extend(read_frames(path))
    assert len(frames) == 59
    assert [number_of(frame) for frame in frames] == [frame.number for frame in frames]


def test_a_title_in_another_encoding_does_not_matter(tmp_path):
    save(path := tmp_path / "v.avi", 2)
    path.write_bytes(path.read_bytes().replace(b"Lavf", b"Caf\xe9"))
    assert len(list(read_frames(path))) == 2


def test_an_animated_gif_has_its_own_delays(tmp_path):
    first, *rest = (Image.fromarray(numbered(index)) for index in range(3))
    first.save(tmp_path / "a.gif", save_all=True, append_images=rest, duration=[100, 700, 900])
    assert [frame.time for frame in read_frames(tmp_path / "a.gif")] == pytest.approx([0, 0.1, 0.8])


def test_what_is_no_video_is_named(tmp_path):
    (tmp_path / "v.mp4").write_text("words")
    for name, cause in [("v.mp4", "not a video"), ("absent.mp4", "No such file")]:
        with pytest.raises(BrokenVideo, match=cause):
            next(read_frames(tmp_path / name))
