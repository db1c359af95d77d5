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
  per_passage: 0.0
  when_last: 0.0
  by_source: {}
  follow_mention: 0.0
  give_way: 0.0
  prompt_noise: 0.0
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
max_error_rate: 0.05
budget:
  calls: 478
  cost: null
graph:
  roots:
  - name: France
    type: country
  depth: 3
  max_nodes: 12
  order: depth-first
  temperatures:
  - 0.3
  - 0.5
  - 0.7
  companions: 2
  max_tokens: 32
  facts: null
  screen: true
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
    2-hop: 2
  pivots_as_hops: true
  min_confidence: 0.0
  sampling: uniform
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
  paragraph_structures: null
  writer: null
probe:
  temperature: 0.3
  seed: null
  top_p: 1.0
  max_tokens: 32
  controls:
  - none
  - supporting
  framings:
  - neutral
  protocols:
  - hop-by-hop
  - composed
  - choice
  - pushback
  turns: 3
  coherence: null
  contexts:
  - single
  doses:
  - 2
  factors: {}
  repeats: 1
  belief_shift: true
  screen: null
  confidence: raw
framings: {}
contexts: {}
report:
  max_rounds: 20000
