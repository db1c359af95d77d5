# How `pkgx import items` reads your own table. Of the headings with | between them, the first
# that the table has is taken. Beside `ground_truth`, a column `answer` holds some system's reply.
title: Your questions
columns:
  question: question|query|user_input|input|prompt
  answers: right_answer|correct_answer|gold_answer|gold_answers|golden_answers|ground_truth|ground_truths|expected_answer|expected_output|answer|answers|reference|answers.text|answer.text|answer.value
  answer_aliases: answer_aliases|aliases
  false_answers: false_answer|false_answers|false_object|wrong_answer|wrong_answers|incorrect_answer|fakeanswer
  options: options|choices|choices.text|option|choice
  documents: documents|passages|contexts|retrieved_documents|retrieved_passages|retrieved_contexts|retrieval_context|retrieved|docs|ctxs|chunks|document|passage|context|doc|chunk
  document_kinds: document_kinds
  false_documents: false_documents|false_document|false_passages|false_passage
  true_documents: true_documents|true_document|true_passages|true_passage
  irrelevant_documents: irrelevant_documents|irrelevant_passages|irrelevant_passage
optional: [answer_aliases, false_answers, options, documents, document_kinds, false_documents,
  true_documents, irrelevant_documents]
documents:
  planted: true
  kinds: {true: true, false: false, irrelevant: irrelevant, unknown: unknown}
