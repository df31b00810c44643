"""Settings: the one place that knows their names, defaults and limits.

`experiment.Config` holds them all, in groups from `dataset`, `model` and `boost`.
`load.load_config` makes one: it parses the file (`yaml_text`), converts its text (`values`),
applies any overrides (`merge`), and words any error (`validation`).
"""
