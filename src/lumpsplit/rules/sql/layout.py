"""What a query reads and which columns it gives, with every name quoted."""

from dataclasses import dataclass


@dataclass(frozen=True)
class QueryLayout:
    table: str
    columns: list[str] | None  # the table's, if they are known
    renamed: dict[str, str]  # NAME_before for each column that is known to be named like a target
    may_clash: dict[str, str]  # the same for the other targets, if the table's columns are unknown
    targets: dict[str, str]  # the working column of each
    order: str | None  # the working column that puts the rows back in the table's order

    def target_columns(self) -> list[str]:
        return [f"{working} AS {name}" for name, working in self.targets.items()]

    @property
    def order_by(self) -> str:
        return "" if self.order is None else f"\nORDER BY {self.order}"
