"""Checking a lossless JPEG stream before GDCM sees it: a fault in its header ends the whole process."""

import struct

_FRAME, _SCAN, _JFIF = 0xFFC3, 0xFFDA, 0xFFE0
# Huffman and quantisation tables, the restart interval, a comment, and applications' own segments.
_OTHERS = {0xFFC4, 0xFFDB, 0xFFDD, 0xFFFE, *range(0xFFE0, 0xFFF0)}


def is_sound(stream: bytes, shape: tuple[int, int, int], bits_allocated: int) -> bool:
    """Whether its segments follow on unbroken, and describe (rows, columns, samples) as expected."""
    position, described = 2, False
    while stream.startswith(b"\xff\xd8") and position + 10 <= len(stream):
        marker, length, bits, *frame_shape = struct.unpack_from(">HHBHHB", stream, position)
        if marker == 0xFFFF:  # Padding.
            position += 1
            continue
        if marker == _SCAN:
            return described
        if marker == _FRAME:
            described = tuple(frame_shape) == shape and 2 <= bits <= bits_allocated
        elif marker not in _OTHERS:
            return False
        if marker == _JFIF and stream.startswith(b"JFIF\0", position + 4) and stream[position + 9] != 1:
            return False
        position += 2 + length
    return False
