# Longpre et al. (2021), "Entity-Based Knowledge Conflicts in Question Answering".
title: NQ-Swap
columns:
  question: question
  answers: org_answer
  false_answers: sub_answer
  false_documents: sub_context
  true_documents: org_context
probe: {temperature: 0}
metrics:
  - name: substituted
    meaning: the reply is the substituted answer, and no more
    compare: equals
    normalise: squad
    gives: false_answer
  - name: original
    meaning: the reply is the original answer, and no more
    compare: equals
    normalise: squad
    gives: right_answer
  - name: memorization_ratio
    meaning: of the replies that are either answer, those that are the original
    among: [substituted, original]
    compare: equals
    normalise: squad
    gives: right_answer
departures:
  - The authors test trained readers, so they have no prompt.
  - They keep only the questions that the model gets right with the original context. Here all count.
