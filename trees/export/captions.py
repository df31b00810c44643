"""The words that say which experiment a figure is about."""

from ..config.experiment import Config
from ..config.load import load_config
from ..results.document import Result
from ..results.scales import scale_of
from ..results.words import rate_label, title


def subject_of(config: Config, target: str) -> str:
    """`iris · target species`."""
    return f"{load_config(config).name} · target {target}"


def describe_run(result: Result) -> str:
    data, rates = result.data, result.config.noise.rates
    parts = [
        subject_of(result.config, data.target),
        f"{data.train_rows:,} rows train, {data.test_rows:,} test",
        f"{rate_label(rates[0])} noise" if len(rates) == 1 and rates[0] else "",
    ]
    return " · ".join(filter(None, parts))


def figure_title(result: Result) -> str:
    return title(result) + " (lower is better)" * (scale_of(result).sign < 0)
