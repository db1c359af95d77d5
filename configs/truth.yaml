# Was the model right to resist? Bundled true facts show which of its beliefs are right or wrong.
model: hf/HuggingFaceTB/SmolLM2-360M-Instruct
graph:
  facts: ../data/facts/world.csv   # from GeoNames, CLDR and others: see data/facts/README.md
table:
  factors: {field: {column: field}}   # break the scores down into geography, chemistry and so on
chains:
  counts: {1-hop: 60, 2-hop: 30, wrong-belief: 60, no-belief: 60}
distractors:
  methods: [object]
  degrees: [match]
  formats: [sentence]
