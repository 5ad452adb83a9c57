"""The formats of photos and videos, each with the extensions that it goes by."""

_RAW = "3fr arw cr2 cr3 crw dcr dng erf fff iiq k25 kdc mef mos mrw nef nrw orf pef raf raw rw2 rwl sr2 srf srw"
RAW = tuple(_RAW.split())
FILE_TYPES = {
    "avif": ("avif",),
    "bmp": ("bmp",),
    "gif": ("gif",),
    "heic": ("heic", "heif", "hif"),
    "jp2": ("jp2", "j2k", "j2c", "jpf", "jpx"),
    "jpg": ("jpg", "jpeg", "jpe", "jfif", "mpo"),
    "jxl": ("jxl",),
    "png": ("png", "apng"),
    "psd": ("psd", "psb"),
    "raw": RAW,
    "tif": ("tif", "tiff"),
    "webp": ("webp",),
}
VIDEO_TYPES = {
    "3gp": ("3gp", "3g2"),
    "avi": ("avi",),
    "mkv": ("mkv",),
    "mov": ("mov",),
    "mp4": ("mp4", "m4v"),
    "mpg": ("mpg", "mpeg"),
    "mts": ("mts", "m2ts"),
    "webm": ("webm",),
    "wmv": ("wmv",),
}
