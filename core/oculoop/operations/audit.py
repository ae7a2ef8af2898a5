"""The audit trail: who did what and when."""

from pathlib import Path

from oculoop.formats.tables import write_table
from oculoop.operations.destinations import check_destination
from oculoop.store import history
from oculoop.store.project import Project


def export_audit(project: Project, out: Path | str) -> int:
    """Write every action, undone ones included, under pseudonyms. It shows no grades. Returns the count."""
    check_destination(project, out)
    with project.read() as db:
        actions = history.actions(db)
    write_table(out, history.Action._fields, actions)
    return len(actions)
