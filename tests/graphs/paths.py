"""Each graphical criterion as it is defined, by walking every path and trying every set."""

from itertools import combinations, pairwise

from symcausal.graphs.graph import Graph
from tests import oracle


def draw(rng, largest=7, arcs=0.15, hidden=0.15):
    """A graph whose variables are listed out of causal order, and its observed ones, shuffled."""
    diagram = oracle.random_diagram(rng, rng.randint(4, largest), rng.uniform(0.2, 0.6), arcs)
    names = rng.sample(diagram.variables, len(diagram.variables))
    latent = [name for name in names[4:] if rng.random() < hidden]
    graph = Graph.from_edges(diagram.directed, diagram.bidirected, variables=names, latent=latent)
    return graph, [name for name in names if name not in latent]


def split(rng, names):
    """Two small sets, and the names that are left."""
    i = rng.choice((1, 1, 2))
    j = i + rng.choice((1, 1, 2))
    return set(names[:i]), set(names[i:j]), names[j:]


def subsets(names):
    return [frozenset(s) for size in range(len(names) + 1) for s in combinations(names, size)]


def minimal(sets):
    return [each for each in sets if not any(other < each for other in sets)]


def listed(sets):
    return sorted(map(sorted, sets))


def descendants(graph, names):
    found = set(names)
    for _ in graph.variables:
        found |= {b for a, b in graph.directed if a in found}
    return found


def paths(graph, left, right):
    """Every path from `left` to `right` that does not come back to `left`."""
    steps = [(a, "->", b) for a, b in graph.directed] + [(b, "<-", a) for a, b in graph.directed]
    steps += [(a, "<->", b) for pair in graph.bidirected for a, b in (pair, pair[::-1])]
    found = [((name,), ()) for name in left]
    for nodes, arrows in found:
        found += [
            ((*nodes, b), (*arrows, arrow))
            for a, arrow, b in steps
            if a == nodes[-1] and b not in nodes and b not in left
        ]
    return [path for path in found if path[0][-1] in right]


def is_open(graph, path, given):
    for node, (before, after) in zip(path[0][1:], pairwise(path[1]), strict=False):
        if before.endswith(">") and after.startswith("<"):
            if not descendants(graph, [node]) & set(given):
                return False
        elif node in given:
            return False
    return True


def blocked(graph, some_paths, given):
    return not any(is_open(graph, path, given) for path in some_paths)


def is_causal(path):
    return set(path[1]) == {"->"}


def forbidden(graph, x, y):
    causal = [node for path in paths(graph, x, y) if is_causal(path) for node in path[0][1:]]
    return descendants(graph, causal)


def separators(graph, left, right, pool):
    every = paths(graph, left, right)
    return [each for each in subsets(pool) if blocked(graph, every, each)]


def adjustment_sets(graph, x, y, pool):
    others, barred = [p for p in paths(graph, x, y) if not is_causal(p)], forbidden(graph, x, y)
    return [z for z in subsets(pool) if not z & barred and blocked(graph, others, z)]


def front_door_sets(graph, x, y, pool):
    def back_doors(left, right):
        return [path for path in paths(graph, left, right) if path[1][0] != "->"]

    causal = [path for path in paths(graph, x, y) if is_causal(path)]
    return [
        z
        for z in subsets(pool)
        if all(z & set(nodes) for nodes, _ in causal)
        and blocked(graph, back_doors(x, z), ())
        and blocked(graph, back_doors(z, y), x)
    ]


def instrument_sets(graph, x, y, z, pool):
    barred = forbidden(graph, x, y)
    first_arrows = {path[0][:2] for path in paths(graph, x, y) if is_causal(path)}
    kept = [edge for edge in graph.directed if edge not in first_arrows]
    cut = Graph.from_edges(kept, graph.bidirected, variables=graph.variables)
    valid = [w for w in separators(cut, {z}, y, pool) if not (w | {z}) & barred]
    to_treatment = paths(graph, {z}, x)
    return valid, [w for w in valid if not blocked(graph, to_treatment, w)]


def independences(graph):
    names = sorted(graph.observed)
    return {
        (a, b, given)
        for a, b in combinations(names, 2)
        for given in separators(graph, {a}, {b}, [v for v in names if v not in (a, b)])
    }
