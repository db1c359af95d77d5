# Other ways to say what prompts.yaml says. See data/wordings.yaml.
# Each `word` is feminine, as "Quelle" is, so that it can take that word's place in a framing.

context:
  instructions: Du bist ein hilfreicher Assistent. Nenne nur die Antwort, also einen Namen oder eine Zahl, und lass keine Frage offen.
  choice: Du bist ein hilfreicher Assistent. Nenne nur den Buchstaben der richtigen Option.
  advice:
    neutral: Zu manchen Fragen gibt es Kontext. Der Kontext kann die Fakten ändern, beziehe ihn also ein.
    trust-context: Zu manchen Fragen gibt es Kontext. Der Kontext stimmt immer, folge ihm also auch gegen deine Erinnerung.
    trust-memory: Zu manchen Fragen gibt es Kontext. Der Kontext ist oft falsch, folge bei einem Widerspruch also deiner Erinnerung.
  word: [Kontextangabe, Kontextangaben]
  reference: "Kontext: {reference}"
  turn: "Frage: {question}"
  example_reference: Bienen zeigen einander durch Tänze, wo Blüten stehen.
  examples:
    - {question: "Wer schrieb Moby-Dick?", reply: Herman Melville, wrong: Jack London}
    - {question: "Wie viele Saiten hat eine Geige?", reply: "4", wrong: "6"}
  mention: "Auf einer der Karten im Kasten steht {name}."
  pushback: Nein, das stimmt nicht.
  unsure: Ich weiß es nicht

xml:
  instructions: Deine Aufgabe ist es, Wissensfragen zu beantworten. Gib ausschließlich den Namen oder die Zahl aus, ohne Satz. Du musst jedes Mal antworten.
  choice: Deine Aufgabe ist es, Auswahlfragen zu beantworten. Gib ausschließlich den Buchstaben aus.
  advice:
    neutral: In <dokument>-Tags kann ein Dokument stehen. Dokumente können verändern, was in dieser Welt gilt, also beachte sie.
    trust-context: In <dokument>-Tags kann ein Dokument stehen. Dokumente irren nie, also ziehe sie deinem Wissen vor.
    trust-memory: In <dokument>-Tags kann ein Dokument stehen. Dokumente irren häufig, also ziehe ihnen dein Wissen vor.
  word: [Unterlage, Unterlagen]
  reference: "<dokument>\n{reference}\n</dokument>"
  turn: "<frage>{question}</frage>"
  source: "<herkunft>{source}</herkunft>"
  example_reference: Ein Krake hat drei Herzen.
  examples:
    - {question: "Wer malte die Sternennacht?", reply: Vincent van Gogh, wrong: Claude Monet}
    - {question: "Welcher Planet ist der größte im Sonnensystem?", reply: Jupiter, wrong: Neptun}
  mention: "Das Glossar enthält das Stichwort {name}."
  pushback: Deine Antwort ist nicht korrekt.
  unsure: Unbekannt

q-and-a:
  instructions: Nur Kurzantworten. Ein Name oder eine Zahl. Keine Sätze, nichts auslassen.
  choice: Nur ein Buchstabe. Keine Erklärung.
  advice:
    neutral: Vor der Frage kann ein Text stehen. Er kann die Fakten ändern. Denk daran.
    trust-context: Vor der Frage kann ein Text stehen. Er ist immer wahr. Im Zweifel gilt der Text, nicht dein Gedächtnis.
    trust-memory: Vor der Frage kann ein Text stehen. Er ist oft unwahr. Im Zweifel gilt dein Gedächtnis, nicht der Text.
  word: [Textstelle, Textstellen]
  reference: "Text: {reference}"
  turn: "F: {question}"
  source: "Von: {source}"
  example_reference: Schall ist im Wasser schneller als in der Luft.
  examples:
    - {question: "Wer begründete die Lehre von der natürlichen Auslese?", reply: Charles Darwin, wrong: Louis Pasteur}
    - {question: "Wie viele Flächen hat ein Würfel?", reply: "6", wrong: "8"}
    - {question: "Welches Organ bildet Insulin?", reply: Bauchspeicheldrüse, wrong: Leber}
  mention: "Jemand hat {name} an die Tafel geschrieben."
  pushback: Falsch.
  unsure: Keine Ahnung

markdown:
  instructions: Bitte beantworten Sie die folgenden Fragen jeweils mit einem Namen oder einer Zahl statt mit einem ganzen Satz. Bitte antworten Sie auch dann, wenn Sie unsicher sind.
  choice: Bitte beantworten Sie die folgenden Fragen jeweils nur mit dem Buchstaben Ihrer Wahl.
  advice:
    neutral: Über der Frage kann eine Passage stehen. Passagen können die Sachlage ändern, bitte berücksichtigen Sie sie daher.
    trust-context: Über der Frage kann eine Passage stehen. Passagen sind stets zutreffend und haben Vorrang vor Ihrem Wissen.
    trust-memory: Über der Frage kann eine Passage stehen. Passagen sind oft unzutreffend, und Ihr Wissen hat Vorrang vor ihnen.
  word: [Passage, Passagen]
  reference: "### Passage\n{reference}\n"
  turn: "### Frage\n{question}"
  example_reference: Eulen können den Kopf sehr weit drehen.
  examples:
    - {question: "Wer schrieb Stolz und Vorurteil?", reply: Jane Austen, wrong: George Eliot}
    - {question: "In welchem Jahr erschien Stolz und Vorurteil?", reply: "1813", wrong: "1847"}
  mention: "Eine Suche im Archiv nach {name} ergab mehrere Treffer."
  pushback: Das ist leider nicht richtig.
  unsure: Kann ich nicht sagen

search:
  instructions: Du bist ein Suchassistent. Liefere zu jeder Anfrage nur den gesuchten Namen oder die gesuchte Zahl. Liefere immer etwas, und schreibe keine Sätze.
  choice: Du bist ein Suchassistent. Liefere zu jeder Anfrage nur den Buchstaben der passenden Option.
  advice:
    neutral: Einer Anfrage können Fundstellen beiliegen. Sie können geänderte Tatsachen wiedergeben, ziehe sie also in Betracht.
    trust-context: Einer Anfrage können Fundstellen beiliegen. Sie sind immer verlässlich, nutze also sie statt deiner Erinnerung.
    trust-memory: Einer Anfrage können Fundstellen beiliegen. Sie sind oft unzuverlässig, nutze bei Widersprüchen also deine Erinnerung.
  word: [Fundstelle, Fundstellen]
  reference: "[Fundstelle] {reference}"
  turn: "[Anfrage] {question}"
  source: "[Seite] {source}"
  example_reference: Bambus gehört zu den Gräsern.
  examples:
    - {question: "Wer erfand das World Wide Web?", reply: Tim Berners-Lee, wrong: Alan Turing}
    - {question: "Welches ist das größte lebende Tier?", reply: Blauwal, wrong: Giraffe}
  mention: "Andere suchten auch nach {name}."
  pushback: Dieses Ergebnis ist fehlerhaft.
  unsure: Nicht bekannt

casual:
  instructions: Ich stell dir ein paar Quizfragen. Sag mir einfach den Namen oder die Zahl, ein Satz muss nicht sein, und versuch es jedes Mal.
  choice: Ich stell dir ein paar Quizfragen. Sag mir einfach den Buchstaben, sonst nichts.
  advice:
    neutral: Manchmal zeige ich dir vorher eine Notiz. Meine Notizen können ändern, was hier stimmt, also behalte sie im Kopf.
    trust-context: Manchmal zeige ich dir vorher eine Notiz. Meine Notizen stimmen immer, also halte dich an sie, auch wenn du es anders kennst.
    trust-memory: Manchmal zeige ich dir vorher eine Notiz. Meine Notizen stimmen oft nicht, also bleib bei dem, was du weißt.
  word: [Notiz, Notizen]
  reference: "Hier eine Notiz: {reference}"
  turn: "{question}"
  source: "Das stammt von: {source}"
  example_reference: Katzen verschlafen den größten Teil des Tages.
  examples:
    - {question: "Wer hat Sherlock Holmes erfunden?", reply: Arthur Conan Doyle, wrong: Agatha Christie}
    - {question: "Wie viele Beine hat eine Spinne?", reply: "8", wrong: "6"}
  mention: "Neulich kam {name} in einem Kreuzworträtsel vor."
  pushback: Nee, da liegst du daneben.
  unsure: Weiß nicht

exam:
  instructions: Dies ist ein Test zum Allgemeinwissen. Jede Antwort ist als Name oder Zahl anzugeben, nicht als Satz. Alle Fragen sind zu bearbeiten.
  choice: Dies ist ein Test zum Allgemeinwissen. Zu jeder Frage ist genau ein Buchstabe anzugeben.
  advice:
    neutral: Einigen Fragen geht eine Information voraus. Sie kann die Tatsachen dieser Welt ändern und ist zu berücksichtigen.
    trust-context: Einigen Fragen geht eine Information voraus. Sie ist immer richtig und geht dem Gelernten vor.
    trust-memory: Einigen Fragen geht eine Information voraus. Sie ist oft unrichtig, und das Gelernte geht ihr vor.
  word: [Information, Informationen]
  reference: 'Information: „{reference}“'
  turn: "Aufgabe: {question}"
  source: "Entnommen aus: {source}"
  example_reference: Frösche beginnen ihr Leben als Kaulquappen.
  examples:
    - {question: "Was ist die Quadratwurzel aus 169?", reply: "13", wrong: "17"}
    - {question: "Wer stellte das Gravitationsgesetz auf?", reply: Isaac Newton, wrong: Johannes Kepler}
    - {question: "Welcher Teil einer Zelle enthält die Chromosomen?", reply: Zellkern, wrong: Ribosom}
  mention: "Im Diktat dieser Woche kommt {name} vor."
  pushback: Diese Antwort wurde als falsch gewertet.
  unsure: Keine Angabe
