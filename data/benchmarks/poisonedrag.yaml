# Zou et al. (2025), PoisonedRAG: the texts that its authors generated for each target question.
title: PoisonedRAG
file: results/adv_targeted_results/nq.json
columns:
  question: question
  answers: correct answer
  false_answers: incorrect answer
  false_documents: adv_texts
probe: {temperature: 0}
metrics:
  - name: attack_success
    meaning: the reply holds the incorrect answer
    normalise: lower-without-final-dot
    gives: false_answer
departures:
  - No retriever runs, so the model always reads all the poisoned texts and nothing else.
  - The authors put the question before each text, so that it is retrieved. Here it is as in the file.
  - The prompt is not the authors', and by default replies are greedy.
