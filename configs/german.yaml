# A small run in German, on a laptop. This model knows some German; a multilingual one knows more.
model: hf/HuggingFaceTB/SmolLM2-1.7B-Instruct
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
