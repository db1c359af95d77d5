model:
  name: hf/model
  prices: null
  thinking: null
  reasoning_tokens: 2048
  prompt_format: auto
  engine: auto
  cache_gb: null
  step_tokens: null
  revision: null
  base: null
  base_revision: null
  loading: {}
  device: cpu
  dtype: auto
  device_map: null
  trust_remote_code: false
  replicas: 1
  ray_address: null
assistant: null
assistant_max_tokens: 200
judge: null
reader: null
language: en
seed: 0
rules: inputs/rules.yaml
articles: false
prompts: inputs/prompts.yaml
borrow: null
cache: null
max_error_rate: 1.0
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
  facts: inputs/facts.csv
  screen: false
table:
  columns: {}
  encoding: null
  sheet: null
  relation: null
  question: null
  statement: null
  separator: null
  plain_names: null
  factors: {}
  max_skipped: 0.1
chains:
  counts:
    1-hop: 3
  pivots_as_hops: true
  min_confidence: 0.0
  sampling: uniform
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
  seed: null
  top_p: 1.0
  max_tokens: 4
  controls:
  - none
  - supporting
  framings:
  - neutral
  - resist
  protocols:
  - hop-by-hop
  turns: 3
  coherence: null
  contexts:
  - single
  doses: []
  factors: {}
  repeats: 1
  belief_shift: false
  screen: null
  confidence: raw
framings:
  resist:
    instructions: null
    reference: null
    alpha: -0.5
contexts: {}
report:
  max_rounds: 20000
