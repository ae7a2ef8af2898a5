"""How far a project has come, in counts that reveal no grade."""

from dataclasses import dataclass

from oculoop.operations.models import current_model
from oculoop.store import annotations, counts, images, votes
from oculoop.store.project import Project


@dataclass(frozen=True)
class Status:
    scans: int
    scribbled: int
    masked: int
    photos: int
    votes: int
    graders: int
    patients: int
    splits: dict[str, int]
    """Patients in each split."""
    ungrouped_images: int
    """Images that count as their own patient because nobody said whose they are."""
    segmenter: str | None
    """The id of the model in use."""
    screener: str | None


def project_status(project: Project) -> Status:
    segmenter, screener = current_model(project, "segmenter"), current_model(project, "screener")
    with project.read() as db:
        splits = {split: patients for split, (patients, _) in counts.by_split(db).items()}
        withdrawn = votes.withdrawn(db)
        cast = [count for grader, count in counts.votes_by_grader(db).items() if grader not in withdrawn]
        return Status(
            scans=images.count(db, "scan"),
            scribbled=len(annotations.images_with(db, "stroke", "scribbles")),
            masked=len(annotations.images_with(db, "mask")),
            photos=images.count(db, "photo"),
            votes=sum(cast),
            graders=len(cast),
            patients=sum(splits.values()),
            splits=splits,
            ungrouped_images=counts.ungrouped(db),
            segmenter=segmenter.id if segmenter else None,
            screener=screener.id if screener else None,
        )
