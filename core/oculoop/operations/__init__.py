"""What a user can do: one typed function each, shared by window, command line and scripts."""
