"""Format 1, where the chain of migrations starts. A new project gets its tables from their definitions."""

revision = "1"
down_revision = None
