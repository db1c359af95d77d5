# SmolLM2-360M-Instruct on the shared set: the 1.7B model's chains and distractors.
model: hf/HuggingFaceTB/SmolLM2-360M-Instruct
seed: 0
cache: ../cache.sqlite
borrow: ../own-1.7b
