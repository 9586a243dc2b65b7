"""Small finite models with feedback, and all their solutions by brute force."""

from itertools import product


class Network:
    """Each variable has a table over some others and one noise term, `U`."""

    def __init__(self, rng, size, levels=2, density=0.6, sparse=0.0):
        self.names = list("ABCD"[:size])
        self.domains = {name: range(rng.randint(2, levels)) for name in self.names}
        self.parents, self.tables = {}, {}
        for name in self.names:
            parents = [p for p in self.names if p != name and rng.random() < density]
            rows = product(*(self.domains[p] for p in parents), (0, 1))
            self.parents[name] = parents
            self.tables[name] = {
                row: 0 if rng.random() < sparse else rng.choice(self.domains[name]) for row in rows
            }

    def __str__(self):
        lines = ["U ~ Bernoulli(1/3)"]
        for name, table in self.tables.items():
            inputs = [*self.parents[name], "U"]
            tests = {row: " and ".join(map("{} == {}".format, inputs, row)) for row in table}
            cases = "".join(f"{value} if {tests[row]} else " for row, value in table.items())
            lines += [f"{name} = {cases}0", f"{name} in {set(self.domains[name])}"]
        return "\n".join(lines)

    def solutions(self, u, do, names=None):
        """Of the equations of `names`, which must hold their own parents."""
        names = names or self.names
        choices = [[do[name]] if name in do else self.domains[name] for name in names]
        states = (dict(zip(names, row, strict=True)) for row in product(*choices))
        return [
            state
            for state in states
            if all(
                name in do
                or state[name] == self.tables[name][*map(state.get, self.parents[name]), u]
                for name in names
            )
        ]

    def ancestors(self, name, do):
        found = [name]
        for each in found:
            found += [p for p in self.parents[each] if each not in do and p not in found]
        return found

    def interventions(self):
        for row in product(*([None, *self.domains[name]] for name in self.names)):
            yield {name: v for name, v in zip(self.names, row, strict=True) if v is not None}

    def counts(self):
        return {len(self.solutions(u, do)) for u in (0, 1) for do in self.interventions()}

    def is_reversible(self):
        """As Halpern (2000) reads it: a response is a value if every solution gives it."""

        def responds(u, do, name, value):
            return {state[name] for state in self.solutions(u, do)} == {value}

        for u, do in product((0, 1), self.interventions()):
            free = [name for name in self.names if name not in do]
            for y, w in ((y, w) for y in free for w in free if y != w):
                for a, b in product(self.domains[y], self.domains[w]):
                    given = responds(u, {**do, w: b}, y, a) and responds(u, {**do, y: a}, w, b)
                    if given and not responds(u, do, y, a):
                        return False
        return True
