"""Shows a folder as a Mac's disk would: names keep their spelling, and any case finds them."""

import errno
import os
import sys

from fusepy import FUSE, Operations

STAT_FIELDS = "atime ctime mtime gid uid ino mode nlink size".split()
backing, mount_point, source = sys.argv[1:]


def stored(path):
    found = backing
    for name in filter(None, path.split("/")):
        names = os.listdir(found)
        spelling = next((each for each in names if each.lower() == name.lower()), name)
        found = os.path.join(found, spelling)
    return found


def on_stored_path(call):
    return lambda _self, path, *rest: call(stored(path), *rest)


class IgnoreCase(Operations):
    chmod = on_stored_path(os.chmod)
    mkdir = on_stored_path(os.mkdir)
    open = on_stored_path(os.open)
    readlink = on_stored_path(os.readlink)
    rmdir = on_stored_path(os.rmdir)
    unlink = on_stored_path(os.unlink)
    utimens = on_stored_path(os.utime)

    def getattr(self, path, _file=None):
        stat = os.lstat(stored(path))
        return {f"st_{field}": getattr(stat, f"st_{field}") for field in STAT_FIELDS}

    def readdir(self, path, _file):
        return [".", "..", *os.listdir(stored(path))]

    def create(self, path, mode):
        return os.open(stored(path), os.O_RDWR | os.O_CREAT, mode)

    def read(self, _path, size, offset, file):
        return os.pread(file, size, offset)

    def write(self, _path, data, offset, file):
        return os.pwrite(file, data, offset)

    def truncate(self, path, length, _file=None):
        os.truncate(stored(path), length)

    def release(self, _path, file):
        os.close(file)

    def rename(self, old, new):
        source, target = stored(old), stored(new)
        if source == target:
            target = os.path.join(os.path.dirname(source), os.path.basename(new))
        os.rename(source, target)

    def symlink(self, path, target):
        os.symlink(target, stored(path))

    def link(self, _path, _source):
        raise OSError(errno.EPERM, "No hard links")


# With no caching, the kernel cannot remember one spelling after the other was removed.
NO_CACHE = {"entry_timeout": 0, "attr_timeout": 0, "negative_timeout": 0}
OPTIONS = {"fsname": source, "use_ino": True, **NO_CACHE}
FUSE(IgnoreCase(), mount_point, foreground=True, nothreads=True, **OPTIONS)
