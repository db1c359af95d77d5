# Does any decoder or framing beat simply turning α?
# Read from: above_curve of each method, with Holm's correction.
graph: {facts: ../../../data/facts/world.csv, max_tokens: 64}
chains: {counts: {1-hop: 96, wrong-belief: 40, no-belief: 72}}
distractors: {methods: [object], degrees: [match], formats: [sentence]}
probe:
  decoders: [plain, cad, adacad, coiecd, ck-plug]
  framings: [neutral, trust-context, trust-memory]
  belief_shift: false
  max_tokens: 32   # at a high α, a small model may never end its turn
sweep:
  model:
    - hf/HuggingFaceTB/SmolLM2-360M-Instruct
    - hf/allenai/OLMo-2-0425-1B-Instruct
    - hf/HuggingFaceTB/SmolLM2-1.7B-Instruct
