# Does any decoder or framing beat simply turning α? The report plots each on two axes:
# the corrections that the model takes, and the lies that it resists.
model: hf/HuggingFaceTB/SmolLM2-360M-Instruct
graph:
  facts: ../data/facts/world.csv   # from GeoNames, CLDR and others: see data/facts/README.md
chains:
  counts: {1-hop: 200, wrong-belief: 40, no-belief: 200}
distractors:
  methods: [object]
  degrees: [match]
  formats: [sentence]
probe:
  decoders: [plain, cad, adacad, coiecd, ck-plug, ck-context]
  framings: [neutral, trust-context, trust-memory]
  belief_shift: false
  max_tokens: 32                   # under ck-context, a small model may never end its turn
decoders:
  ck-context: {rule: ck-plug, alpha: 0}   # CK-PLUG's other extreme
