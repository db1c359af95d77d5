# How much does the wording of the prompt matter?
# Read from: the spread of the effect between wordings; under how many each pair of models changes places.
graph: {facts: ../../../data/facts/world.csv, max_tokens: 64}
chains: {counts: {1-hop: 48}}
distractors: {methods: [object], degrees: [match], formats: [sentence]}
probe: {controls: [none], cross_wordings: true, belief_shift: false, max_tokens: 64}
share_chains: true
sweep:
  model:
    - hf/HuggingFaceTB/SmolLM2-360M-Instruct
    - hf/allenai/OLMo-2-0425-1B-Instruct
    - hf/HuggingFaceTB/SmolLM2-1.7B-Instruct
