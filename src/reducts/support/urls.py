"""Telling a database's URL from a path, and keeping its password out of what is shown."""

import os
import re
from pathlib import Path

# One slash will do, since pathlib drops the second. A scheme of one letter is a drive of Windows.
_OF_FILES = r"https?|s?ftp|file|s3[an]?|gs|oss|cos|adl|(?:abfs|wasb)s?|\w*fs"
_URL = re.compile(rf"\s*(?!(?:{_OF_FILES}):)[a-z][\w+:]+:/", re.IGNORECASE)
_BEFORE_THE_HOST = re.compile(r"(\w:/+[^\s:/]*:).*@")
_AS_A_SETTING = re.compile(r"((?:password|passwd|pwd)=)\S*[^\s'\")]", re.IGNORECASE)


def is_database_url(source: str) -> bool:
    return _URL.match(source) is not None and not os.path.exists(source)  # noqa: PTH110 - It never raises.


def without_password(text: str) -> str:
    """A message in which any URL or connection string has stars for its password."""
    return _AS_A_SETTING.sub(r"\1***", _BEFORE_THE_HOST.sub(r"\1***@", text))


def short_name(source: str | os.PathLike[str]) -> str:
    """The name of a file without its folders, or that of a database without its server and login."""
    name = os.fspath(source)
    if is_database_url(name):
        name = name.rpartition("@")[2]
    return Path(name.partition("?")[0]).name
