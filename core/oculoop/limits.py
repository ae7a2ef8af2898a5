"""The largest input that is accepted. Anything larger is refused before memory is spent on it."""

MAX_PIXELS = 100_000_000
MAX_FRAMES = 2_048
MAX_TABLE_ROWS = 5_000_000
MAX_CLASSES = 32
MAX_ARCHIVE_MEMBER_BYTES = 1 << 30
MAX_FILE_BYTES = 2 << 30
