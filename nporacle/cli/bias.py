"""The `--bias` option of `learn` and `spectrum`."""

from nporacle.errors import UsageError

__all__ = ["biases"]


def biases(text: str | None) -> list[float] | None:
    """The value of `--bias`: one chance for every input, or one each."""
    try:
        return None if text is None else [float(part) for part in text.split(",")]
    except ValueError:
        raise UsageError(f"--bias takes a probability such as 0.25, or several with commas, not {text!r}") from None
