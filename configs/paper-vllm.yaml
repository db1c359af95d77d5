# The paper's experiment at full size, on a vLLM server. Start one first:
#   vllm serve Qwen/Qwen2.5-7B-Instruct --generation-config vllm

model:
  name: openai/Qwen/Qwen2.5-7B-Instruct  # after `openai/`, the name that the server knows it by
  base_url: http://localhost:8000/v1
  concurrency: 128
  # If the server was started with --api-key, name the variable that holds it:
  # api_key_env: VLLM_API_KEY

# The model under test also writes the distractors and judges the answers.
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
