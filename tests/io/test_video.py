import struct
from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image

from faceage_core.io.media import is_video
from faceage_core.io.video import BrokenVideo, read_frames, video_writer
from reference.colours import TO_BT2020, hlg, light_of, pq, srgb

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
        video.codec_context.pix_fmt = "yuvj420p" if path.suffix == ".avi" else "yuv420p"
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


@pytest.mark.parametrize("format_name", ["mpeg", "mpeg2video"])
def test_half_a_frame_at_the_end_of_a_stream_is_damage(tmp_path, format_name):
    with av.open(str(path := tmp_path / "v.mpg"), "w", format_name) as file:
        video = file.add_stream("mpeg2video", 25, width=64, height=48)
        for index in [*range(12), None]:
            frame = None if index is None else av.VideoFrame.from_ndarray(numbered(index))
            file.mux(packets := video.encode(frame))
    whole, data = list(read_frames(path)), path.read_bytes()
    path.write_bytes(data[: data.rindex(bytes(packets[-1])[-300:][:20])])
    frames = []
    with pytest.raises(BrokenVideo, match="damaged at frame 11"):
        frames.extend(read_frames(path))
    assert np.array_equal([each.pixels for each in frames], [each.pixels for each in whole[:11]])


def test_a_title_in_another_encoding_does_not_matter(tmp_path):
    save(path := tmp_path / "v.avi", 2)
    path.write_bytes(path.read_bytes().replace(b"Lavf", b"Caf\xe9"))
    assert len(list(read_frames(path))) == 2


@pytest.mark.parametrize("suffix", ["gif", "png", "webp", "avif"])
def test_an_animation_is_a_video_with_its_own_delays(tmp_path, suffix):
    first, *rest = (Image.fromarray(numbered(5 * index)).crop((0, 0, 24, 24)) for index in range(3))
    first.save(path := tmp_path / f"a.{suffix}")
    assert not is_video(path)
    first.save(path, save_all=True, append_images=rest, duration=[100, 700, 900])
    assert is_video(path)
    frames = list(read_frames(path))
    assert [frame.time for frame in frames] == pytest.approx([0, 0.1, 0.8])
    assert [number_of(frame) for frame in frames] == [0, 5, 10]


@pytest.mark.parametrize("suffix", ["png", "gif"])
def test_a_cut_animation_gives_its_frames_and_then_says_where_it_broke(tmp_path, suffix):
    first, *rest = (Image.fromarray(numbered(index)) for index in range(3))
    first.save(path := tmp_path / f"a.{suffix}", save_all=True, append_images=rest)  # no delays
    assert len(list(read_frames(path))) == 3
    path.write_bytes(path.read_bytes()[: -path.stat().st_size // 6])
    frames = []
    with pytest.raises(BrokenVideo, match="breaks off at frame 2"):
        frames.extend(read_frames(path))
    assert [frame.time for frame in frames] == [0, 0.1]


def test_what_is_no_video_is_named(tmp_path):
    (tmp_path / "v.mp4").write_text("words")
    for name, cause in [("v.mp4", "not a video"), ("absent.mp4", "No such file")]:
        with pytest.raises(BrokenVideo, match=cause):
            next(read_frames(tmp_path / name))


def encode(path, pictures, codec="libx264", kind=None, options=None, rate=25, stamps=None, **tags):
    """Save RGB arrays or frames. `stamps` replaces the packets' times, in frames."""
    frames = [
        av.VideoFrame.from_ndarray(each) if isinstance(each, np.ndarray) else each
        for each in pictures
    ]
    with av.open(str(path), "w", kind) as file:
        size = {"width": frames[0].width, "height": frames[0].height}
        stream = file.add_stream(codec, rate, options, **size)
        for name, value in tags.items():
            setattr(stream.codec_context, name, value)
        packets = [packet for frame in [*frames, None] for packet in stream.encode(frame)]
        for packet, stamp in zip(packets, stamps or [], strict=False):
            packet.pts = packet.dts = stamp
        file.mux(packets)


def times_of(path):
    return [frame.time for frame in read_frames(path)]


@pytest.mark.parametrize(
    ("name", "codec", "kind"),
    [
        ("v.h264", "libx264", None),
        ("v.m2v", "mpeg2video", None),
        ("v.mxf", "mpeg2video", None),
        ("v.mpg", "mpeg2video", None),
        ("v.ts", "libx264", None),
        ("v.avi", "libx264", None),
        ("v.avi", "mpeg4", None),
        ("v.wmv", "wmv2", None),
        ("v.y4m", "rawvideo", None),
        ("v.mp4", "libx264", "matroska"),
    ],
)
@pytest.mark.parametrize("rate", [25, 50])
def test_each_container_gives_frames_in_order_and_on_time(tmp_path, name, codec, kind, rate):
    has_b_frames = codec not in ("wmv2", "rawvideo")
    reordering = {"bf": "2", "b_strategy": "0", "qmax": "10"} if has_b_frames else {}
    encode(path := tmp_path / name, map(numbered, range(0, 60, 3)), codec, kind, reordering, rate)
    assert is_video(path)
    frames = list(read_frames(path))
    assert [frame.time for frame in frames] == pytest.approx(np.arange(20) / rate, abs=1e-3)
    assert min(np.diff([number_of(frame) for frame in frames])) > 0


def test_bare_motion_jpeg_is_read(tmp_path):
    encode(tmp_path / "v.mjpeg", map(numbered, range(5)), "mjpeg", pix_fmt="yuvj420p")
    assert [number_of(frame) for frame in read_frames(tmp_path / "v.mjpeg")] == list(range(5))


def test_frames_that_an_avi_dropped_leave_their_gap(tmp_path):
    slots = [0, 1, 2, 6, 7, 8, 9, 10]
    encode(tmp_path / "v.avi", map(numbered, range(8)), options={"bf": "2"}, stamps=slots)
    assert times_of(tmp_path / "v.avi") == pytest.approx(np.array(slots) / 25)


def shift_stamps(path, frames, seconds):
    """Change the times in a transport stream's headers, as a muxer would refuse to."""
    data = bytearray(path.read_bytes())
    headers = [at for at in range(len(data)) if data.startswith(b"\0\0\1\xe0", at)]
    for index in frames:
        ticks = round((index / 25 + 100 + seconds) * 90_000)
        parts = (0x21 | ticks >> 30 << 1, ticks >> 14 & 0xFFFF | 1, ticks << 1 & 0xFFFF | 1)
        struct.pack_into(">BHH", data, headers[index] + 9, *parts)
    path.write_bytes(data)


@pytest.mark.parametrize("seconds", [186, -50])
@pytest.mark.parametrize("wrong", [[0], [1], [5], [5, 6, 7], [28], [29]], ids=str)
def test_wrong_timestamps_move_no_frame(tmp_path, wrong, seconds):
    stamps = range(2500, 2530)
    encode(path := tmp_path / "v.ts", map(numbered, range(30)), options={"bf": "0"}, stamps=stamps)
    shift_stamps(path, wrong, seconds)
    assert times_of(path) == pytest.approx(np.arange(30) / 25, abs=2e-3)


@pytest.mark.parametrize("seconds", [0.1, 0.04, -0.04, -0.1])
def test_a_slightly_wrong_timestamp_shifts_no_later_frame(tmp_path, seconds):
    stamps = range(2500, 2520)
    encode(path := tmp_path / "v.ts", map(numbered, range(20)), options={"bf": "0"}, stamps=stamps)
    shift_stamps(path, [5], seconds)
    times = times_of(path)
    assert min(np.diff(times)) > 0
    assert times[7:] == pytest.approx(np.arange(7, 20) / 25)


def test_time_runs_on_through_joined_recordings_and_keeps_their_pauses(tmp_path):
    stamps = [*range(10), *range(500, 510)]
    encode(path := tmp_path / "v.ts", map(numbered, range(20)), options={"bf": "0"}, stamps=stamps)
    path.write_bytes(2 * path.read_bytes())
    assert times_of(path) == pytest.approx(np.r_[stamps, np.add(stamps, 510)] / 25, abs=2e-3)


@pytest.mark.parametrize(("top_first", "color_range"), [(True, 1), (False, 2)])
def test_interlaced_frames_show_their_first_field_without_combing(tmp_path, top_first, color_range):
    def bar(field):
        pixels = np.full((64, 128, 3), 30, np.uint8)
        pixels[:, 8 * field : 8 * field + 24] = 220
        return pixels

    woven = [bar(2 * index) for index in range(6)]
    for index, pixels in enumerate(woven):
        pixels[int(top_first) :: 2] = bar(2 * index + 1)[::2]
    graph, fields = av.filter.Graph(), "tff" if top_first else "bff"
    source = graph.add_buffer(width=128, height=64, format="yuv420p", time_base=Fraction(1, 25))
    graph.link_nodes(source, graph.add("setfield", fields), graph.add("buffersink")).configure()
    marked = []
    for index, pixels in enumerate(woven):
        frame = av.VideoFrame.from_ndarray(pixels).reformat(
            format="yuv420p", dst_color_range=color_range
        )
        frame.pts, frame.time_base = index, Fraction(1, 25)
        graph.vpush(frame)
        marked.append(graph.vpull())
    encode(
        tmp_path / "v.mts",
        marked,
        options={"flags": "+ildct+ilme", "crf": "5"},
        color_range=color_range,
    )

    frames = list(read_frames(tmp_path / "v.mts"))
    assert [frame.time for frame in frames] == pytest.approx(np.arange(6) / 25)
    for index, frame in enumerate(frames):
        assert np.abs(woven[index] - bar(2 * index).astype(int)).mean() > 10
        assert np.abs(frame.pixels - bar(2 * index).astype(int)).mean() < 2


def panned(photo, field):
    """The view of a camera that turns by 3 pixels from one field to the next."""
    return np.array(photo.crop((100 + 3 * field, 100, 260 + 3 * field, 220)))


@pytest.mark.parametrize("top_first", [True, False])
def test_combing_is_removed_from_frames_that_are_not_marked(tmp_path, photo, top_first):
    woven = [panned(photo, 2 * index) for index in range(14)]
    for index, pixels in enumerate(woven):
        pixels[int(top_first) :: 2] = panned(photo, 2 * index + 1)[int(top_first) :: 2]
    encode(tmp_path / "v.mp4", woven, options={"crf": "12"})

    frames = list(read_frames(tmp_path / "v.mp4"))
    assert [frame.time for frame in frames] == pytest.approx(np.arange(14) / 25)
    for index, frame in enumerate(frames):
        first_field = panned(photo, 2 * index).mean(axis=2)
        left, combed = (each.mean(axis=2) - first_field for each in (frame.pixels, woven[index]))
        assert left.std() < combed.std() / 2


@pytest.mark.parametrize("scene", ["pan", "still stripes", "moving stripes", "noise"])
def test_whole_frames_are_left_as_they_are(tmp_path, photo, scene):
    pictures = [panned(photo, index) for index in range(14)]
    for index, pixels in enumerate(pictures):
        if scene == "still stripes":
            pixels[20:100:2, 30:130] = 255
        elif scene == "moving stripes":
            pixels[20 + index : 100 + index : 2, 3 * index : 100 + 3 * index] = 255
        elif scene == "noise":
            pixels[:] = np.random.default_rng(index).normal(pixels, 20).clip(0, 255)
    encode(tmp_path / "v.mp4", pictures, options={"crf": "12"})
    with av.open(tmp_path / "v.mp4") as file:
        for frame, stored in zip(read_frames(tmp_path / "v.mp4"), file.decode(), strict=True):
            assert np.array_equal(frame.pixels, stored.to_ndarray(format="rgb24"))


@pytest.mark.parametrize(
    ("curve", "transfer", "primaries"), [(pq, 16, 9), (hlg, 18, 2), (srgb, 2, 9)]
)  # 2 is "not stated"
def test_hdr_and_wide_gamuts_give_ordinary_colours(tmp_path, curve, transfer, primaries):
    skin = np.array([200, 150, 120])
    signal = curve(TO_BT2020 @ light_of(skin))
    assert np.abs(255 * signal - skin).max() > 12
    pixels = np.full((32, 32, 3), 65535 * signal).astype(np.uint16)
    frame = av.VideoFrame.from_ndarray(pixels, "rgb48le").reformat(
        format="yuv420p10le", dst_colorspace="BT2020", dst_color_range="MPEG"
    )
    tags = {"color_trc": transfer, "color_primaries": primaries, "colorspace": 9}
    encode(tmp_path / "v.mp4", [frame], options={"crf": "1"}, pix_fmt="yuv420p10le", **tags)
    assert next(read_frames(tmp_path / "v.mp4")).pixels[16, 16].tolist() == pytest.approx(
        skin, abs=6
    )


@pytest.mark.parametrize(
    "playlist",
    [
        "ffconcat version 1.0\nfile other.ts\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nother.ts\n#EXT-X-ENDLIST\n",
    ],
)
@pytest.mark.parametrize("name", ["v.mp4", "v.m3u8"])
def test_a_playlist_opens_no_other_file(tmp_path, playlist, name):
    encode(tmp_path / "other.ts", map(numbered, range(5)))
    (tmp_path / name).write_text(playlist)
    with pytest.raises(BrokenVideo, match="not a video"):
        next(read_frames(tmp_path / name))


def test_a_written_video_states_its_colours_and_keeps_them(tmp_path):
    with video_writer(path := tmp_path / "v.mp4") as write:
        write(0, np.full((32, 32, 3), (200, 40, 90), np.uint8))
    with av.open(str(path)) as file:
        frame = next(file.decode())
    assert (frame.colorspace, frame.color_primaries, frame.color_trc) == (1, 1, 1)  # BT.709
    assert next(read_frames(path)).pixels[9, 9].tolist() == pytest.approx([200, 40, 90], abs=3)


@pytest.mark.parametrize("error", [OSError, KeyboardInterrupt, BrokenVideo])
def test_only_a_broken_input_leaves_a_shorter_video(tmp_path, error):
    def write_three_and_fail():
        with video_writer(path) as write:
            for index in range(3):
                write(index / 25, numbered(index))
            raise error

    (path := tmp_path / "v.mp4").write_text("earlier")
    with pytest.raises(error):
        write_three_and_fail()
    assert list(tmp_path.iterdir()) == [path]
    if error is BrokenVideo:
        assert len(times_of(path)) == 3
    else:
        assert path.read_text() == "earlier"


def test_no_frames_make_no_file(tmp_path):
    with video_writer(tmp_path / "v.mp4"):
        pass
    assert not list(tmp_path.iterdir())
