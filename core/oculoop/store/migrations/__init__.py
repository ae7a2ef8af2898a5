"""Alembic migrations: one for every change to the tables of a released format."""
