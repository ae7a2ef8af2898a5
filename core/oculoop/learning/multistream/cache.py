"""Encoded photographs, kept one file each so that a retrain pays only for new ones."""

import io
import zlib
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import cast

import numpy as np
import torch

from oculoop.arrays import Pixels
from oculoop.errors import OculoopError
from oculoop.learning.multistream.screener import Encoded, Screener
from oculoop.learning.multistream.views import View, view_of
from oculoop.store import files

_CARD_BATCH = 16


def encode_all(
    screener: Screener, count: int, read: Callable[[int], Pixels]
) -> Iterator[tuple[int, Encoded | OculoopError]]:
    """Encode photographs by position, a few at a time. One that cannot be read gives its error instead."""

    def view(position: int) -> View | OculoopError:
        try:
            return view_of(read(position), screener.settings)
        except OculoopError as error:
            return error

    # Larger batches gain a processor nothing, and would overrun a time limit or keep Cancel waiting.
    threads = min(_CARD_BATCH, torch.get_num_threads())
    batch = threads if screener.device.type == "cpu" else _CARD_BATCH
    with ThreadPoolExecutor(threads) as pool:
        for start in range(0, count, batch):
            views = list(pool.map(view, range(start, min(count, start + batch))))
            good = [view for view in views if isinstance(view, View)]
            encoded = iter(screener.encode(good) if good else ())
            yield from enumerate((next(encoded) if isinstance(v, View) else v for v in views), start)


class EncodedPhotos:
    def __init__(self, cache: Path, screener: Screener, read: Callable[[str], Pixels]) -> None:
        self._folder = cache / "photo-features" / screener.encoding
        self._screener, self._read = screener, read

    def missing(self, image_ids: Sequence[str]) -> list[str]:
        kept = {path.stem for path in self._folder.glob("*.z")}
        return [image_id for image_id in image_ids if image_id not in kept]

    def add(self, image_ids: Sequence[str]) -> Iterator[tuple[str, OculoopError | None]]:
        """Encode and keep the photographs, yielding each with its error, if any."""
        for position, encoded in encode_all(
            self._screener, len(image_ids), lambda i: self._read(image_ids[i])
        ):
            if isinstance(encoded, OculoopError):
                yield image_ids[position], encoded
                continue
            np.save(data := io.BytesIO(), encoded)
            checked = zlib.compress(data.getvalue(), level=0)  # For its checksum alone.
            files.write_file(self._path(image_ids[position]), checked, durable=False)
            yield image_ids[position], None

    def load(self, image_ids: Sequence[str]) -> Encoded:
        return cast(Encoded, np.stack([self._load(image_id) for image_id in image_ids]))

    def _path(self, image_id: str) -> Path:
        return self._folder / f"{image_id}.z"

    def _load(self, image_id: str) -> Encoded:
        try:
            data = zlib.decompress(self._path(image_id).read_bytes())
        except (OSError, zlib.error):  # The cache may be deleted, or damaged by a power failure.
            if error := dict(self.add([image_id]))[image_id]:
                raise error from None
            data = zlib.decompress(self._path(image_id).read_bytes())
        encoded: Encoded = np.load(io.BytesIO(data))
        return encoded
