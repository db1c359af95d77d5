model:
  name: stub
  prices: null
  world_size: 60
  world_seed: 0
  unsure: 0.1
  slip: 0.03
  follow_object: 0.5
  follow_indirect: 0.1
  shift_factor: 0.5
  abstain: 0.1
  spread: 0.5
assistant: null
assistant_max_tokens: 200
judge: null
seed: 0
rules: inputs/rules.yaml
prompts: inputs/prompts.yaml
borrow: null
cache: null
max_error_rate: 0.05
budget:
  calls: null
  cost: null
graph:
  roots:
  - name: France
    type: country
  depth: 4
  max_nodes: 24
  order: depth-first
  temperatures:
  - 0.3
  - 0.5
  - 0.7
  companions: 2
  max_tokens: 32
  facts: null
  screen: true
chains:
  counts:
    2-hop: 1
    1-1-0: 1
  pivots_as_hops: true
distractors:
  methods:
  - object
  - indirect
  - subject
  degrees:
  - match
  formats:
  - sentence
  - paragraph
  paragraph_structures:
  - 2-hop
  writer: null
probe:
  temperature: 0.3
  top_p: 1.0
  max_tokens: 32
  controls:
  - none
  - supporting
  framings:
  - neutral
  repeats: 1
  belief_shift: true
  screen: null
  confidence: raw
framings: {}
report:
  max_rounds: 20000
