"""A plain import of the SNOTEL table: positions joined, units converted, ranges checked and density derived."""

import geopandas
import pandas as pd


def run(values):
    raw = pd.read_csv(values["INPUT"], parse_dates=["date"])
    sites = pd.read_csv(values["SITES"], index_col="code")
    table = raw[["station", "date"]].join(sites[["lon", "lat"]], on="station")
    table["elevation_m"] = raw["station"].map(sites["elevation_ft"] * 0.3048)
    table["depth_cm"] = (raw["depth_in"] * 2.54).where(lambda depth: depth.between(0, 1500))
    table["swe_mm"] = (raw["swe_in"] * 25.4).where(lambda swe: swe.between(0, 6000))
    table["density_kg_m3"] = (100 * table["swe_mm"] / table["depth_cm"]).where(lambda rho: rho.between(20, 917))
    for name in ("tavg", "tmin", "tmax"):
        table[f"{name}_c"] = ((raw[f"{name}_f"] - 32) / 1.8).where(lambda degrees: degrees.between(-90, 60))
    table["accumulated_mm"] = raw["precip_accum_in"] * 25.4
    table["precipitation_mm"] = table.groupby("station")["accumulated_mm"].diff()
    table = table.drop_duplicates(["station", "date"]).round(6)
    if str(values["OUTPUT"]).endswith(".csv"):
        table.to_csv(values["OUTPUT"], index=False)
    else:
        points = geopandas.points_from_xy(table["lon"], table["lat"], crs="EPSG:4326")
        geopandas.GeoDataFrame(table, geometry=points).to_file(values["OUTPUT"], SPATIAL_INDEX="NO")
