"""What each column of a flight table is for."""

from dataclasses import dataclass

from refmodel.names import listing


@dataclass(frozen=True)
class Roles:
    unit: str | None = None
    cycle: str | None = None
    label: str | None = None
    nominal: str | None = None
    conditions: tuple[str, ...] = ()
    sensors: tuple[str, ...] = ()  # Numeric evidence.
    categories: tuple[str, ...] = ()  # Categorical evidence.
    indicators: tuple[str, ...] = ()
    rul: str | None = None
    failed: str | None = None
    phase: str | None = None
    advice: str = ""  # What to ask the user before anything is learned with these roles.

    @property
    def features(self) -> tuple[str, ...]:
        return self.sensors + self.categories

    def __str__(self) -> str:
        always = {"unit": self.unit, "cycle": self.cycle, "label": self.label, "nominal": self.nominal}
        always |= {"conditions": listing(self.conditions), "features": listing(self.features, 20)}
        optional = {"indicators": listing(self.indicators), "categorical": listing(self.categories)}
        optional |= {"remaining life": self.rul or "", "failed": self.failed or "", "phase": self.phase or ""}
        shown = always | {role: value for role, value in optional.items() if value}
        return "; ".join(f"{role}: {value or 'none'}" for role, value in shown.items())
