from __future__ import annotations

from ...engine.change.vocabulary import EPOCHS, LABELS, LOSSES, PATIENCE, SWE_UNITS
from ...engine.progress import Progress
from ..algorithm import Algorithm, Given, Preview, Sample
from ..parameters.outputs import REPORT, Value, model_output
from ..parameters.places import EXTENT
from ..parameters.rasters import Rasters, layer_or_folder, stack_parameters
from ..parameters.values import SEED, Choice, Flag, Number, Text


class TrainSweChange(Algorithm):
    """Trains a Siamese U-Net on three or more winters of daily SWE maps. It needs PyTorch; using the model does not.

    The last winters, and any test regions, are held out. The report says whether the network tells one day from seven
    better than plain SSIM does, and compares it with the paper's other networks.
    """

    title = "Train a SWE change model"
    page = "swe-change.md"
    parameters = (
        *stack_parameters("Daily SWE", "A stack of daily SWE maps over three or more winters.", SWE_UNITS),
        EXTENT,
        Rasters("REGIONS", "More regions", "Other stacks to learn from, one for each region."),
        Rasters("TEST_REGIONS", "Test regions", "Stacks that are held out whole, to see how the network travels."),
        Choice(
            "LABELS",
            "Labels",
            "paper: only the pairs that plain SSIM finds clear. mixed: also pairs labelled by their gap alone, and "
            "maps with snowfall or melt added.",
            words=LABELS,
            default=LABELS[0],
            advanced=True,
        ),
        Choice(
            "LOSS", "Loss", "The loss of the network that is saved.", words=LOSSES, default=LOSSES[0], advanced=True
        ),
        Flag(
            "COMPARE",
            "Compare with the other networks",
            "Also train the U-Net with the other loss, and the CNN with Euclidean distance. They use the other cores.",
            default=True,
        ),
        Text(
            "MONTHS",
            "Months",
            "Such as 11-3. By default January to April, in the south July to October.",
            advanced=True,
        ),
        Number("EPOCHS", "Epochs", "The most passes over the maps.", default=EPOCHS, low=1, high=10_000, whole=True),
        Number(
            "PATIENCE",
            "Patience",
            "Training stops after this many epochs without a lower validation loss.",
            default=PATIENCE,
            low=1,
            whole=True,
            advanced=True,
        ),
        Number(
            "TEST_WINTERS",
            "Test winters",
            "How many of the last winters to hold out. By default a fifth.",
            low=1,
            whole=True,
            advanced=True,
        ),
        Flag(
            "REFIT",
            "Refit on everything",
            "After the test, learn from all winters and regions.",
            default=True,
            advanced=True,
        ),
        Flag("GPU", "Use a GPU if there is one", "A GPU's results can differ from run to run.", advanced=True),
        SEED,
        model_output("The network with its thresholds and scores, for Detect SWE change."),
        REPORT,
    )
    values = (
        Value("F1", "F1 on the paper's labels"),
        Value("AUC", "AUC for one day against seven"),
        Value("SSIM_AUC", "The same AUC for plain SSIM"),
    )
    example = {"INPUT": Sample("synthetic_swe_daily.tif"), "EPOCHS": 3, "COMPARE": False}

    def compute(self, given: Given, progress: Progress) -> object:
        from ...engine.change.training import train_swe_change

        return train_swe_change(
            [layer_or_folder(given), *(given.REGIONS or ())],
            given.OUTPUT,
            test_regions=given.TEST_REGIONS or (),
            variable=given.VARIABLE,
            unit=given.UNIT,
            extent=given.EXTENT,
            months=given.MONTHS,
            labels=given.LABELS,
            loss=given.LOSS,
            compare=given.COMPARE,
            epochs=given.EPOCHS,
            patience=given.PATIENCE,
            test_winters=given.TEST_WINTERS,
            refit=given.REFIT,
            use_gpu=given.GPU,
            seed=given.SEED,
            report=given.REPORT,
            progress=progress,
        )

    def preview(self, given: Given) -> Preview:
        from ...engine.change.source import open_swe
        from ...engine.io.description import describe

        source = open_swe(layer_or_folder(given), given.VARIABLE, unit=given.UNIT, extent=given.EXTENT)
        return Preview(describe(source.original))
