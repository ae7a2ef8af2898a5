"""The colours of classes and curves, the same on screen and in exports."""

SERIES = ("#56b4e9", "#e69f00", "#009e73", "#cc79a7", "#f0e442", "#d55e00", "#0072b2", "#99ddff", "#bbcc33")
"""Colours that colour-blind people can tell apart: Okabe and Ito's palette, then Tol's light one."""


def class_hex(class_id: int) -> str:
    return SERIES[(class_id - 1) % len(SERIES)]
