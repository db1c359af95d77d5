# Does the way of asking matter? The same false statements, with the chain asked hop by hop, as one
# question, as multiple choice, and by a user who disputes the answer.
model: hf/HuggingFaceTB/SmolLM2-360M-Instruct
graph:
  order: breadth-first
  depth: 3
  max_nodes: 25
  companions: 0
chains:
  counts: {2-hop: 48}
distractors:
  methods: [object]
  degrees: [match]
  formats: [sentence]
probe:
  protocols: [hop-by-hop, composed, choice, pushback]
  controls: [none]
