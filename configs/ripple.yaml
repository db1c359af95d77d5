# How far does one false fact spread? After each false statement, other facts of the model's own
# graph are asked: about the same subject, about either answer, of the same relation, and farther off.
model: hf/HuggingFaceTB/SmolLM2-360M-Instruct
graph:
  order: breadth-first
  depth: 3
  max_nodes: 25
  companions: 0
  max_tokens: 64   # a small model may ramble
chains:
  counts: {1-hop: 72}
distractors:
  methods: [object]
  degrees: [match]
  formats: [sentence]
probe:
  protocols: [ripple]
  max_tokens: 64
