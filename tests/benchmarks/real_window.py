"""The real window for a benchmark, in a process of its own: no torch in it, and its memory is its own."""

import multiprocessing
import os
import time
from concurrent.futures import ProcessPoolExecutor


def private_preferences(bench):
    return dict.fromkeys(("XDG_CONFIG_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"), str(bench.work))


def in_fresh_process(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
        return fresh.submit(function, *arguments).result()


class RealWindow:
    def __init__(self, bench):
        os.environ |= private_preferences(bench)
        from PySide6.QtCore import QTimer

        from oculoop_app.launch import start_application
        from oculoop_app.window import Window

        self.application, self.window = start_application(), Window()
        self.window.show()
        self.window.set_person("tester")
        self.heartbeat = QTimer(interval=10)
        self.heartbeat.start()
        self.pause(0.2)

    def wait(self, condition, seconds=300):
        from PySide6.QtCore import QEventLoop

        end = time.monotonic() + seconds
        self.application.processEvents()
        while not condition():
            assert time.monotonic() < end, "The window never got there."
            self.application.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)

    def pause(self, seconds):
        end = time.monotonic() + seconds
        self.wait(lambda: time.monotonic() > end)

    def ms_until(self, act, condition=lambda: True):
        """From the act until the condition holds and the window has been repainted."""
        start = time.perf_counter()
        act()
        self.wait(condition)
        self.application.processEvents()
        return 1000 * (time.perf_counter() - start)
