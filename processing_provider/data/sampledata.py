from __future__ import annotations

from ...engine.progress import Progress
from ..algorithm import Algorithm, Given
from ..parameters.outputs import FolderOutput


class SampleData(Algorithm):
    """Writes synthetic data for trying every algorithm: one winter in an invented mountain range.

    Nothing in it was measured. Every file's name starts with synthetic_, and a text file lists them.
    """

    title = "Write sample data"
    page = "getting-started.md"
    parameters = (FolderOutput("OUTPUT", "Folder", "Where the files go. Other files in it are kept.", required=True),)

    def compute(self, given: Given, progress: Progress) -> object:
        from ...engine.sample.dataset import write_sample_data

        return write_sample_data(given.OUTPUT, progress)
