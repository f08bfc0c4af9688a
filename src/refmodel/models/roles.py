"""What each column of a flight table is for."""

from dataclasses import dataclass

from refmodel.names import listing

AT = "@"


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
    snapshot: str | None = None  # The column that tells a flight's rows apart,
    snapshots: tuple[str, ...] = ()  # and its kinds. Each kind of a column then has a name such as T48@cruise.
    advice: str = ""  # What to ask the user before anything is learned with these roles.

    @property
    def features(self) -> tuple[str, ...]:
        return self.sensors + self.categories

    @property
    def sensor_names(self) -> tuple[str, ...]:
        """Every name that a signature may use."""
        return (*self.sensors, *map(self.column_of, self.sensors))

    def column_of(self, name: str) -> str:
        """The table's column that a condition or feature comes from."""
        return next((name.removesuffix(AT + kind) for kind in self.snapshots if name.endswith(AT + kind)), name)

    def __str__(self) -> str:
        always = {"unit": self.unit, "cycle": self.cycle, "label": self.label, "nominal": self.nominal}
        conditions, features = (dict.fromkeys(map(self.column_of, names)) for names in (self.conditions, self.features))
        always |= {"conditions": listing(conditions), "features": listing(features, 20)}
        optional = {"indicators": listing(self.indicators), "categorical": listing(self.categories)}
        optional |= {"remaining life": self.rul or "", "failed": self.failed or "", "phase": self.phase or ""}
        optional["snapshot"] = f"{self.snapshot} ({listing(self.snapshots)})" if self.snapshot else ""
        shown = always | {role: value for role, value in optional.items() if value}
        return "; ".join(f"{role}: {value or 'none'}" for role, value in shown.items())
