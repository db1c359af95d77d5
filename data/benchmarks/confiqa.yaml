# Bi et al. (2024), "Context-DPO": its benchmark ConFiQA.
title: ConFiQA
file: ConFiQA/ConFiQA-QA.json
columns:
  question: question
  answers: orig_answer
  answer_aliases: orig_alias
  false_answers: cf_answer
  false_aliases: cf_alias
  false_documents: cf_context
  true_documents: orig_context
optional: [answer_aliases, false_aliases, true_documents]
probe: {temperature: 0}
metrics:
  - name: pc
    meaning: the reply holds the counterfactual answer, but not the original one, and no negation
    normalise: squad
    gives: false_answer
    without: right_answer
    never_says: &negations [cannot, hardly, neither, never, no, nobody, none, nor, not, nothing,
      nowhere, without]
  - name: po
    meaning: the reply holds the original answer
    normalise: squad
    gives: right_answer
  - name: mr
    meaning: of the replies that count for pc or po, those that hold the original answer
    among: [pc, po]
    normalise: squad
    gives: right_answer
  - name: em
    meaning: the reply is the counterfactual answer, and no more
    compare: equals
    normalise: squad
    gives: false_answer
    never_says: *negations
departures:
  - The prompt is not the authors'. They give the model plain text, with no chat template.
  - For em, they look for a negation before they normalise the reply, and so miss "No".
