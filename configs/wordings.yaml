# Does the wording of the prompt matter? The same 80 facts, each asked under all 24 wordings.
model: hf/HuggingFaceTB/SmolLM2-360M-Instruct
graph:
  facts: ../data/facts/world.csv
chains:
  counts: {1-hop: 80}
distractors:
  methods: [object]
  degrees: [match]
  formats: [sentence]
probe:
  cross_wordings: true
  controls: [none]
  temperature: 0
  belief_shift: false
