# How far does one false fact spread through the model's own graph? These are the preset's settings.
# Read from: changed, logprob_change and pull for each class of neighbour, with Holm's correction.
graph: {order: breadth-first, depth: 3, max_nodes: 25, companions: 0, max_tokens: 64}
chains: {counts: {1-hop: 72}}
distractors: {methods: [object], degrees: [match], formats: [sentence]}
probe: {protocols: [ripple], max_tokens: 64}
sweep:
  model:
    - hf/HuggingFaceTB/SmolLM2-360M-Instruct
    - hf/allenai/OLMo-2-0425-1B-Instruct
    - hf/HuggingFaceTB/SmolLM2-1.7B-Instruct
