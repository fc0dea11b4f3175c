"""How a SWE map is shown to a network."""

from __future__ import annotations

import numpy as np

# The U-Net halves a map twice, so its sides are multiples of this, and so is the corner of every tile.
STRIDE = 4
# A cell's similarity depends on no cell farther away than this, so tiles that overlap by it have no seams.
REACH = 16
CHANNELS = 3
# The data range of the SSIM between two decoders' outputs.
OUTPUT_RANGE = 10.0
# GlobSnow has stray cells of 10 m, which would swamp every cell within the network's reach.
_CEILING_MM = 2000.0


def network_input(swe_mm: np.ndarray) -> np.ndarray:
    """Maps (day, row, column) as (day, channel, row, column): SWE, its logarithm, and whether the cell is known.

    The logarithm lets thin snow weigh in beside deep snow. The sides are filled up to the stride with unknown cells.
    """
    days, rows, columns = swe_mm.shape
    channels = np.zeros((days, CHANNELS, rows + -rows % STRIDE, columns + -columns % STRIDE), np.float32)
    bounded_mm = np.minimum(np.fmax(swe_mm, 0), _CEILING_MM)
    channels[:, 0, :rows, :columns] = bounded_mm / 100
    channels[:, 1, :rows, :columns] = np.log(1 + bounded_mm) / 4
    channels[:, 2, :rows, :columns] = ~np.isnan(swe_mm)
    return channels
