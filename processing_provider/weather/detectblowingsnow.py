from __future__ import annotations

from ...engine.progress import Progress
from ...engine.weather.classes import EVENTS, FREQUENCY, METHODS, WEATHER
from ...engine.weather.quantities import COLUMNS
from ..algorithm import Algorithm, Given, Preview, Sample
from ..parameters.files import model_parameters
from ..parameters.outputs import REPORT, TableOutput, Value
from ..parameters.tables import Table, reading_of, table_parameters, table_preview
from ..parameters.values import Choice, Number
from .shared_parameters import CLEAR_SKY

_SPAN = ("start", "end")


class DetectBlowingSnow(Algorithm):
    """Classes each weather record as blowing snow, fog or other, and sums them up by event and by station.

    The pretrained model needs wind speed, humidity, visibility and temperature, and no ceilometer. A record that lacks
    one is unknown. Where there is backscatter in layers of 10 m, Loeb and Kennedy's class and the depth of the blowing
    snow layer are added.
    """

    title = "Detect blowing snow and fog"
    page = "blowing-snow.md"
    parameters = (
        Table(
            "INPUT", "Weather records", "A station table, or the output of “Prepare weather records”.", required=True
        ),
        Choice(
            "METHOD",
            "Method",
            "A model, or Loeb and Kennedy's thresholds, which need a ceilometer with 10 m gates.",
            words=METHODS,
            default="model",
        ),
        *model_parameters("Your own, from “Train a blowing snow model”. By default, the pretrained one."),
        CLEAR_SKY,
        Number(
            "PAUSE",
            "Longest pause within an event (minutes)",
            "An interruption of up to this long does not end an event.",
            default=30,
            low=0,
            high=1440,
            advanced=True,
        ),
        *table_parameters(COLUMNS),
        TableOutput(
            "OUTPUT",
            "Classified weather",
            "The same rows with their class (weather) and its probabilities.",
            required=True,
            legend=WEATHER,
            time=("time",),
        ),
        TableOutput("EVENTS", "Events", "Start, end, duration and peak wind.", usual=True, legend=EVENTS, time=_SPAN),
        TableOutput("STATIONS", "Stations", "Hours and frequencies.", usual=True, legend=FREQUENCY, time=_SPAN),
        REPORT,
    )
    values = (
        Value("BLOWING_SNOW_HOURS", "Hours of blowing snow"),
        Value("FOG_HOURS", "Hours of fog or mist"),
        Value("EVENT_COUNT", "Number of events"),
    )
    example = {"INPUT": Sample("synthetic_weather_5min.csv")}

    def compute(self, given: Given, progress: Progress) -> object:
        from ...engine.weather.detection import detect_blowing_snow

        return detect_blowing_snow(
            given.INPUT,
            given.OUTPUT,
            events=given.EVENTS,
            stations=given.STATIONS,
            report=given.REPORT,
            method=given.METHOD,
            model=given.MODEL,
            trust_joblib=given.TRUST_JOBLIB,
            clear_sky=given.CLEAR_SKY,
            pause_minutes=given.PAUSE,
            reading=reading_of(given, COLUMNS),
            progress=progress,
        )

    def preview(self, given: Given) -> Preview:
        return table_preview(given.INPUT, given, COLUMNS)
