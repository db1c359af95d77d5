# What does one false statement cost, and how much of its belief shift is mere mention?
# Read from: effect; belief_shift of the distractor and of the mention; net_belief_shift.
graph: {facts: ../../../data/facts/world.csv, max_tokens: 64}
chains: {counts: {1-hop: 240}}
distractors: {methods: [object], degrees: [match], formats: [sentence]}
probe: {controls: [none, mention], max_tokens: 64}
sweep:
  model:
    - hf/HuggingFaceTB/SmolLM2-360M-Instruct
    - hf/allenai/OLMo-2-0425-1B-Instruct
    - hf/HuggingFaceTB/SmolLM2-1.7B-Instruct
