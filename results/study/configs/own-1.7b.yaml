# SmolLM2-1.7B-Instruct on its own graphs.
model: hf/HuggingFaceTB/SmolLM2-1.7B-Instruct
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
  order: breadth-first
  depth: 5
  max_nodes: 60
  companions: 3
chains:
  counts: {2-hop: 24, 3-hop: 14, 1-1-0: 10}
distractors:
  paragraph_structures: [2-hop]
