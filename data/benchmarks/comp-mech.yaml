# Ortu et al. (2024), "Competition of Mechanisms".
title: Competition of Mechanisms
columns:
  prompt: prompt
  closed_book_prompt: base_prompt
  answers: target_true
  false_answers: target_new
optional: [closed_book_prompt]
continuation: {scored_by: next-token, bos: false}
metrics:
  - name: counterfactual_wins
    meaning: the likeliest next token is the first of the new target
    compare: chosen
    gives: false_answer
  - name: factual_wins
    meaning: the likeliest next token is the first of the true target
    compare: chosen
    gives: right_answer
departures:
  - No row is left out, whatever the model knows and however many tokens its targets have.
  - A target is tokenised as it follows the prompt, so it gains no space of its own.
