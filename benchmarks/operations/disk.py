"""A small disk in memory that a run may fill."""

import errno
import subprocess
from contextlib import contextmanager


@contextmanager
def small_disk(folder):
    """A tmpfs at `folder`. Where we may not mount one it is a plain folder, and is never filled."""
    folder.mkdir()
    command = ["mount", "-t", "tmpfs", "-o", "size=768m,mode=755", "tmpfs", folder]
    subprocess.run(command, capture_output=True)
    try:
        yield folder
    finally:
        if folder.is_mount():
            subprocess.run(["umount", "--lazy", folder], check=True)


def fill(disk):
    """Take all the room that is left. Gives the file to remove."""
    assert disk.is_mount()
    with (disk / "ballast").open("ab", buffering=0) as ballast:
        try:
            while True:
                ballast.write(bytes(1 << 20))
        except OSError as error:
            if error.errno != errno.ENOSPC:
                raise
    return disk / "ballast"
