"""Knowing a picture, scan or clip that is given in place of a table."""

import re

from hilum.imaging.formats import is_dicom, is_nifti, is_tiff, video_format

_PICTURE = re.compile(
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF.{4}WEBP|BM.{4}\0{4}|\0\0\0\x0cjP|\xff\x4f\xff\x51"
    rb"|.{4}ftyp(avi[fs]|hei[cx]|mif1)",
    re.DOTALL,
)


def picture_kind(head: bytes) -> str | None:
    """What a file with these first bytes is, in words; None if it may be a table."""
    if b"\0" not in head:  # A header row may happen to spell one of the signatures.
        return None
    if _PICTURE.match(head) or is_tiff(head):
        return "a picture"
    if is_dicom(head):
        return "a picture in DICOM format"
    if is_nifti(head):
        return "a scan in NIfTI format"
    return "a video" if video_format(head) else None
