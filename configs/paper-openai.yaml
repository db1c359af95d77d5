# The paper's experiment at full size, on the OpenAI API. Export OPENAI_API_KEY, and see what it
# would take with --dry-run first. `--set model=stub` runs it with no key.

model:
  name: openai/gpt-5.4-mini
  # Reasoning is off, since it is reported to rule out a temperature and log-probabilities.
  thinking: false
  # For cost estimates and `budget.cost`, add your account's prices per million tokens:
  # prices: {input: ..., output: ...}

# As in the paper, the model under test also writes the distractors and judges the answers.
assistant: same
judge: llm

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
