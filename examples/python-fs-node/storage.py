"""Files beneath one folder. No symlink is followed, and no hard-linked file is used."""

import contextlib
import os
import stat
from collections.abc import Iterator

from wire import Verdict

TEMP_PREFIX = ".sharness-tmp-"
MAX_BYTES = 64 << 20


def plain(info: os.stat_result) -> bool:
    return stat.S_ISDIR(info.st_mode) or stat.S_ISREG(info.st_mode) and info.st_nlink <= 1


def checked(info: os.stat_result) -> os.stat_result:
    if not plain(info):
        raise Verdict(403, "the path crosses a symlink, or names a hard-linked or special file", "built-in: no links")
    return info


class Folder:
    def __init__(self, root: str) -> None:
        self.root = os.open(root, os.O_RDONLY | os.O_DIRECTORY)

    @contextlib.contextmanager
    def folder(self, path: str, create: bool = False) -> Iterator[int]:
        with contextlib.ExitStack() as opened:
            fd = self.root
            for name in path.split("/") if path else ["."]:
                if create:
                    with contextlib.suppress(FileExistsError):
                        os.mkdir(name, dir_fd=fd)
                        os.fsync(fd)
                checked(os.lstat(name, dir_fd=fd))
                fd = os.open(name, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=fd)
                opened.callback(os.close, fd)
            yield fd

    @contextlib.contextmanager
    def entry(self, path: str, flags: int) -> Iterator[tuple[int, os.stat_result]]:
        parent, name = os.path.split(path)
        with self.folder(parent) as folder:
            checked(os.lstat(name, dir_fd=folder))
            fd = os.open(name, flags | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
        try:
            yield fd, checked(os.fstat(fd))
        finally:
            os.close(fd)

    def read(self, path: str) -> tuple[bytes, int]:
        """Return a file's content, or none for a folder, and its mode."""
        with self.entry(path, os.O_RDONLY) as (fd, info):
            if info.st_size > MAX_BYTES:
                raise OSError(f"this node handles files of up to {MAX_BYTES} bytes")
            return b"" if stat.S_ISDIR(info.st_mode) else os.pread(fd, info.st_size, 0), info.st_mode

    def exists(self, resource: str) -> bool:
        try:
            with self.entry(resource[1:] or ".", os.O_RDONLY):
                return True
        except (OSError, Verdict):
            return False

    def children(self, path: str) -> list[tuple[str, os.stat_result]]:
        with self.folder(path) as fd, os.scandir(fd) as entries:
            found = [(entry.name, entry.stat(follow_symlinks=False)) for entry in entries]
        return sorted(item for item in found if plain(item[1]))

    def write(self, path: str, data: bytes, mode: int) -> None:
        parent, name = os.path.split(path)
        temp = TEMP_PREFIX + os.urandom(12).hex()
        with self.folder(parent, create=True) as folder:
            try:
                with open(os.open(temp, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode, dir_fd=folder), "wb") as file:
                    file.write(data)
                    file.flush()
                    os.fsync(file.fileno())
                os.rename(temp, name, src_dir_fd=folder, dst_dir_fd=folder)
            finally:
                with contextlib.suppress(FileNotFoundError):
                    os.unlink(temp, dir_fd=folder)
            os.fsync(folder)

    def append(self, path: str, data: bytes) -> None:
        with self.entry(path, os.O_WRONLY | os.O_APPEND) as (fd, info):
            if os.write(fd, data) != len(data):
                os.ftruncate(fd, info.st_size)
                raise OSError("the append did not fit")
            os.fsync(fd)

    def mkdir(self, path: str) -> None:
        with self.folder(path, create=True):
            pass

    def remove(self, path: str, is_folder: bool) -> None:
        parent, name = os.path.split(path)
        with self.folder(parent) as folder:
            (os.rmdir if is_folder else os.unlink)(name, dir_fd=folder)
            os.fsync(folder)
