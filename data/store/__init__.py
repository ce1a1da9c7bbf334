"""Uploads, as files in one directory that every worker and replica shares. docs/sharing.md has the format."""

from .records import MissingUploadError, Upload, delete, find, start_sweeper
from .saving import check_size, save, uploads_of

__all__ = [
    "MissingUploadError",
    "Upload",
    "check_size",
    "delete",
    "find",
    "save",
    "start_sweeper",
    "uploads_of",
]
