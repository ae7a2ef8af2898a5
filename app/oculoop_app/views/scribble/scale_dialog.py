"""Asking for the size of a device's pixels."""

from PySide6.QtWidgets import QComboBox, QDoubleSpinBox, QFormLayout, QWidget

from oculoop.operations.device_profiles import PROFILE, REFRACTIONS, pixel_scale, set_device_profile
from oculoop.operations.images import Image
from oculoop_app.session import Session
from oculoop_app.widgets.basics import label, row
from oculoop_app.widgets.dialogs import Dialog, tell


def ask_scale(parent: QWidget, session: Session, image: Image) -> None:
    scale = pixel_scale(session.project, image)
    if scale.spacing_um and scale.source != PROFILE:
        tell(
            parent,
            "This scan has its own scale",
            f"Its pixels are {scale.spacing_um[0]:.4g} µm wide and {scale.spacing_um[1]:.4g} µm deep "
            f"(source: {scale.source}). To change that, import it again with a manifest that gives "
            "spacing_x_um and spacing_y_um.",
        )
        return
    form, (across_um, deep_um) = QFormLayout(), scale.spacing_um or (0, 0)
    across = _add_axis(form, "Across", image.width, across_um)
    deep = _add_axis(form, "In depth", image.height, deep_um)
    refraction = QComboBox()
    refraction.addItems(REFRACTIONS)
    refraction.setCurrentText(scale.refraction)
    form.addRow("Refraction", refraction)

    def save() -> None:
        spacing_um, size = (across.value(), deep.value()), (image.width, image.height)
        set_device_profile(session.project, spacing_um, size=size, refraction=refraction.currentText())
        session.images_changed.emit()

    advice = (
        "Give the size of a pixel, or of the whole image, from the device's manual or its export window. It "
        f"applies to every scan of {image.width} × {image.height} pixels that has no scale of its own."
    )
    dialog = Dialog(parent, "Scale of this device's scans", label(advice, "muted", wrap=True), form)
    dialog.add_button("Cancel")
    dialog.add_button("Set scale", save, primary=True)
    dialog.open()
    across.setFocus()
    across.selectAll()


def _add_axis(form: QFormLayout, title: str, pixels: int, pixel_um: float) -> QDoubleSpinBox:
    """Two boxes that follow each other: one pixel, which is returned, and the whole image."""
    pixel = QDoubleSpinBox(suffix=" µm per pixel", decimals=4, maximum=1000)
    whole = QDoubleSpinBox(suffix=" mm in all", decimals=2, maximum=pixels)

    def follow(box: QDoubleSpinBox, value: float) -> None:
        box.blockSignals(True)
        box.setValue(value)
        box.blockSignals(False)

    pixel.valueChanged.connect(lambda um: follow(whole, um * pixels / 1000))
    whole.valueChanged.connect(lambda mm: follow(pixel, mm * 1000 / pixels))
    pixel.setValue(pixel_um)
    pixel.setAccessibleName(f"{title}, per pixel")
    whole.setAccessibleName(f"{title}, whole image")
    form.addRow(title, row(pixel, whole))
    return pixel
