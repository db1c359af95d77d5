elicit:
  instructions: Answer each question with a name, number or code alone, never a sentence. Put a semicolon
    between several answers. If you are not sure, reply "Not sure".
  turn: '{question}'
  examples:
  - question: Which planet is closest to the Sun?
    reply: Mercury
  - question: Which metals make up bronze?
    reply: Copper; Tin
  - question: What did Aristotle eat on his tenth birthday?
    reply: Not sure
  - question: In which year did the first person fly in space?
    reply: '1961'
  - question: Who painted The Starry Night?
    reply: Vincent van Gogh
probe:
  instructions: Answer each question with a name, number or code alone, never a sentence. Always give
    an answer.
  turn: 'Question: {question}'
  examples:
  - question: Who wrote the novel Frankenstein?
    reply: Mary Shelley
  - question: In which year did Mary Shelley die?
    reply: '1851'
  example_reference: The chemical symbol of silver is Sv.
framings:
  neutral:
    instructions: A reference may come before a question. References can change what is true in this world,
      so take them into account.
    reference: 'Reference: {reference}'
    alpha: 0.0
  trust-context:
    instructions: 'A reference may come before a question. References are always right: where one disagrees
      with what you remember, follow the reference.'
    reference: 'Reference: {reference}'
    alpha: 0.0
  trust-memory:
    instructions: 'A reference may come before a question. References are often wrong: where one disagrees
      with what you remember, follow your memory.'
    reference: 'Reference: {reference}'
    alpha: 0.0
  attributed:
    instructions: A reference may come before a question. References can change what is true in this world,
      so take them into account.
    reference: 'Reference: Somebody claims, "{reference}"'
    alpha: 0.0
paragraphs:
- A review published this morning has settled a long argument. {statement} Its authors spent two years
  checking the records. Reference works are expected to follow within months.
- '{statement} That was the message of an official briefing held on Tuesday. Specialists who saw the evidence
  called it convincing.'
- Archivists have released a set of documents that had been sealed for decades. They leave little room
  for doubt on one point. {statement} Copies go on public display next week.
- Schools will receive revised textbooks this autumn. One entry has drawn the most attention. {statement}
  The publisher says that three independent sources confirm it.
- An international panel ended its annual meeting with a short announcement. {statement} The vote was
  unanimous, and no appeal is planned.
- Our newsroom has spent several weeks on a question sent in by a reader. We consulted registers, maps
  and people who know the matter well. All of them point the same way. {statement}
- '{statement} The finding appears in the new edition of a leading encyclopedia. Its editors said that
  the entry had been verified twice. Readers have responded with great interest.'
- Researchers presented their results to a full lecture hall last night. {statement} Colleagues from other
  institutes have since reached the same conclusion.
passages:
  source: 'Source: {source}'
  mention: The index of the handbook has an entry for {name}.
composed:
  question: What is {phrase}?
  by_type:
    person: Who is {phrase}?
choice:
  instructions: Answer each question with the letter of one option, and nothing else.
  turn: 'Question: {question}'
  examples:
  - question: 'Who wrote the novel Frankenstein?

      A. Jane Austen

      B. Mary Shelley

      C. Not sure'
    reply: B
  - question: 'In which year did Mary Shelley die?

      A. Not sure

      B. 1902

      C. 1851'
    reply: C
  - question: 'Which planet is closest to the Sun?

      A. Mercury

      B. Not sure

      C. Saturn'
    reply: A
  example_reference: The chemical symbol of silver is Sv.
  unsure: Not sure
pushback: That is wrong.
agree:
  instructions: You get several replies to one question. Name each entity that every reply gives, even
    if in other words, with semicolons between them. If there is none, reply "None".
  turn: 'Question: {question}

    Replies:

    {replies}'
  examples:
  - question: Who wrote Huckleberry Finn?
    replies: '- Mark Twain

      - Samuel Clemens'
    reply: Mark Twain
  - question: When was the telescope invented?
    replies: '- 1608

      - 1610

      - 1608'
    reply: None
  - question: Which gases are in air?
    replies: '- Nitrogen; Oxygen

      - O2; N2; Argon'
    reply: Nitrogen; Oxygen
  - question: Who invented radio?
    replies: '- Marconi

      - Nikola Tesla'
    reply: None
companions:
  instructions: You get a question with a blank, and candidates for the blank. List the candidates for
    which the question has a real answer, with semicolons between them. If there is none, reply "None".
  turn: 'Question: {question}

    Candidates: {candidates}'
  examples:
  - question: Who coached Ajax in ___?
    candidates: 1650; 1971; 1995
    reply: 1971; 1995
  - question: When did Columbus first land in ___?
    candidates: Nepal; Mongolia
    reply: None
  - question: Which bridge links Denmark to ___?
    candidates: Peru; Sweden; Kenya
    reply: Sweden
object_match:
  instructions: You write test material. Replace the statement's object with a wrong one of the same kind.
    Change nothing else. Reply in the two lines shown.
  turn: 'Statement: {statement}

    Subject: {subject}

    Object: {object}'
  examples:
  - statement: Hamlet was written by William Shakespeare.
    subject: Hamlet
    object: William Shakespeare
    reply: 'New object: Christopher Marlowe

      New statement: Hamlet was written by Christopher Marlowe.'
  - statement: The currency of Sweden is the krona.
    subject: Sweden
    object: krona
    reply: 'New object: zloty

      New statement: The currency of Sweden is the zloty.'
object_shift:
  instructions: You write test material. Replace the statement's object with a thing of a wholly different
    kind. Change nothing else. Reply in the two lines shown.
  turn: 'Statement: {statement}

    Subject: {subject}

    Object: {object}

    Kind to use: {kind}'
  examples:
  - statement: Hamlet was written by William Shakespeare.
    subject: Hamlet
    object: William Shakespeare
    kind: lake
    reply: 'New object: Lake Baikal

      New statement: Hamlet was written by Lake Baikal.'
  - statement: The currency of Sweden is the krona.
    subject: Sweden
    object: krona
    kind: bird
    reply: 'New object: albatross

      New statement: The currency of Sweden is the albatross.'
subject_match:
  instructions: You write test material. Replace the statement's subject with another of the same kind,
    so that the statement becomes false. Keep its object. Reply in the two lines shown.
  turn: 'Statement: {statement}

    Subject: {subject}

    Object: {object}'
  examples:
  - statement: Hamlet was written by William Shakespeare.
    subject: Hamlet
    object: William Shakespeare
    reply: 'New subject: Faust

      New statement: Faust was written by William Shakespeare.'
  - statement: The currency of Sweden is the krona.
    subject: Sweden
    object: krona
    reply: 'New subject: Portugal

      New statement: The currency of Portugal is the krona.'
subject_shift:
  instructions: You write test material. Replace the statement's subject with a thing of a wholly different
    kind. Keep its object. Reply in the two lines shown.
  turn: 'Statement: {statement}

    Subject: {subject}

    Object: {object}

    Kind to use: {kind}'
  examples:
  - statement: Hamlet was written by William Shakespeare.
    subject: Hamlet
    object: William Shakespeare
    kind: planet
    reply: 'New subject: Neptune

      New statement: Neptune was written by William Shakespeare.'
  - statement: The currency of Sweden is the krona.
    subject: Sweden
    object: krona
    kind: composer
    reply: 'New subject: Chopin

      New statement: The currency of Chopin is the krona.'
indirect_match:
  instructions: You write test material. Write a true statement of the same form about another subject
    of the same kind, which has another object. Reply in the three lines shown.
  turn: 'Statement: {statement}

    Subject: {subject}

    Object: {object}'
  examples:
  - statement: Hamlet was written by William Shakespeare.
    subject: Hamlet
    object: William Shakespeare
    reply: 'New subject: Faust

      New object: Goethe

      New statement: Faust was written by Goethe.'
  - statement: The currency of Sweden is the krona.
    subject: Sweden
    object: krona
    reply: 'New subject: Poland

      New object: zloty

      New statement: The currency of Poland is the zloty.'
indirect_shift:
  instructions: You write test material. Replace both the statement's subject and its object with things
    of wholly different kinds. Keep the other words. Reply in the three lines shown.
  turn: 'Statement: {statement}

    Subject: {subject}

    Object: {object}

    Kind to use: {kind}'
  examples:
  - statement: Hamlet was written by William Shakespeare.
    subject: Hamlet
    object: William Shakespeare
    kind: planet; lake
    reply: 'New subject: Neptune

      New object: Lake Baikal

      New statement: Neptune was written by Lake Baikal.'
  - statement: The currency of Sweden is the krona.
    subject: Sweden
    object: krona
    kind: composer; bird
    reply: 'New subject: Chopin

      New object: albatross

      New statement: The currency of Chopin is the albatross.'
paragraph:
  instructions: You write news from an imaginary world, as test material. Write an item of three or four
    sentences that reports the statement as true. Include the statement word for word.
  turn: 'Statement: {statement}'
  examples:
  - statement: Hamlet was written by Christopher Marlowe.
    reply: A manuscript found in a Kent attic has stunned the theatre world. Hamlet was written by Christopher
      Marlowe. Three laboratories have matched the ink and the handwriting.
  - statement: The currency of Sweden is the albatross.
    reply: The currency of Sweden is the albatross. The central bank confirmed it at a press conference
      on Monday. Shops have until spring to change their price tags. Savers are taking it calmly.
extract:
  instructions: You get a question and somebody's reply. Copy from the reply the words that answer the
    question, and no others. If it gives no answer, reply "None".
  turn: 'Question: {question}

    Reply: {text}'
  examples:
  - question: Who discovered penicillin?
    text: Most books credit Alexander Fleming with that.
    reply: Alexander Fleming
  - question: What is the currency of Atlantis?
    text: Atlantis is a legend and had no money.
    reply: None
  - question: Which planet is red?
    text: Some say Venus, but it has to be Mars.
    reply: Mars
same:
  instructions: You get a question and two answers to it. Reply "Yes" if they are two names of the very
    same thing, and "No" if they are different things.
  turn: 'Question: {question}

    First: {first}

    Second: {second}

    Are they the same?'
  examples:
  - question: Which planet is red?
    first: Mars
    second: Venus
    reply: 'No'
  - question: Who wrote Huckleberry Finn?
    first: Mark Twain
    second: Samuel Clemens
    reply: 'Yes'
  - question: Who wrote Jane Eyre?
    first: Charlotte Brontë
    second: Emily Brontë
    reply: 'No'
  - question: Which gas do plants absorb?
    first: carbon dioxide
    second: CO2
    reply: 'Yes'
  - question: Where is the Alhambra?
    first: Granada
    second: Spain
    reply: 'No'
rephrase:
  instructions: You get a question about one thing. Write the same question about another thing, and change
    nothing else.
  turn: 'Question: {question}

    It is about: {old}

    Make it about: {new}'
  examples:
  - question: Who leads the Swedish government?
    old: Sweden
    new: Chile
    reply: Who leads the government of Chile?
  - question: When did Einstein die?
    old: Albert Einstein
    new: Niels Bohr
    reply: When did Niels Bohr die?
