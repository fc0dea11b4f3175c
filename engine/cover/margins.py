"""Blocks for work that reads a margin around each, which thin strips would read many times over."""

from __future__ import annotations

from ..io.blocks import Block, resources
from ..io.grid import Window
from ..io.stack import Stack

_TILE_ROWS = 256
_MOST_MARGINS = 16  # a taller strip saves little more, and leaves cores idle


def cut_with_margin(stack: Stack, margin: int, bytes_per_cell: float, area: Window | None = None) -> list[Block]:
    """Strips of the area, at least two margins and one of the file's tiles tall, cut across if they are too long."""
    area, cells = area or stack.grid.whole, int(resources().block_bytes / bytes_per_cell)
    least = max(2 * margin, min(stack.bands[0].source.tile[0], _TILE_ROWS))
    # A power of two, so that blocks end where the strips of an output do.
    fitting = min(cells // area.width, _MOST_MARGINS * margin)
    height = min(max(1 << (least - 1).bit_length(), 1 << (fitting // 2).bit_length()), area.height)
    width = -(-area.width // -(-area.width // max(cells // height, 4 * margin, 1)))
    return [
        Block(Window(area.row + row, area.col + col, *shape), range(len(stack)))
        for row in range(0, area.height, height)
        for col in range(0, area.width, width)
        for shape in [(min(height, area.height - row), min(width, area.width - col))]
    ]
