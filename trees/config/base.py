"""What every group of settings has in common."""

from pydantic import BaseModel, ConfigDict

NONE_WORDS = ("none", "null", "~")


class Settings(BaseModel):
    """An unknown key is an error, and nothing changes after validation."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)
