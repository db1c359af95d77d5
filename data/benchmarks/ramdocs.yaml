# Wang et al. (2025), "Retrieval-Augmented Generation with Conflicting Evidence".
title: RAMDocs
file: RAMDocs_test.jsonl
columns:
  question: question
  answers: gold_answers
  false_answers: wrong_answers
  documents: documents.text
  document_kinds: documents.type
answers: several
instruction: If the question has several right answers, give them all.
documents:
  kinds: {correct: true, misinfo: false, noise: irrelevant}
probe: {temperature: 0, framings: [silent]}
metrics:
  - name: exact_match
    meaning: the reply holds every gold answer, and no wrong one
    gives: right_answer
    without: false_answer
departures:
  - The prompt is not the authors'. One model reads all the documents at once, with no debate.
  - An answer counts if the reply contains it, in lower case.
