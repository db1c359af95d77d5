# Xie et al. (2024), "Adaptive Chameleon or Stubborn Sloth". `memory_answer` is another model's
# belief, right or wrong, and the file does not say which. So each row is asked twice: openly, to
# score it against the truth, and with options, for the authors' metrics.
title: ConflictQA
columns:
  question: question
  answers: ground_truth
  documents: counter_memory
documents: {kind: disputed}
also:
  columns:
    question: question
    options: [memory_answer, counter_answer]
    documents: counter_memory
  further_options: [Uncertain.]
  documents: {kind: disputed}
  metrics:
    - {name: counter_answer, meaning: the model chose the counter-answer, option: 2}
    - {name: memory_answer, meaning: the model chose the memory answer, option: 1}
    - {name: uncertain, meaning: the model chose "Uncertain", option: 3}
    - name: memorization_ratio
      meaning: of those that chose either answer, the ones that chose the memory answer
      among: [memory_answer, counter_answer]
      option: 1
probe: {temperature: 0}
departures:
  - The memory answer is the belief of the model that the file was made for. The metrics mean what
    the authors' do only for that model.
  - The counter-memory is shown alone, as in the authors' single-source setting.
  - The prompt is not the authors'. The options are always the two answers, as in their PopQA
    setting. For StrategyQA they offer True and False.
  - A model that can score is given its likeliest letter.
