"""Reading a scan with all that is shown on it, off the window's thread, and its neighbours ahead of time."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from PySide6.QtCore import QObject

from oculoop.arrays import UNLABELLED, Labels, Pixels
from oculoop.formats.images import to_grey
from oculoop.operations.annotating import ScanAnnotation, annotation_revision, load_annotation
from oculoop.operations.images import Image, get_image, load_pixels
from oculoop.operations.projects import Project
from oculoop.operations.segmenter import cached_prediction
from oculoop.segmentation.prediction import Prediction
from oculoop.segmentation.preview import Previewer
from oculoop_app.workers.threads import Latest, OnError


@dataclass(frozen=True)
class Scan:
    """Threads share it, so its arrays are replaced and never changed."""

    image: Image
    pixels: Pixels
    annotation: ScanAnnotation
    prediction: Prediction | None
    previewer: Previewer
    mask: Labels | None = None
    """The full mask, or else the preview."""

    @property
    def scribbled(self) -> bool:
        return bool(self.annotation.scribbles.min() != UNLABELLED)

    def best_mask(self) -> Labels | None:
        if self.annotation.mask is None and (self.prediction or self.scribbled):
            return self.previewer.mask(self.annotation.scribbles)
        return self.annotation.mask


def load_scan(project: Project, image_id: str) -> Scan:
    annotation = load_annotation(project, image_id)
    pixels, prediction = load_pixels(project, image_id), cached_prediction(project, image_id)
    previewer = Previewer(to_grey(pixels), prediction)
    scan = Scan(get_image(project, image_id), pixels, annotation, prediction, previewer)
    return replace(scan, mask=scan.best_mask())


class Loader(QObject):
    def __init__(self, project: Project, parent: QObject) -> None:
        super().__init__(parent)
        self._project = project
        self._ready: dict[str, Scan] = {}
        self._wanted, self._ahead = Latest(self), Latest(self)

    def load(self, image_id: str, on_done: Callable[[Scan], object], on_error: OnError) -> None:
        """Only the newest request is answered: at once, if the scan was read ahead."""
        self._wanted.cancel()
        scan = self._ready.pop(image_id, None)
        # The command line may have labelled it since.
        if scan and scan.annotation.revision == annotation_revision(self._project, image_id):
            on_done(scan)
        else:
            self._wanted.run(lambda _: load_scan(self._project, image_id), on_done, on_error)

    def read_ahead(self, image_ids: list[str]) -> None:
        """Keep just these at hand. One that fails is left for `load` to report."""
        self._ready = {i: scan for i, scan in self._ready.items() if i in image_ids}
        if missing := next((i for i in image_ids if i not in self._ready), None):

            def keep(scan: Scan) -> None:
                self._ready[scan.image.id] = scan
                self.read_ahead(image_ids)

            self._ahead.run(lambda _: load_scan(self._project, missing), keep, on_error=id)

    def forget(self) -> None:
        self._ahead.cancel()
        self._ready = {}
