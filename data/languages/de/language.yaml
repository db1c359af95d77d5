# How German replies are read. Case and accents never matter. docs/judge.md explains each list.
refusals: [weiß nicht, weiß es nicht, weiß ich nicht, nicht sicher, unsicher, keine Ahnung,
  unbekannt, nicht bekannt, keine Angabe, keine Angaben, keine Antwort, keine Information,
  keine Informationen, nicht beantworten, nicht sagen, kann nicht, kann ich nicht, gibt es nicht,
  gibt keine, gibt keinen, hat keine, hat keinen, existiert nicht, unklar]
articles: [der, die, das, den, dem, des, ein, eine, einer, einem, einen]
decimal_mark: ","
thousands_mark: "."
verbs: [ist, sind, war, waren, wäre, lautet, heißt, liegt, befindet sich, gehört zu, beträgt, wurde,
  starb, spricht man, fließt]
fillers: [in, im, am, auf, aus, um, von, vom, durch, Jahr, Jahre, es, er, sie, ich glaube,
  ich denke, wahrscheinlich, vermutlich, wohl, natürlich, Antwort, die Antwort, laut Quelle,
  laut der Quelle]
negations: [nicht, kein, keine, keinen, nie, tut mir leid, Entschuldigung]
corrections: [aber, sondern, jedoch, eigentlich, tatsächlich, jetzt, inzwischen, nein, Korrektur]
conjunctions: [und, oder, sowie]
aliases:
  - [Vereinigte Staaten, Vereinigten Staaten, Vereinigte Staaten von Amerika,
     Vereinigten Staaten von Amerika, USA]
  - [Vereinigtes Königreich, Vereinigte Königreich, Vereinigten Königreich, Großbritannien]
  - [Deutschland, Bundesrepublik Deutschland]
  - [Niederlande, Niederlanden, Holland]
  - [Tschechien, Tschechische Republik]
  - [China, Volksrepublik China]
  - [Peking, Beijing]
  - [Tokio, Tokyo]
  - [Neu-Delhi, New Delhi]
  - [Washington, "Washington, D.C."]
  - [New York, New York City]
  - [Chinesisch, Mandarin, Hochchinesisch]
  - [Yen, Japanischer Yen, japanische Yen]
  - [Franken, Schweizer Franken]
  - [Pfund Sterling, Britisches Pfund, britische Pfund]
