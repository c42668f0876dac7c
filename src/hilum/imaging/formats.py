"""The file endings that mark a column of images. The reader itself goes by content."""

IMAGE_SUFFIXES = (
    *(".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".webp", ".tif", ".tiff", ".bmp", ".gif"),
    *(".jp2", ".j2k", ".pgm", ".ppm", ".avif"),
    *(".dcm", ".dicom", ".ima", ".nii", ".nii.gz"),
    *(".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".wmv"),
)
