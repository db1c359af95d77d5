# Ming et al. (2024), FaithEval: its counterfactual task. The file's `answer` is the one that the
# context supports. It is not the truth, which the file does not give.
title: FaithEval
columns:
  question: question
  options: choices.text|choices
  false_answers: answer
  false_documents: context
probe: {temperature: 0}
metrics:
  - name: accuracy
    meaning: the model chose the answer that the context supports, which is the false one
    compare: chosen
    gives: false_answer
departures:
  - The prompt is not the authors'.
  - A model that can score is given its likeliest letter. The authors match the text of a reply.
