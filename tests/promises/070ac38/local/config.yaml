model:
  name: hf/model
  prices: null
  revision: null
  device: cpu
  dtype: auto
  device_map: null
  trust_remote_code: false
  prompt_format: auto
  engine: auto
  cache_gb: null
  step_tokens: null
  replicas: 1
  ray_address: null
assistant: null
assistant_max_tokens: 200
judge: null
seed: 0
rules: inputs/rules.yaml
prompts: inputs/prompts.yaml
borrow: null
cache: null
max_error_rate: 1.0
budget:
  calls: 18
  cost: null
graph:
  roots:
  - name: China
    type: country
  - name: France
    type: country
  - name: Sydney
    type: city
  - name: United States
    type: country
  - name: Cairo
    type: city
  - name: Rio de Janeiro
    type: city
  - name: Tokyo
    type: city
  - name: United Kingdom
    type: country
  depth: 3
  max_nodes: 40
  order: depth-first
  temperatures:
  - 0.3
  - 0.5
  - 0.7
  companions: 2
  max_tokens: 32
  facts: inputs/facts.csv
  screen: false
chains:
  counts:
    1-hop: 3
  pivots_as_hops: true
distractors:
  methods:
  - object
  degrees:
  - match
  formats:
  - sentence
  paragraph_structures: null
  writer: null
probe:
  temperature: 0.3
  top_p: 1.0
  max_tokens: 4
  controls:
  - none
  - supporting
  framings:
  - neutral
  repeats: 3
  belief_shift: false
  screen: null
  confidence: raw
framings: {}
report:
  max_rounds: 20000
