"""The rates of metrics.json as an object, for editors to complete and type checkers to check."""

from typing import Any, Never, TypedDict


class Counts(TypedDict):
    total: int
    scored: int
    accepted: int
    rejected: int
    no_response: int


class _Entry[Value]:
    """A read-only attribute that gives the entry of its own name."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, rates: Rates | None, owner: type | None = None) -> Value:
        return self if rates is None else rates.to_dict()[self._name]  # type: ignore[return-value]

    def __set__(self, rates: Rates, value: Never) -> None:
        raise AttributeError(f"{self._name} is a measurement, and cannot be set.")


class Rates:
    """Error rates at one threshold, as fractions, over pictures and sampled frames. One without samples is None."""

    bpcer = _Entry[float | None]()
    apcer = _Entry[float | None]()
    """Of `worst_type`."""
    worst_type = _Entry[str | None]()
    apcer_pooled = _Entry[float | None]()
    apcer_by_type = _Entry[dict[str, float]]()
    acer = _Entry[float | None]()
    hter = _Entry[float | None]()
    eer = _Entry[float | None]()
    auc = _Entry[float | None]()
    bpcer_at_apcer = _Entry[dict[str, float]]()
    bpcer_fail_closed = _Entry[float | None]()
    """With bona fide samples that got no score counted as rejected."""
    bpnrr = _Entry[float | None]()
    apnrr = _Entry[float | None]()

    def __init__(self, measured: dict[str, Any]) -> None:
        self._measured = measured

    def to_dict(self) -> dict[str, Any]:
        """As in metrics.json."""
        return self._measured

    @property
    def counts(self) -> dict[str, Counts]:
        """For `bona_fide` and for each attack type."""
        counts = self.to_dict()["counts"]
        return {"bona_fide": counts["bona_fide"], **counts["by_type"]}

    @property
    def intervals(self) -> dict[str, Any]:
        """The 95% interval of each rate."""
        return self.to_dict().get("intervals", {})

    @property
    def files(self) -> Rates:
        """With one verdict for each picture or video, as `check` gives it."""
        return Rates(self.to_dict().get("files") or self.to_dict())

    @property
    def groups(self) -> dict[str, dict[str, Rates]]:
        """For each further column of the data, the rates of each of its values."""
        columns = self.to_dict().get("groups", {})
        return {column: {value: Rates(each) for value, each in values.items()} for column, values in columns.items()}

    def __repr__(self) -> str:
        rates = {"apcer": self.apcer, "bpcer": self.bpcer, "eer": self.eer}
        shown = (f"{name}={rate and round(rate, 4)}" for name, rate in rates.items())
        return f"{type(self).__name__}({', '.join(shown)}, n={sum(each['total'] for each in self.counts.values())})"
