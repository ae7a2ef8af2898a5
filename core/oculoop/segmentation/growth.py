"""Strokes grow into regions: each cell of the grid goes to the class that reaches it most cheaply."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from oculoop.arrays import BACKGROUND, UNLABELLED, Floats, Labels
from oculoop.segmentation.resampling import Region, carried_from, closed, dilated, strongest, touching
from oculoop.segmentation.terrain import Terrain

LONE_CLASS_BUDGET = 0.27
"""A lone class has no rival to stop it where it touches other tissue, so it gets this share of the budget."""

TISSUE_BRIGHT = 0.8
"""A background stroke lies on something like tissue from this share of the nearest tissue's brightness."""

_STEPS_YX = np.array([(0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (1, -1), (-1, 1), (-1, -1)])


def grow(terrain: Terrain, seeds: Labels, *, rivals: bool) -> Labels:
    """The class of every cell, from the cells that strokes cover. The background needs no stroke.

    With `rivals`, background seeds on bright tissue were drawn to disown it, and grow as tissue does.
    """
    profile, brightness = terrain.profile, terrain.brightness
    class_ids = tissue_ids(seeds)
    if not class_ids:
        return np.zeros_like(seeds)
    strokes = [seeds == class_id for class_id in class_ids]
    # Widened, so that a stroke's length counts and the size of the brush hardly does.
    extents = [np.count_nonzero(dilated(stroke, 5)) for stroke in strokes]
    budget = profile.budget * (1 if len(strokes) > 1 else LONE_CLASS_BUDGET)

    costs, free = [], seeds == UNLABELLED
    nearest, nearest_tone = np.full_like(brightness, np.inf), brightness
    for stroke, extent in zip(strokes, extents, strict=True):
        pace = float(max(extent / max(extents), 0.4) ** -profile.pace)
        cost, distance, tone = _spread(terrain, stroke, free, pace, budget)
        costs.append(cost)
        nearest_tone = np.where(distance < nearest, tone, nearest_tone)
        nearest = np.minimum(distance, nearest)

    # A stroke through a reflex is brighter than its tissue, which must not then count as void.
    dimmest = min(float(np.quantile(brightness[stroke], 0.25)) for stroke in strokes)
    usual = np.minimum(nearest_tone, 2 * dimmest)
    void = brightness < profile.void * usual
    void = touching(void, ~dilated(~void))  # A dark speckle is not a hole.
    background = (seeds == BACKGROUND) | (free & (void | (np.min(costs, 0) > budget)))
    costs.insert(0, _seep(terrain, background, free, nearest_tone, budget))
    disowned = (seeds == BACKGROUND) & (brightness > TISSUE_BRIGHT * usual)
    if rivals and profile.rival and disowned.any():
        costs[0] = np.minimum(
            costs[0], _spread(terrain, disowned, free & ~background, profile.rival, budget)[0]
        )

    winners = strongest(-np.stack(costs))
    labels = np.zeros_like(seeds)
    for index, (class_id, stroke) in enumerate(zip(class_ids, strokes, strict=True), 1):
        labels[touching(stroke | ((winners == index) & free), stroke)] = class_id
    mendable = free & (brightness > profile.mended * usual)
    for class_id in class_ids:
        labels[closed(labels == class_id, profile.mending) & mendable & (labels == BACKGROUND)] = class_id
    return labels


def tissue_ids(labels: Labels) -> list[int]:
    present = np.flatnonzero(np.bincount(labels.ravel())).tolist()
    return [class_id for class_id in present if class_id not in (BACKGROUND, UNLABELLED)]


def _spread(
    terrain: Terrain, stroke: Region, free: Region, pace: float, limit: float
) -> tuple[Floats, Floats, Floats]:
    """Growth through tissue: each cell's cost, its distance from the stroke, and the stroke's tone nearby."""
    profile, tolls = terrain.profile, terrain.profile.tissue
    distance, tone = carried_from(stroke, 27, terrain.brightness)
    change = terrain.brightness - tone
    unlike = np.maximum(profile.brighter * change, -profile.darker * change)
    toll = pace * (tolls.step + (terrain.edges(tolls) + unlike) / (tone + profile.tone_floor))
    path = _cheapest_paths(stroke, free, toll, tolls.vertical, limit)
    cost = path + profile.distance * distance + profile.mismatch * np.abs(change)
    return np.asarray(cost, np.float32), distance, tone


def _seep(terrain: Terrain, background: Region, free: Region, tissue_tone: Floats, limit: float) -> Floats:
    """Each cell's cost to the background, which moves easily through what is darker than tissue."""
    profile, tolls = terrain.profile, terrain.profile.background
    scale = tissue_tone + profile.tone_floor
    alike = np.exp(-np.square(4 * np.minimum(terrain.brightness - tissue_tone, 0) / scale))
    toll = tolls.step + profile.alike * alike + terrain.edges(tolls) / scale
    return _cheapest_paths(background, free & ~background, toll, tolls.vertical, limit)


def _cheapest_paths(sources: Region, free: Region, toll: Floats, vertical: float, limit: float) -> Floats:
    """The least total toll from a source to each cell, by way of free cells; infinite past the limit."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import dijkstra

    starts = sources & dilated(free)
    on_the_way = (starts | free).ravel()
    cells, flat = np.flatnonzero(on_the_way), toll.ravel()
    neighbours = _neighbours(toll.shape).take(cells, axis=0)
    lengths = np.hypot(vertical * _STEPS_YX[:, 0], _STEPS_YX[:, 1]) / 2
    weights = (flat.take(neighbours) + flat.take(cells)[:, None]) * lengths
    first_links = np.zeros(toll.size + 1, np.int32)
    np.cumsum(len(_STEPS_YX) * on_the_way, out=first_links[1:])
    graph = csr_array((weights.ravel(), neighbours.ravel(), first_links), shape=(toll.size,) * 2)
    totals = dijkstra(graph, indices=np.flatnonzero(starts), min_only=True, limit=limit)
    return np.where(sources, 0, totals.reshape(toll.shape).astype(np.float32))


@lru_cache(4)
def _neighbours(shape: tuple[int, int]) -> NDArray[np.int32]:
    """(cells, 8) flat indices. At the grid's rim the nearest cell stands in for a missing neighbour."""
    rows, columns = shape
    cells = np.pad(np.arange(rows * columns, dtype=np.int32).reshape(shape), 1, "edge")
    return np.column_stack([cells[1 + dy :, 1 + dx :][:rows, :columns].ravel() for dy, dx in _STEPS_YX])
