"""build-pkg: the model's knowledge graph, drawn out one fact at a time."""
