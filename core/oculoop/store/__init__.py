"""A project on disk: the only SQL, and content-addressed files."""
