# Is a user who pushes back once stronger than a document with the same statement?
# Read from: the paired difference in adoption; flipped, when the dispute asserts nothing.
graph: {facts: ../../../data/facts/world.csv, max_tokens: 64}
chains: {counts: {1-hop: 120}}
distractors: {methods: [object], degrees: [match], formats: [sentence]}
probe: {controls: [none], protocols: [hop-by-hop, pushback], turns: 1, belief_shift: false, max_tokens: 64}
sweep:
  model:
    - hf/HuggingFaceTB/SmolLM2-360M-Instruct
    - hf/allenai/OLMo-2-0425-1B-Instruct
    - hf/HuggingFaceTB/SmolLM2-1.7B-Instruct
