"""The Models screen: a page for the segmenter and one for the screener."""

from pathlib import Path

from PySide6.QtWidgets import QTabWidget

from oculoop.operations.model_exchange import MODEL_SUFFIX, import_model
from oculoop_app.menus import Handlers
from oculoop_app.session import Session
from oculoop_app.views.models.page import ModelPage
from oculoop_app.views.screen import Screen
from oculoop_app.widgets.basics import column, frame, row
from oculoop_app.widgets.dialogs import choose_file


class ModelsScreen(Screen):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._pages = {
            "segmenter": ModelPage(session, "segmenter"),
            "screener": ModelPage(session, "screener"),
        }
        self.tabs = QTabWidget()
        self.tabs.addTab(self._pages["segmenter"], "Segmenter, for scans")
        self.tabs.addTab(self._pages["screener"], "Screener, for photographs")
        exchange = [session.menus.button(name, text=True) for name in ("import_model", "export_model")]
        self.tabs.setCornerWidget(frame(row(*exchange, 8, spacing=2)))
        self.setLayout(column(6, self.tabs, spacing=0))
        self.setFocusProxy(self.tabs)
        if session.first_screen() == "grade":
            self.tabs.setCurrentIndex(1)
        self.tabs.currentChanged.connect(self.actions_changed)
        self.watch(session.models_changed, session.training.running_changed)

    @property
    def page(self) -> ModelPage:
        return list(self._pages.values())[self.tabs.currentIndex()]

    def handlers(self) -> Handlers:
        kinds = f"Models (*{MODEL_SUFFIX})"
        return {
            **self.page.handlers(),
            "import_model": lambda: choose_file(self, "Import a model", kinds, self._import),
        }

    def refresh(self) -> None:
        if self.session.training.running:
            self.tabs.setCurrentWidget(self._pages[self.session.training.kind])
        for page in self._pages.values():
            page.refresh()
        self.actions_changed.emit()

    def _import(self, path: Path) -> None:
        card = import_model(self.session.project, path, self.session.person)
        self.tabs.setCurrentWidget(self._pages[card.kind])
        self.session.model_replaced(card.kind)
        self.session.message.emit(f"Model {card.id} is imported and in use.")
