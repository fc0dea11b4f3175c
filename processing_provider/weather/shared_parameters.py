"""What the blowing snow algorithms share."""

from __future__ import annotations

from ..parameters.values import Number

CLEAR_SKY = Number(
    "CLEAR_SKY",
    "Clear-sky backscatter",
    "For Loeb's method and the layer depth: the backscatter of clear air at 10 to 20 m, in 10⁻⁴/(km sr). The paper has "
    "21 at McMurdo. By default it is estimated from each station's record.",
    low=0,
    about=("INPUT",),
    advanced=True,
)
