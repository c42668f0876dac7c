"""Video clips, through PyAV."""

from bisect import bisect_right
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, BinaryIO

import numpy as np

from hilum.errors import HilumError
from hilum.imaging.levels import luma
from hilum.imaging.limits import MAX_PIXELS, check_frames, check_size
from hilum.imaging.picture import Picture
from hilum.imaging.sampling import Sampling, evenly
from hilum.imaging.stacks import Stack

# Naming the demuxer keeps FFmpeg from reading a file as a playlist of other files or addresses.
DEMUXERS = {"MP4": "mov", "AVI": "avi", "Matroska": "matroska", "MPEG": "mpeg", "WMV": "asf"}
_OPTIONS = {"protocol_whitelist": "none", "max_pixels": str(MAX_PIXELS)}
_WITH_EXACT_TIMES = ("MP4", "Matroska")


@dataclass(frozen=True)
class _Timeline:
    times: list[int]
    key_times: list[int]


def read_video(file: BinaryIO, format: str, size: int | None, sampling: Sampling) -> Picture:
    if _declared_length(file, format) > file.seek(0, 2):
        raise EOFError("the clip ends early")
    with _opened(file, format) as stream:
        timeline = _scan(stream, format)
    count = len(timeline.times)
    if format in _WITH_EXACT_TIMES:
        read = partial(_by_seeking, file, format, timeline)
        return Stack(count, format).as_clip(read, size, sampling)
    try:
        return Stack(count, format).as_clip(partial(_in_order, file, format, count), size, sampling)
    except EOFError:  # Some packets held no picture, so count the pictures themselves.
        with _opened(file, format) as stream:
            count = sum(1 for _ in stream.container.decode(stream))
        return Stack(count, format).as_clip(partial(_in_order, file, format, count), size, sampling)


@contextmanager
def _opened(file: BinaryIO, format: str) -> Iterator[Any]:
    try:
        import av
    except ImportError:
        raise HilumError(
            "it is a video, which needs the video extra. Run: pip install 'hilum[video]'"
        ) from None
    file.seek(0)
    with av.open(file, "r", DEMUXERS[format], options=_OPTIONS) as container:
        if not container.streams.video:
            raise HilumError("it holds no video. Export the clip again.")
        stream = container.streams.video[0]
        stream.codec_context.options = {"max_pixels": str(MAX_PIXELS)}
        stream.codec_context.thread_count = 1  # The caller spreads files over the cores.
        yield stream


def _declared_length(file: BinaryIO, format: str) -> int:
    """The bytes that the container promises. FFmpeg plays a cut file without complaint."""
    file.seek(0)
    head = file.read(128)
    if format == "AVI":
        return int.from_bytes(head[4:8], "little") + 8
    _, found, segment = head.partition(b"\x18\x53\x80\x67\x01")
    is_known = format == "Matroska" and found and segment[:7] != b"\xff" * 7
    return int.from_bytes(segment[:7], "big") if is_known else 0


def _scan(stream: Any, format: str) -> _Timeline:
    """When each frame is shown, found without decoding."""
    check_size(stream.codec_context.width, stream.codec_context.height, max(stream.frames, 1))
    times, key_times = [], []
    packets = 0
    for packet in stream.container.demux(stream):
        if packet.is_corrupt:
            raise EOFError("a frame is incomplete")
        if packet.size == 0:
            continue
        packets += 1
        check_frames(packets)
        if packet.is_keyframe:
            key_times.append(packet.pts or 0)
        if not packet.is_discard:  # Trimming an MP4 hides frames rather than removing them.
            times.append(packet.pts or 0)
    if not times:
        raise EOFError("no frames")
    if format == "MP4" and packets < stream.frames and _ends_early(stream, times):
        raise EOFError("the clip ends early")
    return _Timeline(sorted(times), sorted(key_times))


def _ends_early(stream: Any, times: list[int]) -> bool:
    span = max(times) - min(times)
    return span + 2 * span / len(times) < (stream.duration or 0)


def _by_seeking(
    file: BinaryIO, format: str, timeline: _Timeline, frames: int
) -> Iterator[np.ndarray]:
    with _opened(file, format) as stream:
        decoded = stream.container.decode(stream)
        reached = timeline.times[0]
        for index in evenly(len(timeline.times), frames):
            time = timeline.times[index]
            keys_passed = bisect_right(timeline.key_times, time)
            if keys_passed and timeline.key_times[keys_passed - 1] > reached:
                stream.container.seek(timeline.key_times[keys_passed - 1], stream=stream)
                decoded = stream.container.decode(stream)
            frame = next((frame for frame in decoded if frame.pts >= time), None)
            if frame is None:
                raise EOFError("a frame is missing")
            reached = time
            yield _grey(frame)


def _in_order(file: BinaryIO, format: str, count: int, frames: int) -> Iterator[np.ndarray]:
    wanted = evenly(count, frames)
    with _opened(file, format) as stream:
        for index, frame in enumerate(stream.container.decode(stream)):
            if index in wanted:
                yield _grey(frame)
            if index == wanted[-1]:
                return
    raise EOFError("a frame is missing")


def _grey(frame: Any) -> np.ndarray:
    if frame.is_corrupt:
        raise EOFError("a frame is damaged")
    return np.rot90(luma(frame.to_ndarray(format="rgb24")), round(frame.rotation / 90))
