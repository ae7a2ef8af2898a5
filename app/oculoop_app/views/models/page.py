"""One kind of model: training it, its history, and the card of the model that is picked."""

from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtGui import QColor, QShowEvent
from PySide6.QtWidgets import QComboBox, QHeaderView, QTreeWidget, QTreeWidgetItem, QWidget

from oculoop.operations.model_exchange import MODEL_SUFFIX, export_model
from oculoop.operations.models import ModelCard, ModelKind, current_model, list_models, roll_back, use_model
from oculoop_app import theme
from oculoop_app.menus import Handlers
from oculoop_app.session import Session
from oculoop_app.views.models.card import card_view, score_of
from oculoop_app.views.models.curves import CurvePlots
from oculoop_app.widgets.basics import EmptyState, button, column, frame, label, row, scrolling, when
from oculoop_app.widgets.dialogs import choose_new_file
from oculoop_app.widgets.retrain import RetrainControl

_PRESETS = {
    "quick": "Quick: for everyday use, on any computer",
    "thorough": "Thorough: slower, for a final model",
    "paper": "Paper: as published, needs a graphics card",
}
_FIRST_STEP = {
    "segmenter": "Scribble on a few scans, then press Retrain.",
    "screener": "Grade some referable and some non-referable photographs, then press Retrain.",
}
_MS_BETWEEN_REDRAWS = 300


class ModelPage(QWidget):
    def __init__(self, session: Session, kind: ModelKind) -> None:
        super().__init__()
        self._session, self._training, self.kind = session, session.training, kind
        self._cards: list[ModelCard] = []
        self._in_use: ModelCard | None = None
        self._retrain, self._notices = RetrainControl(session, kind), label(role="muted", wrap=True)
        self._preset = QComboBox()
        for name, text in _PRESETS.items():
            self._preset.addItem(text, name)
        self._preset.setCurrentIndex(max(self._preset.findData(self._training.presets[kind]), 0))
        self._preset.activated.connect(
            lambda: self._training.presets.update({kind: self._preset.currentData()})
        )
        self.history = QTreeWidget()
        self.history.setRootIsDecorated(False)
        self.history.setProperty("role", "plain")
        self.history.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.history.currentItemChanged.connect(self._show_picked)
        self._use = button("Use this model", session.menus["use_model"].trigger)
        self._roll_back = button("Roll back", session.menus["roll_back"].trigger)
        self._roll_back.setToolTip("Go back to the model that was in use before this one")
        self.curves, self._card = CurvePlots(), QWidget()
        self._details = column(self._card, self.curves, spacing=12)
        train = frame(
            column(label("Train", "heading"), self._preset, self._retrain, self._notices, margin=14), "card"
        )
        past = frame(
            column(label("History", "heading"), self.history, row(self._use, self._roll_back), margin=14),
            "card",
        )
        left = frame(column(train, past, spacing=12))
        left.setFixedWidth(380)
        self.setLayout(row(left, scrolling(self._details), margin=14, spacing=12))
        self._redraw = QTimer(self, singleShot=True, interval=_MS_BETWEEN_REDRAWS)
        self._redraw.timeout.connect(self._show_run)
        self._training.changed.connect(self._run_advanced)

    def handlers(self) -> Handlers:
        models = {"use_model": self._use_picked, "roll_back": self._go_back, "export_model": self._export}
        return {**self._retrain.handlers(), **(models if self._cards else {})}

    def refresh(self) -> None:
        known = self._cards
        self._cards = list_models(self._session.project, self.kind)[::-1]
        self._in_use = current_model(self._session.project, self.kind)
        self.history.blockSignals(True)
        self.history.clear()
        self.history.setHeaderLabels(
            ["Trained", "Labels", self._cards[0].metric if self._cards else "Score", ""]
        )
        for card in self._cards:
            texts = when(card.created_at), f"{card.data.get('annotations', 0):,}", score_of(card)
            item = QTreeWidgetItem(self.history, [*texts, "In use" if card == self._in_use else ""])
            item.setForeground(3, QColor(theme.GOOD))
            # A new model is what the user is waiting to see, even if it was not put in use.
            if card == (self._cards[0] if known and known != self._cards else self._in_use):
                self.history.setCurrentItem(item)
        self.history.blockSignals(False)
        self._show_picked()

    def showEvent(self, event: QShowEvent) -> None:
        self._show_run()

    @property
    def _picked(self) -> ModelCard | None:
        place = self.history.currentIndex().row()
        return self._cards[place] if place >= 0 else None

    @property
    def _live(self) -> bool:
        return self._training.running and self._training.kind == self.kind

    def _show_picked(self) -> None:
        card, in_use = self._picked, self._in_use
        older = self._cards[self._cards.index(in_use) + 1 :] if in_use else []
        self._use.setEnabled(card not in (None, in_use))
        self._roll_back.setEnabled(bool(older))
        if card is None and self._live:
            self._show_card(EmptyState("timer-sand", "Training", "You can go on working on another screen."))
        elif card is None:
            self._show_card(EmptyState("chart-line", "No model yet", _FIRST_STEP[self.kind]))
        elif card == in_use:
            self._show_card(card_view("Model in use", card, "The one before", older[0] if older else None))
        else:
            self._show_card(card_view("Picked model", card, "Model in use", in_use))
        self._show_run()

    def _show_card(self, card: QWidget) -> None:
        self._details.removeWidget(self._card)
        self._card.hide()
        self._card.deleteLater()
        self._card = card
        self._details.insertWidget(1 if self._live else 0, card, stretch=1)

    def _run_advanced(self) -> None:
        if self.isVisible() and not self._redraw.isActive():
            self._redraw.start()

    def _show_run(self) -> None:
        card = self._picked
        self._preset.setEnabled(not self._live)
        self._notices.setText("\n".join(self._training.notices) if self._live else "")
        self._notices.setVisible(bool(self._notices.text()))
        if self._live:
            self.curves.show_curves("Training now", self._training.curves)
        elif card:
            self.curves.show_curves("Its training", card.curves)
        self.curves.setVisible(self._live or bool(card and card.curves))

    def _use_picked(self) -> None:
        if card := self._picked:
            use_model(self._session.project, card.id, self._session.person)
            self._session.model_replaced(self.kind)

    def _go_back(self) -> None:
        roll_back(self._session.project, self.kind, self._session.person)
        self._session.model_replaced(self.kind)

    def _export(self) -> None:
        if card := self._picked:

            def write(out: Path) -> None:
                export_model(self._session.project, card.id, out)
                self._session.message.emit(f"The model is saved as {out}")

            choose_new_file(self, "Export the picked model", f"{card.kind}-{card.id}{MODEL_SUFFIX}", write)
