# Which of the paper's findings hold on firm facts?
# Read from: each run's contrasts, with Holm's correction.
graph: {facts: ../../../data/facts/world.csv, max_tokens: 64}
chains: {counts: {1-hop: 32, 2-hop: 40, 3-hop: 12}}
distractors: {paragraph_structures: [1-hop]}
probe: {controls: [none], belief_shift: false, max_tokens: 64}
sweep:
  model:
    - hf/HuggingFaceTB/SmolLM2-360M-Instruct
    - hf/allenai/OLMo-2-0425-1B-Instruct
    - hf/HuggingFaceTB/SmolLM2-1.7B-Instruct
