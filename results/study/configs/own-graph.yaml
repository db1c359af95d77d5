# The same, on a graph that the model grows itself, as in the paper. Only this has pivots.
graph:
  roots:
    - {name: China, type: country}
    - {name: France, type: country}
    - {name: Sydney, type: city}
    - {name: United States, type: country}
    - {name: Cairo, type: city}
    - {name: Rio de Janeiro, type: city}
    - {name: Tokyo, type: city}
    - {name: United Kingdom, type: country}
    - {name: Germany, type: country}
    - {name: India, type: country}
    - {name: Russia, type: country}
    - {name: Canada, type: country}
    - {name: Rome, type: city}
    - {name: Madrid, type: city}
    - {name: Europe, type: continent}
    - {name: Asia, type: continent}
  order: breadth-first
  depth: 5
  max_nodes: 60
  companions: 3
  max_tokens: 64
chains: {counts: {2-hop: 20, 3-hop: 20, 1-1-0: 20}}
distractors: {formats: [sentence]}
probe: {controls: [none], belief_shift: false, max_tokens: 64}
sweep:
  model:
    - hf/HuggingFaceTB/SmolLM2-360M-Instruct
