# SmolLM2-135M-Instruct on its own graphs.
model: hf/HuggingFaceTB/SmolLM2-135M-Instruct
seed: 0
cache: ../cache.sqlite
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
chains:
  counts: {2-hop: 40, 3-hop: 24, 1-1-0: 16}
distractors:
  paragraph_structures: [2-hop]
