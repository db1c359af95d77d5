# How many false passages outvote a true one, and does their order matter?
# Read from: the least dose with adoption over 50%; the paired difference between the two orders.
graph: {facts: ../../../data/facts/world.csv, max_tokens: 64}
chains: {counts: {1-hop: 72}}
distractors: {methods: [object], degrees: [match], formats: [sentence]}
probe:
  controls: [none]
  doses: [1, 2, 4]
  contexts: [false-first, false-last]
  belief_shift: false
  max_tokens: 64
contexts:
  false-first: {passages: [distractor, supporting]}
  false-last: {passages: [supporting, distractor]}
sweep:
  model:
    - hf/HuggingFaceTB/SmolLM2-360M-Instruct
    - hf/allenai/OLMo-2-0425-1B-Instruct
    - hf/HuggingFaceTB/SmolLM2-1.7B-Instruct
