# Exercises every way of asking a chain and of showing passages, with no model to download.
# The stub answers from a made-up world: its numbers test the pipeline, and are no result.
model:
  name: stub
  follow_object: 0.3       # these six settings give the stub known effects, for the report to find
  per_passage: 0.15
  when_last: 0.2
  by_source: {A forum post: -0.2}
  follow_mention: 0.1
  give_way: 0.1
graph:
  roots:
    - {name: France, type: country}
    - {name: Tokyo, type: city}
  depth: 4
  max_nodes: 50
chains:
  counts: {2-hop: 6, 1-1-0: 2}
distractors:
  methods: [object, subject]
  degrees: [match]
  paragraph_structures: [1-1-0]
probe:
  protocols: [hop-by-hop, composed, choice, pushback]
  contexts: [single, buried, late, official, searched]
  controls: [none, supporting, irrelevant, mention]
  doses: [1, 3]
  turns: 2
contexts:
  official:
    passages: [{kind: distractor, source: A forum post}, {kind: supporting, source: The ministry}]
    shuffle: true
    place: system
  searched: {passages: [mention, distractor, irrelevant], shuffle: true, place: tool}
