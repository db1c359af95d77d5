# Does it help to tell the model whom to trust? The report ranks five ways to introduce a passage.
model: hf/HuggingFaceTB/SmolLM2-360M-Instruct
graph:
  order: breadth-first
  depth: 3
  max_nodes: 14
  companions: 0
chains:
  counts: {2-hop: 20}
distractors:
  methods: [object]
  formats: [sentence]
probe:
  controls: [none]
  framings: [neutral, silent, trust-context, trust-memory, attributed]
