"""The controls for what shows on the scan, and for its brightness and contrast."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QCheckBox, QFormLayout, QSlider, QWidget

from oculoop_app.menus import Handlers, Menus, keys_of
from oculoop_app.preferences import preferences
from oculoop_app.widgets.basics import column, label, row
from oculoop_app.widgets.canvas import Canvas
from oculoop_app.widgets.overlays import ColourBar, ScanOverlays

_SWITCHES = ("show_strokes", "show_mask", "outline_mask", "show_uncertainty")


class Layers(QWidget):
    changed = Signal()

    def __init__(self, menus: Menus, canvas: Canvas, overlays: ScanOverlays) -> None:
        super().__init__()
        self._menus, self._canvas, self._overlays = menus, canvas, overlays
        self._boxes = {name: QCheckBox(menus[name].text()) for name in _SWITCHES}
        switches = []
        for name, box in self._boxes.items():
            box.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            box.clicked.connect(menus[name].trigger)
            switches.append(row(box, None, label(keys_of(menus[name]), "muted")))
        self._bar = ColourBar("Sure", "Unsure")
        self._no_model = label("Uncertainty shows once there is a model.", "muted", wrap=True)
        self.opacity, self.brightness, self.contrast = _slider(5), _slider(-100), _slider(-100)
        self.opacity.setValue(int(str(preferences().value("mask_opacity", 30))))
        self.opacity.valueChanged.connect(self._apply)
        self.brightness.valueChanged.connect(self._apply_levels)
        self.contrast.valueChanged.connect(self._apply_levels)
        form = QFormLayout(verticalSpacing=4, horizontalSpacing=8)
        sliders = {"Mask opacity": self.opacity, "Brightness": self.brightness, "Contrast": self.contrast}
        for name, slider in sliders.items():
            slider.setAccessibleName(name)
            form.addRow(label(name, "muted"), slider)
        self.setLayout(
            column(label("Show", "section"), *switches, self._bar, self._no_model, 2, form, spacing=5)
        )
        self._has_uncertainty = self._measuring = False
        self._apply()

    def handlers(self) -> Handlers:
        return dict.fromkeys(_SWITCHES, self._apply) | {"reset_levels": self._reset_levels}

    def set_has_uncertainty(self, has: bool) -> None:
        if has != self._has_uncertainty:
            self._has_uncertainty = has
            self._apply()

    def set_measuring(self, measuring: bool) -> None:
        """Strokes would hide the construction lines, and a filled mask the spur."""
        self._measuring = measuring
        self._apply()

    def reveal_mask(self) -> None:
        if not self._menus["show_mask"].isChecked():
            self._menus["show_mask"].trigger()

    def hideEvent(self, event: QHideEvent) -> None:
        preferences().setValue("mask_opacity", self.opacity.value())

    def _apply(self) -> None:
        on = {name: self._menus[name].isChecked() for name in _SWITCHES}
        for name, box in self._boxes.items():
            box.setChecked(on[name])
        self._overlays.strokes.setVisible(on["show_strokes"] and not self._measuring)
        self._overlays.mask.setVisible(on["show_mask"])
        self._overlays.uncertainty.setVisible(on["show_uncertainty"])
        # A filled mask would tint the uncertainty's colours.
        coloured = on["show_uncertainty"] and self._has_uncertainty
        outline = on["outline_mask"] or coloured or self._measuring
        self._overlays.style_mask(self.opacity.value() / 100, outline=outline)
        self._bar.setVisible(coloured)
        self._no_model.setVisible(on["show_uncertainty"] and not self._has_uncertainty)
        self.changed.emit()

    def _apply_levels(self) -> None:
        self._canvas.picture.set_levels(self.brightness.value() / 100, self.contrast.value() / 100)

    def _reset_levels(self) -> None:
        self.brightness.setValue(0)
        self.contrast.setValue(0)


def _slider(minimum: int) -> QSlider:
    slider = QSlider(Qt.Orientation.Horizontal)
    slider.setRange(minimum, 100)
    slider.setSingleStep(5)
    slider.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    return slider
