# A small run in German: about 3 minutes and 11 GB on 2 cores.
# This model knows only some German. A multilingual one gives a larger graph.
model: hf/HuggingFaceTB/SmolLM2-1.7B-Instruct
language: de
graph:
  order: breadth-first
  depth: 2
  max_nodes: 7
  companions: 0
chains:
  counts: {2-hop: 8}
distractors:
  formats: [sentence]
