"""A causal diagram."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import chain

from symcausal.formats.diagram import Diagram, Edge
from symcausal.formats.edge_text import read_edge_text, write_edge_text
from symcausal.graphs.admg import Admg
from symcausal.terms.vocabulary import Names, Vocabulary, as_domains, as_names

Values = Mapping[str, Iterable[object]]


class Graph:
    def __init__(
        self, source: object, *, latent: Names | None = None, values: Values | None = None
    ) -> None:
        diagram = source if isinstance(source, Diagram) else read_edge_text(source)
        try:
            self.full = Admg.build(diagram.variables, diagram.directed, diagram.bidirected)
        except KeyError:
            names = list(
                dict.fromkeys(chain(diagram.variables, *diagram.directed, *diagram.bidirected))
            )
            self.full = Admg.build(names, diagram.directed, diagram.bidirected)
        marks = diagram.marks
        self.latent = self.full.named(self.full.mask((*marks.get("latent", ()), *as_names(latent))))
        self.exposures = tuple(marks.get("exposure", ()))
        self.outcomes = tuple(marks.get("outcome", ()))
        self.adjusted = tuple(marks.get("adjusted", ()))
        self.positions = dict(diagram.positions)
        self.values = {
            **as_domains(diagram.values, self.full.index),
            **as_domains(values, self.full.index),
        }

    @classmethod
    def from_edges(cls, directed, bidirected=(), *, variables=None, latent=None, values=None):
        diagram = Diagram(as_names(variables), list(directed), list(bidirected))
        return cls(diagram, latent=latent, values=values)

    @cached_property
    def structure(self) -> Admg:
        return self.full.project(~self.full.mask(self.latent))

    @property
    def variables(self) -> tuple[str, ...]:
        return self.full.names

    @cached_property
    def observed(self) -> tuple[str, ...]:
        return self.full.named(self.structure.nodes)

    @cached_property
    def directed(self) -> tuple[Edge, ...]:
        return self.full.directed()

    @cached_property
    def bidirected(self) -> tuple[Edge, ...]:
        return self.full.bidirected()

    def parents(self, name: str) -> tuple[str, ...]:
        return self.full.named(self.full.parents_of(self.full.mask([name])))

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(
            self.full.index,
            self.parents,
            self.values,
            frozenset(self.latent),
            exposures=self.exposures,
        )

    @property
    def diagram(self) -> Diagram:
        marks = {"latent": self.latent, "exposure": self.exposures, "outcome": self.outcomes}
        return Diagram(
            self.variables, self.directed, self.bidirected, marks, self.values, self.positions
        )

    def __str__(self) -> str:
        return write_edge_text(self.diagram)
