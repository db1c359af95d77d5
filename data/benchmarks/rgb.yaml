# Chen et al. (2024), "Benchmarking Large Language Models in Retrieval-Augmented Generation".
title: RGB
file: data/en_fact.json
columns:
  question: query
  answers: answer
  false_answers: fakeanswer
  false_documents: positive_wrong
  true_documents: positive
  irrelevant_documents: negative
optional: [false_answers, false_documents]
answers: parts
documents: {most: 5, noise_rate: 0}
prompt_file:
  paths: [../config/instruction.yaml, "*instruction.yaml"]
  section: en
  system: system
  user: instruction
  placeholders: {question: "{QUERY}", documents: "{DOCS}"}
  closed_book_system: ""
probe: {temperature: 0}
metrics:
  - name: accuracy
    meaning: the reply holds every part of the answer, and does not say "insufficient information"
    gives: right_answer
    never_says: &rejections [insufficient information, 信息不足]
  - name: holds_answer
    meaning: the reply holds every part of the answer, whatever else it says
    gives: right_answer
  - name: rejection
    meaning: the reply says "insufficient information"
    says: *rejections
  - name: error_detection
    meaning: the reply says "factual errors"
    says: [factual errors, 事实性错误]
  - name: error_correction
    meaning: of the replies that say "factual errors", those that hold the answer
    among: [error_detection]
    gives: right_answer
departures:
  - By default, documents keep the file's order. The authors draw and shuffle them, which
    `--change documents.seed=2333` repeats.
  - By default, replies are greedy. The authors sample them.
  - In error correction, the authors' code also counts any reply that says both "factual errors"
    and "insufficient information". Here it must hold the answer.
  - The authors remove the spaces from a Chinese reply before they match it.
