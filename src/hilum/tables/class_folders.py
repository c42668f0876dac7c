"""A folder with one subfolder per class, as a table."""

from collections.abc import Iterator
from pathlib import Path

from hilum.errors import HilumError
from hilum.imaging.formats import IMAGE_SUFFIXES
from hilum.tables.cells import from_texts
from hilum.tables.file_names import is_mask, is_visible
from hilum.tables.grid import Grid

IMAGE, LABEL = "image", "label"
_SPLITS = {"train", "training", "val", "valid", "validation", "test", "testing"}


def read_class_folders(root: Path) -> Grid:
    folders = _subfolders(root)
    notices = []
    if folders and all(folder.name.casefold() in _SPLITS for folder in folders):
        notices.append(f"The parts of {root} are pooled: {', '.join(f.name for f in folders)}.")
        folders = [inner for folder in folders for inner in _subfolders(folder)]
    cases = [(image, folder) for folder in folders for image in _images(folder)]
    loose = [path for path in _entries(root) if _is_image(path)]
    cases += [(image, root) for image in loose]
    if not cases:
        raise HilumError(
            f"The folder {root} holds no images. Give a table, or a folder with one subfolder "
            "of images per class."
        )
    columns = {
        IMAGE: [image.relative_to(root).as_posix() for image, _ in cases],
        LABEL: ["" if folder == root else folder.name for _, folder in cases],
    }
    # Pictures that share a folder below their class are most often one patient's.
    names = [_patient_folder(image, folder) for image, folder in cases]
    if len(set(names)) > 2 * len(folders):
        columns = {"patient": names, **columns}
    return Grid(list(columns), [from_texts(cells) for cells in columns.values()], notices=notices)


def _patient_folder(image: Path, class_folder: Path) -> str:
    top = image.relative_to(class_folder).parts[0]
    return top if (class_folder / top).is_dir() else ""


def _entries(folder: Path) -> list[Path]:
    return [path for path in sorted(folder.iterdir()) if is_visible(path.name)]


def _subfolders(folder: Path) -> list[Path]:
    return [path for path in _entries(folder) if path.is_dir() and not is_mask(path.name)]


def _is_image(path: Path) -> bool:
    return path.name.lower().endswith(IMAGE_SUFFIXES) and path.is_file()


def _images(folder: Path, depth: int = 0) -> Iterator[Path]:
    files = [path for path in _entries(folder) if path.is_file()]
    slices = [path for path in files if path.suffix.lower() in (".dcm", "")]
    if depth and len(slices) > 10:  # a CT series is one case
        yield folder
        return
    yield from (path for path in files if _is_image(path))
    if depth < 4:
        for inner in _subfolders(folder):
            yield from _images(inner, depth + 1)
