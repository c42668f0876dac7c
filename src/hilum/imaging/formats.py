"""File endings, which mark a column of images, and first bytes, which decide a file's format."""

DICOM_SUFFIXES = (".dcm", ".dicom", ".ima")
IMAGE_SUFFIXES = (
    *(".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".webp", ".tif", ".tiff", ".bmp", ".gif"),
    *(".jp2", ".j2k", ".pgm", ".ppm", ".avif"),
    *DICOM_SUFFIXES,
    *(".nii", ".nii.gz"),
    *(".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".wmv"),
)
HEAD_LENGTH = 352

# Older systems leave out the preamble, and start at an element of group 2 or 8.
_BARE_DICOM_STARTS = (b"\x02\x00", b"\x08\x00", b"\x00\x08")
_MP4_BOXES = (b"ftyp", b"moov", b"mdat", b"wide", b"free")
_STILL_IMAGE_BRANDS = (b"avif", b"avis", b"heic", b"heix", b"mif1")
_VIDEO_STARTS = {
    b"\x1a\x45\xdf\xa3": "Matroska",
    b"\x00\x00\x01\xba": "MPEG",
    b"\x30\x26\xb2\x75": "WMV",
}


def is_dicom(head: bytes) -> bool:
    return head[128:132] == b"DICM" or head.startswith(_BARE_DICOM_STARTS)


def is_nifti(head: bytes) -> bool:
    return head[344:348] == b"n+1\x00" or head[4:8] == b"n+2\x00"


def is_tiff(head: bytes) -> bool:
    return head[:4] in (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")


def is_gzip(head: bytes) -> bool:
    return head.startswith(b"\x1f\x8b")


def video_format(head: bytes) -> str | None:
    if head[4:8] in _MP4_BOXES and head[8:12] not in _STILL_IMAGE_BRANDS:
        return "MP4"
    if head[:4] == b"RIFF" and head[8:12] == b"AVI ":
        return "AVI"
    return _VIDEO_STARTS.get(head[:4])
