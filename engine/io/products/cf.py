"""Any NetCDF file that follows the CF conventions."""

from __future__ import annotations

from ..netcdf import is_netcdf
from ..netcdf_source import netcdf_bands
from .product import Product

PRODUCT = Product("CF NetCDF", is_netcdf, netcdf_bands, rank=100)
