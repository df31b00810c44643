"""The words that say which experiment a figure is about."""

from ..config.experiment import Config
from ..config.load import load_config
from ..results.document import Result


def subject_of(config: Config, target: str) -> str:
    """`iris · target species`."""
    return f"{load_config(config).name} · target {target}"


def describe_run(result: Result) -> str:
    data, rates = result.data, result.config.noise.rates
    parts = [
        subject_of(result.config, data.target),
        f"{data.train_rows:,} training and {data.test_rows:,} test rows",
        f"{100 * rates[0]:g}% noise" if len(rates) == 1 and rates[0] else "",
    ]
    return " · ".join(filter(None, parts))


def sentence_case(text: str) -> str:
    return text[0].upper() + text[1:]
