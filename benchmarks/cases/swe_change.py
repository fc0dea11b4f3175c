"""Daily SWE change, its trends, and training."""

import shutil

import numpy as np
from case import Case, real

CUBE = "swe/globsnow3-cubes/globsnow3_greatlakes_72x72_19991011_20130524.nc"


def _cube(folder):
    return shutil.copyfile(real(CUBE), folder / CUBE.rsplit("/", 1)[1])


def prepare_detection(folder, size):
    from onnx import load_from_string, numpy_helper

    from nivalis.engine.learning.loading import shipped

    cube = _cube(folder)
    graph = load_from_string(shipped("swe_change").path.read_bytes()).graph
    weights = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    convolutions = [weights[name] for node in graph.node if node.op_type == "Conv" for name in node.input[1:]]
    np.savez(f"{cube}.weights.npz", *convolutions)
    return {"INPUT": cube, "OUTPUT": folder / "change.csv", **({"END": "2000-06-30"} if size == "small" else {})}


def detect(values):
    from datetime import date

    from nivalis.engine.change.detection import detect_swe_change

    detect_swe_change(values["INPUT"], values["OUTPUT"], end=values.get("END") and date.fromisoformat(values["END"]))


def prepare_trends(folder, size):
    zones, first = (1, "2000") if size == "small" else (5, "1980")
    dates = np.arange(np.datetime64(f"{first}-01-01"), np.datetime64("2014-01-01"))
    similarity = 1 - np.random.default_rng(0).gamma(3, 0.015, (zones, len(dates)))
    rows = (
        f"z{zone},{day},{value:.6f}"
        for zone in range(zones)
        for day, value in zip(dates, similarity[zone], strict=True)
    )
    (folder / "change.csv").write_text("\n".join(["zone,date,similarity", *rows]))
    return {"INPUT": folder / "change.csv", "OUTPUT": folder / "trends.csv"}


def trends(values):
    from nivalis.engine.change.trends import swe_change_trends

    swe_change_trends(values["INPUT"], values["OUTPUT"])


def prepare_training(folder, size):
    months = "2" if size == "small" else "1-2"
    options = {"MONTHS": months, "EPOCHS": 1 if size == "small" else 3, "COMPARE": False, "REFIT": False}
    return {"INPUT": _cube(folder), "OUTPUT": folder / "model.onnx", **options}


def train(values):
    from nivalis.engine.change.training import train_swe_change

    options = {name.lower(): values[name] for name in ("MONTHS", "EPOCHS", "COMPARE", "REFIT")}
    train_swe_change([values["INPUT"]], values["OUTPUT"], **options)


CASES = [
    Case(
        "Detect SWE change",
        "detectswechange",
        {"small": "1 winter of 72 × 72 maps", "large": "14 winters of 72 × 72 maps"},
        prepare_detection,
        detect,
        {"PyTorch, pair by pair": "torch_pairs"},
    ),
    Case(
        "Trends in SWE change",
        "swechangetrends",
        {"small": "14 synthetic years", "large": "34 synthetic years in 5 zones"},
        prepare_trends,
        trends,
        {"pandas and pymannkendall": "pymannkendall_months"},
    ),
    Case(
        "Train a SWE change model",
        "trainswechange",
        {"small": "14 Februaries, 1 epoch", "large": "14 Januaries and Februaries, 3 epochs"},
        prepare_training,
        train,
        {"PyTorch": "torch_training"},
    ),
]
