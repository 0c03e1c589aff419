"""Folders of pictures, laid out as people keep them and as data sets are published.

Each module builds on those before it: files, names, label_tables, splits, classes, folder, listing.
"""

from cnnlib.data.folders.files import is_shown, list_pictures
from cnnlib.data.folders.folder import Folder, ImageStats, require_classes
from cnnlib.data.folders.listing import list_folder

__all__ = ["Folder", "ImageStats", "is_shown", "list_folder", "list_pictures", "require_classes"]
