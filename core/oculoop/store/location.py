"""Places where a live SQLite database is not safe: network shares and synced folders."""

import os
import re
from pathlib import Path

import psutil

_NETWORK_FILESYSTEMS = {"nfs", "nfs4", "cifs", "smbfs", "smb3", "afpfs", "webdav", "fuse.sshfs", "9p"}
_SYNCED_FOLDER = re.compile(
    r"(OneDrive|Dropbox|Google ?Drive|My Drive|iCloud ?Drive|Mobile Documents|CloudStorage"
    r"|Nextcloud|ownCloud)"
    r"($| ?- ?| \()"
)


def on_network_share(folder: Path) -> bool:
    if os.fspath(folder).startswith("\\\\"):
        return True
    mounts = [m for m in psutil.disk_partitions(all=True) if folder.is_relative_to(m.mountpoint)]
    mount = max(mounts, key=lambda m: len(m.mountpoint), default=None)
    return mount is not None and (mount.fstype in _NETWORK_FILESYSTEMS or "remote" in mount.opts.split(","))


def in_synced_folder(folder: Path) -> bool:
    return any(_SYNCED_FOLDER.match(part) for part in folder.parts)
