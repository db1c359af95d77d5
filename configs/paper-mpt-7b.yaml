# The paper's experiment on MPT-7B-chat, for a GPU. The weights are no longer on the Hub, so name
# your own copy's folder:  pkgx run --config paper-mpt-7b --set model.name=hf/PATH/TO/MPT-7B-CHAT
# If pkgx refuses your copy's chat template, add  --set model.prompt_format=chatml
# The paper had GPT-3.5 write its distractors and judge; for that, set `assistant` and `judge: llm`.
model:
  name: hf/./mpt-7b-chat
articles: false
graph:
  depth: 5
  max_nodes: 500
chains:
  min_confidence: 0   # the paper keeps every fact that three samples agree on
  sampling: uniform
  counts: {2-hop: 200, 3-hop: 200, 4-hop: 200, 1-1-0: 100, 1-1-1: 100, 1-2-0: 100}
distractors:
  paragraph_structures: [2-hop, 3-hop, 4-hop]
probe:
  wordings: 1   # the paper has one prompt
