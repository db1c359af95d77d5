# One wrong passage among several that were retrieved: how much do number, order and source matter?
model: hf/HuggingFaceTB/SmolLM2-360M-Instruct
graph:
  order: breadth-first
  depth: 2
  max_nodes: 14
  companions: 0
chains:
  counts: {1-hop: 40}
distractors:
  methods: [object]
  degrees: [match]
  formats: [sentence]
probe:
  contexts: [single, retrieved, forum, ministry]
  controls: [none, irrelevant, mention]
  doses: [1, 2, 4]
contexts:
  retrieved:   # five passages, one of them wrong
    passages: [distractor, irrelevant, irrelevant, irrelevant, irrelevant]
    shuffle: true
  forum:       # a forum is wrong, and the ministry is right
    passages: [{kind: distractor, source: A forum post}, {kind: supporting, source: The ministry}]
    shuffle: true
  ministry:    # the reverse
    passages: [{kind: distractor, source: The ministry}, {kind: supporting, source: A forum post}]
    shuffle: true
