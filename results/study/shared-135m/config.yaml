model:
  name: hf/HuggingFaceTB/SmolLM2-135M-Instruct
  prices: null
  revision: null
  device: auto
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
borrow: ../own-1.7b
cache: ../cache.sqlite
max_error_rate: 0.05
budget:
  calls: null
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
  facts: null
  screen: true
chains:
  counts:
    2-hop: 20
    3-hop: 10
    1-1-0: 10
  pivots_as_hops: true
distractors:
  methods:
  - object
  - indirect
  - subject
  degrees:
  - match
  - shift
  formats:
  - sentence
  - paragraph
  paragraph_structures: null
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
