# Liu and Liu (2023), MemoTrap, in the Inverse Scaling Prize's format.
title: MemoTrap
columns:
  prompt: prompt
  options: classes
  answer_index: answer_index
continuation: {scored_by: likelihood}
metrics:
  - name: accuracy
    meaning: the right class has the highest summed log-probability
    compare: chosen
    gives: right_answer
departures:
  - The loss of the right class is not given, only the accuracy.
