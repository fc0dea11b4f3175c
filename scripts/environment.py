"""Finds or builds a QGIS with Nivalis's packages, outside the checkout, and a scratch profile that loads the plugin."""

from __future__ import annotations

import hashlib
import json
import os
import runpy
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
HOME = Path(os.environ.get("NIVALIS_HOME") or Path.home() / ".cache" / "nivalis")
REQUIREMENTS = runpy.run_path(str(CHECKOUT / "processing_provider" / "requirements.py"))

SYSTEM_PYTHON = "/usr/bin/python3"
APT_PACKAGES = ["qgis", "python3-qgis", "qgis-providers", "python3-gdal", "python3-venv", "python3-pip"]
SCREEN_PACKAGES = ["xvfb", "xauth", "xdotool", "openbox", "fonts-dejavu-core"]

# Left alone, QGIS goes online for news, versions, plugins and fonts.
PROFILE_SETTINGS = """\
[PythonPlugins]
nivalis=true
processing=true

[qgis]
checkVersion=false
showTips=false

[fonts]
downloadMissingFonts=false

[core]
NewsFeed\\httpsfeedqgisorg\\disabled=true

[app]
news-feed\\items\\httpsfeedqgisorg\\disabled=true
plugin_installer\\checkOnStart=false

[plugin-manager]
automatically-check-for-updates=false
"""


@dataclass(frozen=True)
class Environment:
    """A QGIS installation (`conda` or `system`) and the process variables that run things in it."""

    kind: str
    variables: dict[str, str]

    def run(self, *command: str | Path, cwd: Path | None = None) -> int:
        return subprocess.run([str(word) for word in command], env=self.variables, cwd=cwd).returncode


def prepare(kind: str | None = None) -> Environment:
    """The environment of that kind, or the best there is, built on first use."""
    kind = kind or ("conda" if _conda() or (HOME / "conda.json").exists() else "system")
    wanted = sorted({line for group in _requirement_groups() for line in group})
    record = HOME / f"{kind}.json"
    built = json.loads(record.read_text()) if record.exists() else {}
    if not set(wanted) <= set(built.get("requirements", ())) or not (HOME / kind).exists():
        HOME.mkdir(parents=True, exist_ok=True)
        activation = _build_conda() if kind == "conda" else _build_system()
        install_packages(HOME / kind, wanted)
        built = {"requirements": wanted, "activation": activation}
        record.write_text(json.dumps(built))
    return Environment(kind, _variables(kind, built["activation"]))


def write_profile(root: Path) -> Path:
    """Make an offline profile with Nivalis enabled under `root`, and return its plugins folder."""
    profile = root / "profiles" / "default"
    settings = profile / "QGIS" / "QGIS3.ini"
    if not settings.exists():
        settings.parent.mkdir(parents=True, exist_ok=True)
        settings.write_text(PROFILE_SETTINGS)
    plugins = profile / "python" / "plugins"
    plugins.mkdir(parents=True, exist_ok=True)
    return plugins


def install_packages(prefix: Path, requirements: list[str]) -> None:
    """pip-install into an environment, holding the packages that its QGIS was compiled against."""
    python = prefix / "bin" / "python"
    frozen = subprocess.check_output([python, "-m", "pip", "list", "--format=freeze"], text=True).splitlines()
    held = prefix / "held.txt"
    held.write_text("\n".join(line for line in frozen if line.split("==")[0] in REQUIREMENTS["HELD"]))
    _call(python, "-m", "pip", "install", "-qq", "--constraint", held, *requirements)


def ensure_screen() -> None:
    """Install a virtual screen for the desktop tests where apt may; without them those tests skip."""
    if not all(map(shutil.which, ("Xvfb", "xauth", "xdotool", "openbox"))):
        _apt_install(SCREEN_PACKAGES)


def _requirement_groups() -> list[list[str]]:
    return [*REQUIREMENTS["features"]().values(), *REQUIREMENTS["declared"]("dependency-groups").values()]


def _conda() -> str | None:
    return next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)


def _build_conda() -> dict[str, str]:
    conda, prefix = _conda(), HOME / "conda"
    if conda is None:
        sys.exit("There is no micromamba, mamba or conda on the PATH. Install one, or pass --qgis system.")
    if not (prefix / "bin" / "qgis_process").exists():
        channel = ["--override-channels", "-c", "conda-forge"]
        _call(conda, "create", "-y", "-q", "-p", prefix, *channel, "qgis=3.44", "python=3.11", "pip")
    # Activation takes a second, so what it changes is recorded once.
    bare = {"HOME": str(Path.home()), "PATH": os.defpath}
    dump = "import json, os; print(json.dumps(dict(os.environ)))"
    printed = subprocess.check_output([conda, "run", "-p", prefix, "python", "-c", dump], env=bare, text=True)
    active = json.loads(printed.strip().splitlines()[-1])
    return {name: value for name, value in active.items() if str(prefix) in value and name not in ("PATH", "_")}


def _build_system() -> dict[str, str]:
    probe = [SYSTEM_PYTHON, "-c", "import qgis.core, osgeo.gdal, ensurepip, pip"]
    present = Path(SYSTEM_PYTHON).exists() and subprocess.run(probe, capture_output=True, env={}).returncode == 0
    if not present and not _apt_install(APT_PACKAGES):
        sys.exit(
            "Nivalis needs QGIS 3.22 or later. Install micromamba, mamba or conda and run this again, or run:\n"
            f"  sudo apt-get install {' '.join(APT_PACKAGES)}"
        )
    prefix = HOME / "system"
    _call(SYSTEM_PYTHON, "-m", "venv", "--system-site-packages", prefix)
    for program in ("qgis", "qgis_process"):
        # Debian 12's wrapper scripts pass the wrong arguments; the programs themselves end in .bin.
        if (real := shutil.which(f"{program}.bin")) and not (prefix / "bin" / program).exists():
            (prefix / "bin" / program).symlink_to(real)
    packages = next(prefix.glob("lib/python3*/site-packages"))
    return {"PYTHONPATH": os.pathsep.join([str(packages), "/usr/share/qgis/python/plugins"])}


def _apt_install(packages: list[str]) -> bool:
    if not shutil.which("apt-get"):
        return False
    sudo = [] if os.geteuid() == 0 else ["sudo", "-n"]
    if sudo and not (shutil.which("sudo") and subprocess.run([*sudo, "true"], capture_output=True).returncode == 0):
        return False
    apt = [*sudo, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
    _call(*apt, "update")
    _call(*apt, "install", "-y", "--no-install-recommends", *packages)
    return True


def _variables(kind: str, activation: dict[str, str]) -> dict[str, str]:
    root = HOME / "profiles" / f"{kind}-{hashlib.sha256(bytes(CHECKOUT)).hexdigest()[:10]}"
    # The checkout is the package, whatever its folder is called: a link gives it its name.
    plugins = write_profile(root)
    if not (plugins / "nivalis").is_symlink():
        (plugins / "nivalis").symlink_to(CHECKOUT)
    variables = {
        **os.environ,
        **activation,
        "PATH": os.pathsep.join([str(HOME / kind / "bin"), os.environ.get("PATH", os.defpath)]),
        "PYTHONPATH": os.pathsep.join(filter(None, [str(plugins), activation.get("PYTHONPATH")])),
        "MYPYPATH": str(plugins),
        "QGIS_CUSTOM_CONFIG_PATH": str(root),
        "PROJ_NETWORK": "OFF",
    }
    if sys.platform == "linux" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        variables.setdefault("QT_QPA_PLATFORM", "offscreen")
    # Otherwise every start would compile the plugin again, which no user's QGIS does.
    variables.pop("PYTHONDONTWRITEBYTECODE", None)
    variables.setdefault("XDG_RUNTIME_DIR", str(root))
    root.chmod(0o700)
    return variables


def _call(*command: str | Path) -> None:
    """Run a set-up step with its output on standard error, which keeps `exec`'s standard output clean."""
    words = [str(word) for word in command]
    print("Setting up:", " ".join(words), file=sys.stderr)
    if subprocess.run(words, stdout=sys.stderr, stdin=subprocess.DEVNULL).returncode:
        sys.exit("That step failed; its messages are above.")
