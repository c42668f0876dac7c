"""Which columns name images, masks or note files."""

from pathlib import Path

from hilum.cohort import headers
from hilum.cohort.guess import FILE_NAMES, glance_at, most
from hilum.cohort.inputs import is_note_file
from hilum.cohort.paths import Finder
from hilum.cohort.schema import Column, Role
from hilum.errors import HilumError
from hilum.tables.file_names import is_mask
from hilum.tables.numbers import parse_number


def file_columns(
    samples: dict[str, list[str]], finder: Finder, *, images_named: bool
) -> dict[str, Column]:
    """The role of each such column. Once `--image` has named some, no others are images."""
    columns = {}
    candidates = []
    for header, sample in samples.items():
        if most(glance_at(sample), is_note_file):
            columns[header] = Column(name=header, role=Role.TEXT)
        elif _names_images(header, sample, finder):
            candidates.append(header)
    if not candidates and not images_named:
        stems = (header for header in samples if names_files(header, samples[header], finder))
        candidates = [header for header in [next(stems, None)] if header]

    pictures = [header for header in candidates if not is_mask(header)] or candidates
    found = {header: _files(samples[header], finder) for header in pictures if not images_named}
    seen = []
    for header in candidates:
        files = found.get(header)
        # An original file name is often kept beside the path that is really used.
        mere_names = not files and headers.is_file(header) and any(found.values())
        if files is None or mere_names or (files and files in seen):
            reason = "masks" if is_mask(header) else FILE_NAMES
            columns[header] = Column(name=header, role=Role.IGNORED, reason=reason)
        else:
            columns[header] = Column(name=header, role=Role.IMAGE)
            seen.append(files)
    return columns


def names_files(header: str, sample: list[str], finder: Finder) -> bool:
    """Whether ids, under a header that says nothing of images, are the names of image files."""
    glance = glance_at(sample)
    # A table may have several rows for each image.
    varied = _mostly_different(sample) or len(set(sample)) > 9
    if not varied or most(glance, lambda cell: len(cell) > 100):
        return False
    if most(glance, parse_number) and headers.reason_to_ignore(header) != headers.AN_ID:
        return False
    try:
        files = _files(glance, finder)
    except HilumError:  # several folders hold them, so this was a coincidence or needs --image
        return False
    images = [path for path in files if path.name.lower().endswith(finder.suffixes)]
    return len(images) >= 0.9 * len(set(glance))


def _names_images(header: str, sample: list[str], finder: Finder) -> bool:
    glance = glance_at(sample)
    if not sample or most(glance, lambda cell: "://" in cell or len(cell) > 260):
        return False
    if most(glance, lambda cell: cell.strip('"').lower().endswith(finder.suffixes)):
        return True
    if most(glance, parse_number):  # "CT score" holds no file names, even beside 1.png and 2.png
        likely = headers.is_image_number(header) and _mostly_different(sample)
    elif most(glance, lambda cell: "/" in cell or "\\" in cell):
        likely = headers.is_image(header) or _mostly_different(sample)
    else:  # "CT" may hold Positive and Negative, with folders of those names beside the table
        likely = headers.is_image(header) and (len(set(sample)) > 9 or _mostly_different(sample))
    return likely and len(_files(glance, finder)) * 2 > len(set(glance))


def _mostly_different(sample: list[str]) -> bool:
    return len(set(sample)) * 2 > len(sample)


def _files(sample: list[str], finder: Finder) -> set[Path]:
    return set(finder.locate(sample, finder.places(sample)).values())
