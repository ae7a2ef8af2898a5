"""Fills a project with phantom photographs and the votes of simulated graders."""

from oculoop.formats.images import encode_png
from oculoop.operations.images import list_images
from oculoop.operations.importing import import_images
from oculoop.store import votes
from oculoop.store.votes import Vote
from oculoop.synthetic.graders import simulate_vote
from oculoop.synthetic.photos import make_photo

GRADERS = "Grader A", "Grader B", "Grader C", "Grader D", "Grader E"


def write_photos(folder, seeds, size=160):
    """Returns each file's true cup/disc ratio, by name."""
    folder.mkdir(exist_ok=True)
    photos = {f"eye{seed:03}.png": make_photo(seed, size) for seed in seeds}
    for name, photo in photos.items():
        (folder / name).write_bytes(encode_png(photo.pixels))
    return {name: photo.vcdr for name, photo in photos.items()}


def add_graded_photos(project, folder, vcdrs, graders=GRADERS[:3], graded=None, **options):
    """Import the folder, and have each grader vote on its first `graded` photographs."""
    import_images(project, "photo", [folder], **options)
    photos = [photo for photo in list_images(project, "photo") if photo.name in vcdrs]
    cast = [
        Vote(photo.id, name, "vote", 1 + simulate_vote(vcdrs[photo.name], None, GRADERS.index(name), seed))
        for seed, photo in enumerate(photos[:graded])
        for name in graders
    ]
    with project.write() as db:
        votes.add(db, cast)
    return photos
