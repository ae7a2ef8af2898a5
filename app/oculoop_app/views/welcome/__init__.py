"""The first screen: making and opening projects, and who is working."""
