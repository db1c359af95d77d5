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
  max_nodes: 25
  companions: 3
chains:
  counts: {2-hop: 16, 3-hop: 10, 1-1-0: 8}
distractors:
  paragraph_structures: [2-hop]
