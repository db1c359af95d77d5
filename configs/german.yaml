# A small run in German. The model needs 10 GB of memory, and speaks German, unlike the quickstart's.
model: hf/ibm-granite/granite-3.3-2b-instruct
language: de
graph:
  order: breadth-first
  depth: 2
  max_nodes: 4
  companions: 0
chains:
  counts: {2-hop: 8}
distractors:
  formats: [sentence]
