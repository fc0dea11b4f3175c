"""Station densities with their predictors, checked and ready to learn from."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from ..analysis.predictors import Kind, kind_of
from ..analysis.sampling import cell_means, sample_stacks
from ..errors import InputError
from ..io.grid import Grid
from ..io.held import named_quantity
from ..io.opening import StackInput, open_raster
from ..io.tables.checks import flagged_in, screen
from ..io.tables.derived import with_swe_from_pressure
from ..io.tables.observations import Observations, read_observations
from ..io.tables.quantities import DATE, DENSITY, DEPTH, LAT, LON, SNOW_PRESSURE, SWE
from ..io.tables.source import Reading, TableInput
from ..io.tables.wrong_units import refuse_wrong_units
from ..io.wording import counted, period_text
from ..learning.scores import regression_scores
from ..progress import Progress
from ..report.builder import Report
from .features import SERIES_FEATURES
from .points import Points, complete
from .predictors import Predictors, refuse_swe
from .pretrained import PLAUSIBLE_KG_M3
from .sturm import snow_classes
from .validation import Observed
from .words import STATION_PREDICTORS

FEWEST_STATIONS = 5

_SAME_SITE_DEG = 0.01
_OWN = ("station", "date", "lon", "lat", "site", "stations", DENSITY.name)


@dataclass(frozen=True)
class Records:
    """`frame` has a row for each record, with a density only where it is fit to learn from, and a column per predictor.

    `site` is the same for stations at one place, which validation must hold out together. `rasters` are those that
    serve as predictors, under the names of their columns.
    """

    frame: pd.DataFrame
    label: str
    files: list[str]
    units: dict[str, str]
    kinds: dict[str, Kind]
    depth: str | None
    rasters: Predictors
    cautions: list[str] = field(default_factory=list)
    left_out: list[tuple[str, str]] = field(default_factory=list)

    @property
    def usable(self) -> np.ndarray:
        return self.frame[DENSITY.name].notna().to_numpy()

    @property
    def summary(self) -> str:
        used = self.frame.loc[self.usable, ["site", "date"]]
        dates = used["date"].to_numpy("datetime64[D]")
        stations = counted(used["site"].nunique(), "station")
        return f"{len(used):,} densities at {stations}, {period_text(dates.min(), dates.max())}"

    def thinned(self, most: int, seed: int, near: np.ndarray | None = None) -> Records:
        """The usable records, at most so many: those nearest to the period of the dates `near`, and else at random."""
        rows, dates = np.flatnonzero(self.usable), self.frame["date"].to_numpy("datetime64[D]")
        away = np.zeros(rows.size) if near is None else (dates[rows] - dates[rows].clip(near[0], near[-1])).astype(int)
        kept = rows[np.lexsort([np.random.default_rng(seed).random(rows.size), np.abs(away)])[:most]]
        spare = [(f"{rows.size - most:,} densities", f"At most {most:,} are used (MAX_SAMPLES).")] * (rows.size > most)
        frame = self.frame.iloc[np.sort(kept)].reset_index(drop=True)
        _require_stations(frame, self.label)
        return replace(self, frame=frame, left_out=[*self.left_out, *spare])

    def per_cell(self, grid: Grid) -> Records:
        """Averaged over each cell and day, as the paper does."""
        kinds = [[name for name in self.kinds if self.kinds[name] == kind] for kind in ("class", "angle")]
        cells = cell_means(self.frame[self.usable], grid, *kinds)
        return replace(self, frame=cells.assign(site=pd.factorize(cells["station"])[0]))

    def observed(self) -> Observed:
        """Of thinned records."""
        frame, names = self.frame, list(self.kinds)
        place = frame["lon"].to_numpy(float), frame["lat"].to_numpy(float), frame["date"].to_numpy("datetime64[D]")
        points = Points.on_earth(*place, frame[names].to_numpy(np.float32), tuple(self.kinds.values()))
        depth_column = names.index(self.depth) if self.depth in names else None
        return Observed(points, frame[DENSITY.name].to_numpy(float), frame["site"].to_numpy(), depth_column)

    def snow_classes(self, source: StackInput | None) -> tuple[np.ndarray, tuple[str, ...]]:
        """Sturm's class for each record, alpine without a map; and the map's files."""
        if source is None:
            return np.broadcast_to("alpine", len(self.frame)), ()
        stack = open_raster(source).select([0])
        return snow_classes(sample_stacks({"class": stack}, self.frame)["class"]), stack.files

    def describe(self, report: Report) -> None:
        report.inputs["Stations"] = f"{self.label}: {self.summary}"
        marks = {"value": "", "class": " (class)", "angle": " (angle)"}
        report.inputs["Predictors"] = [name + marks[kind] for name, kind in self.kinds.items()]
        report.cautions += self.cautions
        report.omissions += self.left_out


def read_records(
    stations: TableInput,
    reading: Reading,
    fields: Sequence[str] | None,
    rasters: Predictors,
    min_depth_cm: float,
    progress: Progress,
    for_training: bool = False,
) -> Records:
    """The predictors are the table's `fields` and the `rasters`. A model in training always has the station's depth.

    With `fields` None, they are whichever of depth, elevation, temperature and precipitation the table has.
    """
    wants = [DEPTH, SWE, SNOW_PRESSURE, DENSITY, *(STATION_PREDICTORS if fields is None or fields else ())]
    needs = [DATE, LON, LAT, *([DEPTH] if for_training else [])]
    found = read_observations(
        stations, needs, [one for one in wants if one not in needs], reading, progress.part(0, 0.5)
    )
    found = replace(found, frame=with_swe_from_pressure(found.frame))
    refuse_wrong_units(found)
    frame, left_out = _with_density(found, min_depth_cm)
    if fields is None:
        fields = [one.name for one in (DEPTH, *STATION_PREDICTORS) if one.name in found.columns]
    columns = [name for name in _columns(found, fields) if not (for_training and name == DEPTH.name)]
    units = {name: next((one.unit for one in wants if one.name == name), "") for name in columns}
    kinds, depth = {name: kind_of(name) for name in columns}, DEPTH.name if DEPTH.name in columns else None
    usable = frame[DENSITY.name].notna()
    _require_stations(frame[usable], found.label)
    sources = {}
    for name, values in rasters.at(frame[usable], progress.part(0.5, 1)).items():
        # A raster may share its name with a measurement, as a reanalysis' density or depth does.
        column = f"{name}_raster" if name in (*_OWN, DEPTH.name, *columns) else name
        frame[column] = pd.Series(values, frame.index[usable])
        units[column], kinds[column] = rasters.stacks[name].unit, rasters.kinds[name]
        sources[column] = name
        depth = depth or (column if name == rasters.depth else None)
    if for_training and (taken := set(kinds) & set(SERIES_FEATURES)):
        raise InputError(f"The model works out {', '.join(sorted(taken))} itself. Leave it out of the predictors.")
    cautions, learnt = list(found.notes), frame[usable]
    for name in list(kinds):
        values = learnt[name]
        _refuse_hidden_swe(name, values, learnt)
        if values.nunique() < 2:
            state = "the same at" if values.count() else "unknown at"
            if len(kinds) == 1 and not for_training:
                raise InputError(f"The predictor {name} is {state} every station. Choose predictors that vary.")
            cautions.append(f"The predictor {name} is {state} every station, so it was left out.")
            del kinds[name], units[name]
    lacking = usable & ~complete(frame[list(kinds)].to_numpy(np.float32), tuple(kinds.values()))
    if lacking.any():
        worst = frame.loc[lacking, [name for name in kinds if kinds[name] != "angle"]].isna().sum().idxmax()
        left_out.append((f"{lacking.sum():,} densities", f"A predictor is unknown there, most often {worst}."))
        frame.loc[lacking, DENSITY.name] = np.nan
        _require_stations(frame[usable & ~lacking], f"{found.label}, where {worst} is known,")
    used = rasters.renamed({column: name for column, name in sources.items() if column in kinds})
    return Records(frame, found.label, [*found.files, *rasters.files], units, kinds, depth, used, cautions, left_out)


def _with_density(found: Observations, min_depth_cm: float) -> tuple[pd.DataFrame, list[tuple[str, str]]]:
    """Depths stay as recorded, since that is how a model will meet them. The order of the file does not matter."""
    recorded = found.frame
    if DENSITY.name not in recorded and not (DEPTH.name in recorded and SWE.name in recorded):
        advice = " ".join(found.notes) or "Choose the columns (DENSITY_FIELD, or DEPTH_FIELD and SWE_FIELD)."
        raise InputError(f"{found.label} has no snow density, nor depth with SWE. {advice}")
    screened = screen(recorded, found.series, flagged_in(found))
    frame = recorded.assign(**{DENSITY.name: screened.frame[DENSITY.name]})
    rejected = screened.rejected["reason"].value_counts()
    left_out = [(counted(count, "value"), f"Rejected: {why}.") for why, count in rejected.items()]
    if DEPTH.name in frame and not (frame[DEPTH.name] > 0).any() and frame[DENSITY.name].isna().all():
        raise InputError(f"{found.label} has no snow at all, so there is no density to learn. Choose winter records.")
    tests = {
        "They have no date or position.": frame[["date", "lon", "lat"]].isna().any(axis=1),
        f"The snow is under {min_depth_cm:g} cm deep.": frame.get(DEPTH.name, frame["lat"] * np.nan) < min_depth_cm,
        "They are outside {:g} to {:g} kg/m³.".format(*PLAUSIBLE_KG_M3): ~frame[DENSITY.name].between(*PLAUSIBLE_KG_M3),
    }
    for why, failed in tests.items():
        if count := (failed & frame[DENSITY.name].notna()).sum():
            left_out.append((f"{count:,} densities", why))
            frame.loc[failed, DENSITY.name] = np.nan
    frame = frame.dropna(subset=["date", "lon", "lat"]).sort_values(["date", "lon", "lat"], kind="stable")
    return frame.assign(site=_sites(frame)).reset_index(drop=True), left_out


def _sites(frame: pd.DataFrame) -> np.ndarray:
    """Stations within about a kilometre of each other are one site, as when two networks list the same pillow."""
    from scipy.sparse.csgraph import connected_components
    from scipy.spatial import cKDTree

    station = pd.factorize(frame["station"])[0]
    if not station.size:
        return station
    tree = cKDTree(frame[["lon", "lat"]].to_numpy(float)[np.unique(station, return_index=True)[1]])
    # A survey of one slope is all within that distance, and its points must still count apart.
    for reach in (_SAME_SITE_DEG, _SAME_SITE_DEG / 1000):
        near = tree.sparse_distance_matrix(tree, reach, output_type="coo_matrix")
        near.data[:] = 1
        count, site = connected_components(near, directed=False)
        if count >= tree.n / 3:
            break
    return site[station]


def _columns(found: Observations, fields: Sequence[str]) -> list[str]:
    """The frame's names for the columns that the user chose."""
    canonical = {header: name for name, header in found.columns.items()}
    columns = []
    for chosen in fields:
        header = chosen if chosen in found.frame else found.table.column(chosen)
        name = canonical.get(header, header)
        if named_quantity(name) == "swe":
            raise refuse_swe(f"The column {chosen} of {found.label}")
        if name in ("station", "date", "site", DENSITY.name) or not pd.api.types.is_numeric_dtype(found.frame[name]):
            raise InputError(f"The column {chosen} of {found.label} cannot be a predictor. Choose measured numbers.")
        columns.append(name)
    return list(dict.fromkeys(columns))


def _refuse_hidden_swe(name: str, values: pd.Series, frame: pd.DataFrame) -> None:
    """Under any name, SWE is what gives the density when it is divided by depth."""
    if DEPTH.name in frame and values.count() >= 30:
        per_depth = values / frame[DEPTH.name].where(frame[DEPTH.name] > 0)
        if regression_scores(frame[DENSITY.name], per_depth).correlation > 0.98:
            raise refuse_swe(f"By its values, the predictor {name}")


def _require_stations(usable: pd.DataFrame, label: str) -> None:
    if (count := usable["site"].nunique()) < FEWEST_STATIONS:
        raise InputError(
            f"{label} has usable snow densities at {counted(count, 'station')}, and at least {FEWEST_STATIONS} are "
            "needed. Add stations, or use the pretrained model (Estimate SWE, Map snow density), which needs none."
        )
