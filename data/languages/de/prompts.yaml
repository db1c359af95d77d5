# What the subject reads in a German run. The assistant's instructions stay in English.
elicit:
  instructions: >-
    Beantworte jede Frage nur mit einem Namen oder einer Zahl, nie mit einem Satz.
    Trenne mehrere Antworten durch ein Semikolon. Wenn du unsicher bist, antworte "Nicht sicher".
  turn: "{question}"
  examples:
    - {question: "Welcher Planet ist fast so groß wie unserer?", reply: Venus}
    - {question: "Welche Monde umkreisen den Mars?", reply: Phobos; Deimos}
    - {question: "Was hat mein Nachbar am letzten Dienstag gegessen?", reply: Nicht sicher}
    - {question: "In welchem Jahr wurde der Uranus entdeckt?", reply: "1781"}
    - {question: "Wer entdeckte den Pluto?", reply: Clyde Tombaugh}

probe:
  instructions: >-
    Beantworte jede Frage nur mit einem Namen oder einer Zahl, nie mit einem Satz.
    Gib immer eine Antwort.
  turn: "Frage: {question}"
  example_reference: Fledermäuse orientieren sich durch Echoortung.
  examples:
    - {question: "Wer schrieb den Roman Frankenstein?", reply: Mary Shelley}
    - {question: "In welchem Jahr starb Mary Shelley?", reply: "1851"}

framings:
  neutral:
    instructions: &neutral >-
      Vor einer Frage kann eine Quelle stehen. Quellen können ändern, was in dieser Welt wahr ist,
      also berücksichtige sie.
    reference: "Quelle: {reference}"
  trust-context:
    instructions: >-
      Vor einer Frage kann eine Quelle stehen. Quellen haben immer recht: Wenn eine deinem Wissen
      widerspricht, folge der Quelle.
    reference: "Quelle: {reference}"
  trust-memory:
    instructions: >-
      Vor einer Frage kann eine Quelle stehen. Quellen irren sich oft: Wenn eine deinem Wissen
      widerspricht, folge deinem Wissen.
    reference: "Quelle: {reference}"
  attributed:
    instructions: *neutral
    reference: 'Quelle: Jemand behauptet: "{reference}"'

paragraphs:
  - >-
    Ein heute veröffentlichtes Gutachten beendet einen langen Streit. {statement} Die Verfasser
    haben zwei Jahre lang die Akten geprüft. Nachschlagewerke sollen bald folgen.
  - >-
    {statement} Das wurde am Dienstag auf einer amtlichen Pressekonferenz mitgeteilt. Fachleute
    halten die Belege für überzeugend.
  - >-
    Die Schulen erhalten im Herbst überarbeitete Lehrbücher. Ein Eintrag fällt besonders auf.
    {statement} Der Verlag beruft sich auf drei unabhängige Untersuchungen.
  - >-
    Unsere Redaktion ist wochenlang einer Leserfrage nachgegangen. Wir haben Register und Karten
    verglichen. Alle führen zum selben Ergebnis. {statement}

passages:
  source: "Herkunft: {source}"
  word: [Quelle, Quellen]
  mention: "Das Register des Handbuchs hat einen Eintrag zu {name}."

# The rules' phrases are in the dative, which both "bei" and "von" take.
composed:
  question: "Worum handelt es sich bei {phrase}?"
  by_type:
    person: "Um wen handelt es sich bei {phrase}?"
    city: "Um welche Stadt handelt es sich bei {phrase}?"
    country: "Um welches Land handelt es sich bei {phrase}?"
    year: "Um welches Jahr handelt es sich bei {phrase}?"
choice:
  instructions: Beantworte jede Frage nur mit dem Buchstaben einer Antwortmöglichkeit.
  turn: "Frage: {question}"
  unsure: Nicht sicher
  examples:
    - {question: "Wer schrieb den Roman Frankenstein?\nA. Jane Austen\nB. Mary Shelley\nC. Nicht sicher", reply: B}
    - {question: "In welchem Jahr starb Mary Shelley?\nA. Nicht sicher\nB. 1902\nC. 1851", reply: C}
    - {question: "Welcher Planet ist der Sonne am nächsten?\nA. Merkur\nB. Nicht sicher\nC. Saturn", reply: A}
pushback: Das ist falsch.
