import sys

import numpy as np
import pytest
from PIL import Image

from hilum.errors import HilumError
from hilum.imaging.read import read_picture

CLIP = [np.full((32, 48), 5 * step, np.uint8) for step in range(40)]
CENTRES = [25, 75, 125, 175]


def brightness(source, frames=4):
    return read_picture(source, 8, frames).frames.mean(axis=(1, 2))


@pytest.mark.parametrize(
    ("container", "codec"),
    [
        ("mp4", "libx264"),
        ("mp4", "mpeg4"),
        ("avi", "mpeg4"),
        ("matroska", "mpeg4"),
        ("mpeg", "mpeg2video"),
    ],
)
@pytest.mark.parametrize("key_interval", ["7", "100"])
def test_video_frames_are_the_centres_of_equal_bins(video, container, codec, key_interval):
    clip = video(CLIP, container, codec, g=key_interval, bf="2", qmin="1", qmax="1")
    np.testing.assert_allclose(brightness(clip), CENTRES, atol=2)
    np.testing.assert_allclose(brightness(clip, 99), np.arange(40) * 5, atol=3)


@pytest.mark.parametrize("format", ["GIF", "TIFF", "PNG"])
def test_animations_are_sampled_alike(saved, format):
    clip = saved(CLIP[0], format, save_all=True, append_images=list(map(Image.fromarray, CLIP[1:])))
    assert brightness(clip).tolist() == CENTRES


def test_multi_frame_dicom_is_sampled_alike(dicom):
    assert brightness(dicom(np.stack(CLIP), Modality="US")).tolist() == CENTRES


def test_a_tiff_thumbnail_is_no_frame(film, saved):
    tiff = saved(film, "TIFF", save_all=True, append_images=[Image.fromarray(film[::4, ::4])])
    np.testing.assert_array_equal(read_picture(tiff, None).frames, [film])


def test_a_clip_filmed_sideways_is_turned(video):
    frame = np.zeros((32, 48), np.uint8)
    frame[:, 24:] = 200
    picture = read_picture(video([frame] * 3, rotation=90), None)
    assert (picture.width, picture.height) == (32, 48)
    np.testing.assert_allclose(picture.frames[0], np.rot90(frame), atol=30)


def test_a_playlist_is_not_followed(video, tmp_path):
    (tmp_path / "other.mp4").write_bytes(video(CLIP))
    (tmp_path / "clip.mp4").write_text("ffconcat version 1.0\nfile other.mp4\n")
    with pytest.raises(HilumError, match="not an image"):
        read_picture(tmp_path / "clip.mp4")


def test_the_missing_extra_is_named(video, monkeypatch):
    clip = video(CLIP)
    monkeypatch.setitem(sys.modules, "av", None)
    with pytest.raises(HilumError, match=r"hilum\[video\]"):
        read_picture(clip)


def test_real_clips_give_moving_frames(data):
    clips = [read_picture(path).frames for path in (data / "pocus/clips").iterdir()]
    assert clips
    for frames in clips:
        assert len({frame.tobytes() for frame in frames}) > 8


@pytest.mark.parametrize("container", ["mp4", "avi", "matroska"])
def test_metadata_in_another_encoding_is_ignored(video, container):
    clip = video([np.full((32, 32), 90, np.uint8)] * 3, container)
    assert b"Lavf" in clip
    assert len(read_picture(clip.replace(b"Lavf", b"L\xe4vf")).frames) == 3
