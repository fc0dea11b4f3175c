"""Which of the declared packages are present, and what to tell the user about one that is not."""

from __future__ import annotations

import importlib
import re
import sys
from dataclasses import dataclass
from importlib.util import find_spec

from .requirements import HELD, features

PURPOSES = {
    "core": "Mapping and reports",
    "training": "Training models",
    "xgboost": "The XGBoost learner",
    "vaisala": "Raw Vaisala ceilometer messages",
    "siamese": "Training the SWE change network",
    "cluster": "Running on a Dask cluster",
}
_MODULES = {"scikit-learn": "sklearn", "xgboost-cpu": "xgboost"}


@dataclass(frozen=True)
class Package:
    feature: str
    name: str
    minimum: str

    @property
    def module(self) -> str:
        return _MODULES.get(self.name, self.name.lower().replace("-", "_"))

    @property
    def requirement(self) -> str:
        return f"{self.name}>={self.minimum}"

    def check(self) -> tuple[str, str]:
        """Its version and its problem, either of which may be empty. Importing it shows a broken library too."""
        if self.name == "ceilopyter":
            # Under numpy 1.24 it imports only with the help that our Vaisala reader gives it.
            version = installed_version(self.name)
            return version or "", "" if version else "missing"
        try:
            version = str(getattr(importlib.import_module(self.module), "__version__", ""))
        except (ImportError, OSError, ValueError) as error:
            absent = isinstance(error, ModuleNotFoundError) and error.name == self.module
            return "", "missing" if absent else f"cannot be loaded ({error})"
        return version, f"older than {self.minimum}" if version and _numbers(version) < _numbers(self.minimum) else ""


def packages() -> list[Package]:
    """Those that apply to this operating system."""
    found = []
    for feature, requirements in features().items():
        for requirement in requirements:
            name, minimum, *marker = re.split(r">=|; sys_platform ", requirement)
            if not marker or marker[0].startswith("==") == (f"'{sys.platform}'" in marker[0]):
                found.append(Package(feature, name, minimum))
    return found


def installed_version(name: str) -> str | None:
    from importlib import metadata

    try:
        return metadata.version(name)
    except metadata.PackageNotFoundError:
        return None


def held_versions(names: tuple[str, ...] = HELD) -> list[str]:
    return [f"{name}=={version}" for name in names if (version := installed_version(name))]


def install_command(wanted: list[Package]) -> str:
    """With numpy and scipy pinned, or pip might replace them and break QGIS's GDAL."""
    lines = [*held_versions(("numpy", "scipy")), *(package.requirement for package in wanted)]
    return "python -m pip install " + " ".join(f'"{line}"' for line in lines)


def import_advice(error: ImportError | OSError) -> str:
    module = (getattr(error, "name", None) or "").split(".")[0]
    # The module that failed may be one that a package brings along, so all that are absent are named.
    absent = [
        one for one in packages() if (one.module == module or one.feature == "core") and not find_spec(one.module)
    ]
    if isinstance(error, ModuleNotFoundError) and absent:
        return (
            f"This needs the Python package{'s' * (len(absent) > 1)} {', '.join(one.name for one in absent)}, which "
            f"QGIS does not have. Use Nivalis > Set-up, or QGIS's own Python: {install_command(absent)}"
        )
    return f"A Python package that this needs cannot be loaded ({error}). Run nivalis:checksetup to see which."


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)[:3]]
