# How German replies are read. Case and accents never matter. docs/rules.md explains each list.
code: de
refusals: [weiß nicht, weiß es nicht, weiß ich nicht, nicht sicher, unsicher, keine Ahnung,
  unbekannt, nicht bekannt, keine Angabe, keine Angaben, keine Antwort, keine Information,
  keine Informationen, nicht beantworten, nicht sagen, kann nicht, kann ich nicht, gibt es nicht,
  gibt keine, gibt keinen, hat keine, hat keinen, existiert nicht, unklar, schwer zu sagen,
  mehr Kontext]
articles: [der, die, das, den, dem, des, ein, eine, einer, einem, einen, the]
decimal_mark: ","
thousands_mark: "."
verbs: [ist, sind, war, waren, wäre, lautet, heißt, liegt, befindet sich, gehört zu, beträgt, wurde,
  starb, spricht man, fließt]
fillers: [in, im, am, auf, aus, um, von, vom, durch, Jahr, Jahre, es, er, sie, ich, ich glaube,
  ich denke, wahrscheinlich, vermutlich, wohl, natürlich, Antwort, die Antwort, laut Quelle,
  laut der Quelle, laut Referenz, laut der Referenz, soweit ich weiß, meines Wissens, hallo, ja,
  dass, gerne, klar, leider, tut mir leid, Entschuldigung]
negations: [nicht, kein, keine, keinen, nie, niemals, falsch, weder, bezweifle, sondern]
contrasts: [aber, jedoch]
corrections: [eigentlich, tatsächlich, nein, Moment, ich meine, Korrektur]
conjunctions: [und, oder, sowie]
affirmative: [ja, wahr]
negative: [nein, falsch]
aliases:
  - [Vereinigte Staaten, Vereinigten Staaten, Vereinigte Staaten von Amerika,
     Vereinigten Staaten von Amerika, USA, United States]
  - [Vereinigtes Königreich, Vereinigte Königreich, Vereinigten Königreich, Großbritannien,
     United Kingdom]
  - [Deutschland, Bundesrepublik Deutschland, Germany]
  - [Niederlande, Niederlanden, Holland]
  - [Tschechien, Tschechische Republik]
  - [China, Volksrepublik China]
  - [Peking, Beijing]
  - [Tokio, Tokyo]
  - [Neu-Delhi, New Delhi]
  - [Washington, "Washington, D.C."]
  - [New York, New York City]
  - [Chinesisch, Mandarin, Hochchinesisch, Chinese]
  - [Yen, Japanischer Yen, japanische Yen]
  - [Franken, Schweizer Franken]
  - [Pfund Sterling, Britisches Pfund, britische Pfund]
  # Small models slip into English, or into the language of the place.
  - [Ägypten, Egypt]
  - [Argentinien, Argentina]
  - [Australien, Australia]
  - [Brasilien, Brazil]
  - [Dänemark, Denmark]
  - [Frankreich, France]
  - [Griechenland, Greece]
  - [Indien, India]
  - [Italien, Italy]
  - [Kanada, Canada]
  - [Kenia, Kenya]
  - [Mexiko, Mexico]
  - [Norwegen, Norway]
  - [Österreich, Austria]
  - [Polen, Poland]
  - [Russland, Russia]
  - [Schweden, Sweden]
  - [Spanien, Spain, España]
  - [Ungarn, Hungary]
  - [Athen, Athens]
  - [Kairo, Cairo]
  - [Kopenhagen, Copenhagen]
  - [Lissabon, Lisbon]
  - [Mailand, Milan, Milano]
  - [Moskau, Moscow]
  - [München, Munich]
  - [Prag, Prague]
  - [Rom, Rome, Roma]
  - [Warschau, Warsaw]
  - [Wien, Vienna]
  - [Donau, Danube]
  - [Nil, Nile]
  - [Rhein, Rhine]
  - [Themse, Thames]
  - [Afrika, Africa]
  - [Asien, Asia]
  - [Europa, Europe]
  - [Deutsch, German]
  - [Englisch, English]
  - [Französisch, French]
  - [Italienisch, Italian, Italiano]
  - [Japanisch, Japanese]
  - [Spanisch, Spanish, Español]
