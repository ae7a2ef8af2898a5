"""Correcting a full mask with a polygon or a flood fill. Like `paint`, both work in place."""

import cv2

from oculoop.arrays import Labels
from oculoop.segmentation.strokes import Box, PointsXY, box_around, whole_pixels


def fill_polygon(mask: Labels, points_xy: PointsXY, class_id: int) -> Box:
    """Give the class to the polygon and its outline, and return the box that may have changed."""
    corners = whole_pixels(points_xy)
    cv2.fillPoly(mask, [corners], int(class_id))
    return box_around(corners, 0, mask.shape)


def flood_fill(mask: Labels, point_xy: tuple[float, float], class_id: int) -> Box:
    """Give the class to the whole region under the point. A point off the scan changes nothing."""
    x, y = whole_pixels((point_xy,))[0].tolist()
    if not (0 <= y < mask.shape[0] and 0 <= x < mask.shape[1]):
        return slice(0, 0), slice(0, 0)
    # Four neighbours, so that a thin diagonal outline holds the fill.
    left, top, width, height = cv2.floodFill(mask, None, (x, y), int(class_id), flags=4)[3]
    return slice(top, top + height), slice(left, left + width)
