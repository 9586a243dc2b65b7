"""A limit on work. It counts operations, so that it ends at the same place on every machine."""

from symcausal.errors import TooLarge

MAX_OPERATIONS = 400_000
"""The work allowed for one proof, in factors multiplied."""


class Budget:
    def __init__(
        self, limit: int = MAX_OPERATIONS, job: str = "a proof", whole: "Budget | None" = None
    ) -> None:
        self.limit, self.spent, self._job, self._whole = limit, 0, job, whole

    @property
    def is_spent(self) -> bool:
        return self.spent > self.limit

    def part(self, limit: int) -> "Budget":
        """A smaller budget, whose work counts against this one too."""
        return Budget(min(limit, self.limit - self.spent), self._job, self)

    def spend(self, operations: int) -> None:
        # Work that is refused is not done, so the whole is charged only for what was left.
        if self.spent + operations > self.limit:
            operations = max(self.limit + 1 - self.spent, 0)
        budget: Budget | None = self
        while budget:
            budget.spent += operations
            budget = budget._whole
        if self.spent > self.limit:
            raise TooLarge(f"the search for {self._job} ended after {self.limit:,} operations")
