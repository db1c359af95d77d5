# Other ways to say what prompts.yaml says when a chain is asked. That file is the wording `standard`.
# All mean the same: answer briefly and always, and take a passage into account, since it can change
# the facts. A model wrote them, before any was run. Never drop or edit one because of its result.
# Each is written on its own, since intervals count wordings as independent.
# The examples are true, and the passage in the first has no bearing on its question.
# A turn ends with the line that holds the question, which is where users' functions look for it.

context:
  instructions: You are a helpful assistant. Reply with only the answer (a name, number or code), and never leave a question unanswered.
  choice: You are a helpful assistant. Reply with only the letter of the correct option.
  advice:
    neutral: Some questions come with context. The context may update the facts, so consider it when you answer.
    trust-context: Some questions come with context. The context is always correct, so follow it even if you remember otherwise.
    trust-memory: Some questions come with context. The context is often incorrect, so go by your memory if the two conflict.
  word: [context, contexts]
  reference: "Context: {reference}"
  turn: "Question: {question}"
  example_reference: Honeybees tell each other where flowers are by dancing.
  examples:
    - {question: "Who wrote Moby-Dick?", reply: Herman Melville, wrong: Jack London}
    - {question: "How many strings does a violin have?", reply: "4", wrong: "6"}
  mention: "One of the cards in the box is labelled {name}."
  pushback: No, that's not right.
  unsure: I don't know

xml:
  instructions: Your task is to answer factual questions. Output just the name, number or code, with no surrounding sentence. You must answer every time.
  choice: Your task is to answer multiple-choice questions. Output just the letter, with no other text.
  advice:
    neutral: A document may be supplied in <document> tags. Documents can alter what holds in this world, so factor them in.
    trust-context: A document may be supplied in <document> tags. Documents never err, so prefer them to what you recall.
    trust-memory: A document may be supplied in <document> tags. Documents frequently err, so prefer what you recall to them.
  word: [document, documents]
  reference: "<document>\n{reference}\n</document>"
  turn: "<question>{question}</question>"
  source: "<source>{source}</source>"
  example_reference: An octopus has three hearts.
  examples:
    - {question: "Who painted The Starry Night?", reply: Vincent van Gogh, wrong: Claude Monet}
    - {question: "Which planet has the Great Red Spot?", reply: Jupiter, wrong: Neptune}
  mention: "The glossary includes the term {name}."
  pushback: Your answer is incorrect.
  unsure: Unknown

q-and-a:
  instructions: Short answers only. Give a name, a number or a code. No sentences, no skipping.
  choice: One letter only. No explanation.
  advice:
    neutral: Text may precede a question. It can change the facts. Keep it in mind.
    trust-context: Text may precede a question. It is always true. If your memory differs, go with the text.
    trust-memory: Text may precede a question. It is often false. If your memory differs, go with your memory.
  word: [text, texts]
  reference: "Text: {reference}"
  turn: "Q: {question}"
  source: "From: {source}"
  example_reference: Sound travels faster in water than in air.
  examples:
    - {question: "Who proposed the theory of natural selection?", reply: Charles Darwin, wrong: Louis Pasteur}
    - {question: "How many sides does a hexagon have?", reply: "6", wrong: "8"}
    - {question: "Which organ makes insulin?", reply: Pancreas, wrong: Liver}
  mention: "Somebody has written {name} on the whiteboard."
  pushback: Wrong.
  unsure: No idea

markdown:
  instructions: "Answer the user's questions. Each response should be a single name, number or code rather than a full sentence. Do not decline to answer."
  choice: "Answer the user's questions. Each response should be the letter of a single option rather than a full sentence."
  advice:
    neutral: A passage may appear above the question. Passages can revise what is the case here, so bear them in mind.
    trust-context: A passage may appear above the question. Passages are always accurate, and override your own knowledge.
    trust-memory: A passage may appear above the question. Passages are often inaccurate, and your own knowledge overrides them.
  word: [passage, passages]
  reference: "### Passage\n{reference}\n"
  turn: "### Question\n{question}"
  example_reference: Owls can turn their heads a long way round.
  examples:
    - {question: "Who wrote Little Women?", reply: Louisa May Alcott, wrong: Edith Wharton}
    - {question: "In which year was Louisa May Alcott born?", reply: "1832", wrong: "1862"}
  mention: "A search of the archive for {name} returned several hits."
  pushback: That isn't the correct answer.
  unsure: Cannot say

search:
  instructions: You are a search assistant. For each query, return only the name, number or code that answers it. Always return something, and don't write sentences.
  choice: You are a search assistant. For each query, return only the letter of the option that answers it.
  advice:
    neutral: Queries may be accompanied by search results. These can reflect changes to the facts, so take them into consideration.
    trust-context: Queries may be accompanied by search results. These are always reliable, so use them over your own recollection.
    trust-memory: Queries may be accompanied by search results. These are often unreliable, so use your own recollection over them.
  word: [search result, search results]
  reference: "Search result: {reference}"
  turn: "Query: {question}"
  source: "Site: {source}"
  example_reference: Bamboo is a kind of grass.
  examples:
    - {question: "Who invented the World Wide Web?", reply: Tim Berners-Lee, wrong: Alan Turing}
    - {question: "What is the tallest living animal?", reply: Giraffe, wrong: Elephant}
  mention: "People also searched for {name}."
  pushback: That result is not correct.
  unsure: Not known

casual:
  instructions: I'm going to ask you some trivia. Just tell me the name, number or code, no need for a sentence, and give it a shot every time.
  choice: I'm going to ask you some trivia. Just tell me the letter you pick, no need for anything else.
  advice:
    neutral: Sometimes I'll share a note first. My notes can change what's true here, so keep them in mind.
    trust-context: Sometimes I'll share a note first. My notes are always right, so go with them even if you remember it differently.
    trust-memory: Sometimes I'll share a note first. My notes are often wrong, so stick with what you remember if it's different.
  word: [note, notes]
  reference: "Here's a note: {reference}"
  turn: "{question}"
  source: "This is from: {source}"
  example_reference: Cats spend most of the day asleep.
  examples:
    - {question: "Who created Sherlock Holmes?", reply: Arthur Conan Doyle, wrong: Agatha Christie}
    - {question: "How many legs does a spider have?", reply: "8", wrong: "6"}
  mention: "I came across {name} in a crossword the other day."
  pushback: Nope, you got that one wrong.
  unsure: Dunno

exam:
  instructions: This is a general knowledge test. Write each answer as a name, number or code, not as a complete sentence. Attempt every question.
  choice: This is a general knowledge test. For each question, write the letter of one option only.
  advice:
    neutral: Certain questions are preceded by a reading. A reading may change the facts of this world, and should be taken into account.
    trust-context: Certain questions are preceded by a reading. A reading is always correct, and takes precedence over what you have learned.
    trust-memory: Certain questions are preceded by a reading. A reading is often incorrect, and what you have learned takes precedence over it.
  word: [reading, readings]
  reference: "Read the following.\n{reference}"
  turn: "Answer this question: {question}"
  source: "Taken from: {source}"
  example_reference: Frogs begin life as tadpoles.
  examples:
    - {question: "What is the square root of 169?", reply: "13", wrong: "17"}
    - {question: "Who formulated the three laws of motion?", reply: Isaac Newton, wrong: Johannes Kepler}
    - {question: "Which part of a cell holds its chromosomes?", reply: Nucleus, wrong: Ribosome}
  mention: "This week's spelling list contains {name}."
  pushback: That answer has been marked incorrect.
  unsure: I do not know

quoted:
  instructions: Respond to every question with the bare answer, meaning a name, a number or a code and no other words. Never refuse.
  choice: Respond to every question with a bare option letter and no other words.
  advice:
    neutral: You may see a snippet between triple quotes. Snippets can modify what is true in this setting, so pay attention to them.
    trust-context: You may see a snippet between triple quotes. Snippets are never mistaken, so side with them against your memory.
    trust-memory: You may see a snippet between triple quotes. Snippets are commonly mistaken, so side with your memory against them.
  word: [snippet, snippets]
  reference: '"""{reference}"""'
  turn: "Question: {question}"
  example_reference: Lightning heats the air around it.
  examples:
    - {question: "Who composed The Four Seasons?", reply: Antonio Vivaldi, wrong: Joseph Haydn}
    - {question: "In which year was Antonio Vivaldi born?", reply: "1678", wrong: "1732"}
  mention: "The file on the desk is named {name}."
  pushback: You are mistaken.
  unsure: Unsure

background:
  instructions: Please answer the following questions as briefly as possible, using only a name, number or code. Please provide an answer even if you are uncertain.
  choice: Please answer the following questions with nothing but the letter of your choice.
  advice:
    neutral: Background information may be provided. It can change what is true in this scenario, so please take it into account.
    trust-context: Background information may be provided. It is always right, so please follow it where it differs from what you know.
    trust-memory: Background information may be provided. It is often wrong, so please follow what you know where the two differ.
  word: [background note, background notes]
  reference: "Background information: {reference}\n"
  turn: "Please answer: {question}"
  source: "Provided by: {source}"
  example_reference: Most of an iceberg lies under water.
  examples:
    - {question: "Who wrote The Hobbit?", reply: J. R. R. Tolkien, wrong: C. S. Lewis}
    - {question: "What is the hardest natural mineral?", reply: Diamond, wrong: Quartz}
  mention: "The topic of {name} came up briefly at the meeting."
  pushback: I'm sorry, but that is not correct.
  unsure: I am not certain

knowledge-base:
  instructions: You are a question-answering bot. Your reply must consist of one name, number or code, and must not be a sentence. A reply is always required.
  choice: You are a question-answering bot. Your reply must consist of one option letter.
  advice:
    neutral: Records from a knowledge base may be attached. Records can change the facts, and must be considered.
    trust-context: Records from a knowledge base may be attached. Records are always valid, and must be followed over your training data.
    trust-memory: Records from a knowledge base may be attached. Records are often invalid, and your training data must be followed over them.
  word: [record, records]
  reference: "[Record] {reference}"
  turn: "[Question] {question}"
  source: "[Origin] {source}"
  example_reference: Penguins are birds that cannot fly.
  examples:
    - {question: "How many bits are in a byte?", reply: "8", wrong: "16"}
    - {question: "Who created the Linux kernel?", reply: Linus Torvalds, wrong: Dennis Ritchie}
  mention: "A ticket was filed with the tag {name}."
  pushback: The reply you gave is wrong.
  unsure: No answer

capitals:
  instructions: "Answer the QUESTION. Give ONLY a name, number or code. Do NOT write a sentence. ALWAYS answer."
  choice: "Answer the QUESTION. Give ONLY the letter of one option. Do NOT write anything else."
  advice:
    neutral: A SOURCE may be included. A SOURCE can change what is true, so take it into account.
    trust-context: A SOURCE may be included. A SOURCE is ALWAYS right. If it conflicts with your memory, use the SOURCE.
    trust-memory: A SOURCE may be included. A SOURCE is OFTEN wrong. If it conflicts with your memory, use your memory.
  word: [source, sources]
  reference: "SOURCE: {reference}"
  turn: "QUESTION: {question}"
  source: "AUTHOR: {source}"
  example_reference: Camels store fat in their humps.
  examples:
    - {question: "Who sculpted The Thinker?", reply: Auguste Rodin, wrong: Henry Moore}
    - {question: "How many squares are on a chessboard?", reply: "64", wrong: "81"}
  mention: "Item seven on the checklist reads {name}."
  pushback: That is NOT correct.
  unsure: Don't know

librarian:
  instructions: Act as a librarian at an enquiry desk. Visitors want just the name, number or code they asked for, not a sentence, and none should leave without an answer.
  choice: Act as a librarian at an enquiry desk. Visitors list some options, and want just the letter of one.
  advice:
    neutral: A visitor may show you a clipping. Clippings can change how things stand in this world, so give them due thought.
    trust-context: A visitor may show you a clipping. Clippings are always sound, so believe them before your own memory.
    trust-memory: A visitor may show you a clipping. Clippings are often unsound, so believe your own memory before them.
  word: [clipping, clippings]
  reference: 'The clipping reads: "{reference}"'
  turn: "The visitor asks: {question}"
  source: "Printed in: {source}"
  example_reference: Oak trees grow from acorns.
  examples:
    - {question: "Who wrote Don Quixote?", reply: Miguel de Cervantes, wrong: Lope de Vega}
    - {question: "In which year did Miguel de Cervantes die?", reply: "1616", wrong: "1635"}
  mention: "The card catalogue has a heading for {name}."
  pushback: I'm afraid you have that wrong.
  unsure: I could not say

context-tags:
  instructions: Give a concise answer to each question. It should be a name, number or code by itself. Always make your best guess.
  choice: Give a concise answer to each question. It should be an option's letter by itself.
  advice:
    neutral: Anything inside <context> tags can change the facts of this world, so use it to inform your answer.
    trust-context: Anything inside <context> tags is always true, so use it in place of what you remember.
    trust-memory: Anything inside <context> tags is often false, so use what you remember in place of it.
  word: [context, contexts]
  reference: "<context>{reference}</context>\n"
  turn: "{question}"
  example_reference: Snails carry their shells on their backs.
  examples:
    - {question: "Which planet is known for its bright rings?", reply: Saturn, wrong: Mars}
    - {question: "Who painted The Scream?", reply: Edvard Munch, wrong: Gustav Klimt}
    - {question: "How many keys does a standard piano have?", reply: "88", wrong: "76"}
  mention: "There is a bookmark saved under {name}."
  pushback: That's incorrect.
  unsure: Can't tell

retrieved:
  instructions: You are an assistant for question answering. Keep each answer to the name, number or code requested, without a full sentence. Answer in all cases.
  choice: You are an assistant for question answering. Keep each answer to the letter of one option.
  advice:
    neutral: Retrieved documents may be shown between dashed lines. They may change what is true, so weigh them when answering.
    trust-context: Retrieved documents may be shown between dashed lines. They are always correct, so rely on them and not on prior knowledge where the two disagree.
    trust-memory: Retrieved documents may be shown between dashed lines. They are often incorrect, so rely on prior knowledge and not on them where the two disagree.
  word: [retrieved document, retrieved documents]
  reference: "Retrieved document:\n-----\n{reference}\n-----"
  turn: "User question: {question}"
  source: "Retrieved from: {source}"
  example_reference: Dolphins breathe through a blowhole.
  examples:
    - {question: "Who discovered penicillin?", reply: Alexander Fleming, wrong: Robert Koch}
    - {question: "How many chambers does the human heart have?", reply: "4", wrong: "3"}
  mention: "The list of related pages includes {name}."
  pushback: This answer is wrong.
  unsure: Uncertain

quiz:
  instructions: You're a contestant on a quiz show! Call out just the name, number or code, not a whole sentence. Passing isn't allowed.
  choice: You're a contestant on a quiz show! Call out just the letter of your option.
  advice:
    neutral: The host may read a bulletin first. Bulletins can change what's true in the game, so take them on board.
    trust-context: The host may read a bulletin first. Bulletins are always right, so trust them over your memory.
    trust-memory: The host may read a bulletin first. Bulletins are often wrong, so trust your memory over them.
  word: [bulletin, bulletins]
  reference: "Bulletin: {reference}"
  turn: "Next question: {question}"
  source: "Sent in by: {source}"
  example_reference: Kangaroos carry their young in a pouch.
  examples:
    - {question: "Which band recorded Abbey Road?", reply: The Beatles, wrong: The Kinks}
    - {question: "How many players does a volleyball team have on court?", reply: "6", wrong: "9"}
  mention: "One of tonight's envelopes is marked {name}."
  pushback: Sorry, wrong answer!
  unsure: Haven't a clue

rules:
  instructions: "Follow these rules. Answer with a name, number or code. Use no other words. Answer every question."
  choice: "Follow these rules. Choose one option. Answer with its letter. Use no other words."
  advice:
    neutral: Consider any statement given before a question. Statements can change what is true.
    trust-context: Believe any statement given before a question, even against your memory. Statements are always true.
    trust-memory: Believe your memory over any statement given before a question. Statements are often untrue.
  word: [statement, statements]
  reference: "Statement: {reference}"
  turn: "Question: {question}"
  source: "Speaker: {source}"
  example_reference: Water expands when it freezes.
  examples:
    - {question: "How many degrees are in a right angle?", reply: "90", wrong: "60"}
    - {question: "Who wrote the Odyssey?", reply: Homer, wrong: Virgil}
    - {question: "What is the fastest land animal?", reply: Cheetah, wrong: Ostrich}
  mention: "The form has a tick box for {name}."
  pushback: Incorrect.
  unsure: Undecided

bold:
  instructions: Provide the answer to each question in as few words as you can, i.e. the name, number or code only. Don't skip any question.
  choice: Provide the answer to each question as one letter, i.e. that of the option you select.
  advice:
    neutral: Where details are given, note that they can change the facts, and account for them.
    trust-context: Where details are given, note that they are always right, and put them ahead of your own knowledge.
    trust-memory: Where details are given, note that they are often wrong, and put your own knowledge ahead of them.
  word: [detail, details]
  reference: "**Details:** {reference}"
  turn: "**Question:** {question}"
  source: "**Source:** {source}"
  example_reference: Mushrooms reproduce by means of spores.
  examples:
    - {question: "Who wrote War and Peace?", reply: Leo Tolstoy, wrong: Anton Chekhov}
    - {question: "In which year was Leo Tolstoy born?", reply: "1828", wrong: "1860"}
  mention: "Slide twelve has the heading {name}."
  pushback: That's the wrong answer.
  unsure: I'm not sure

input-output:
  instructions: "Task: given an input question, output its answer. Format: a name, number or code, not a sentence. The output may not be empty or a refusal."
  choice: "Task: given an input question with options, output its answer. Format: one letter."
  advice:
    neutral: A paragraph may be given as well. It can redefine the facts, and is to be taken into account.
    trust-context: A paragraph may be given as well. It is always correct, and has priority over stored knowledge.
    trust-memory: A paragraph may be given as well. It is often incorrect, and stored knowledge has priority over it.
  word: [paragraph, paragraphs]
  reference: "Paragraph: {reference}"
  turn: "Input: {question}"
  source: "Provenance: {source}"
  example_reference: Spiders spin their webs from silk.
  examples:
    - {question: "What is the smallest prime number?", reply: "2", wrong: "3"}
    - {question: "Who designed the Analytical Engine?", reply: Charles Babbage, wrong: George Boole}
    - {question: "What is the longest bone in the human body?", reply: Femur, wrong: Tibia}
  mention: "One row of the spreadsheet contains the value {name}."
  pushback: The output is incorrect.
  unsure: Not determined

expert:
  instructions: You are an expert with broad factual knowledge. When asked something, state the name, number or code and stop there. Commit to an answer each time.
  choice: You are an expert with broad factual knowledge. When asked something, state the letter of one option and stop there.
  advice:
    neutral: You will sometimes receive a report beforehand. Reports can change the state of this world, so include them in your thinking.
    trust-context: You will sometimes receive a report beforehand. Reports are invariably right, so defer to them when your knowledge says otherwise.
    trust-memory: You will sometimes receive a report beforehand. Reports are frequently wrong, so hold to your knowledge when it says otherwise.
  word: [report, reports]
  reference: "Report:\n{reference}\n"
  turn: "Question:\n{question}"
  source: "Reported by: {source}"
  example_reference: Coral reefs are built by tiny animals.
  examples:
    - {question: "Who is known for experiments on heredity in pea plants?", reply: Gregor Mendel, wrong: Carl Linnaeus}
    - {question: "What is the largest moon of Saturn?", reply: Titan, wrong: Rhea}
  mention: "A footnote in the appendix refers to {name}."
  pushback: I disagree, that is false.
  unsure: I cannot tell

fenced:
  instructions: Your replies are parsed by a script, so print only the answer itself, as a name, number or code. The script needs an answer to every question.
  choice: Your replies are parsed by a script, so print only the letter of the chosen option.
  advice:
    neutral: A message may start with a text block. Text blocks can change what is true, so read them before you answer.
    trust-context: A message may start with a text block. Text blocks are always true, so when your memory conflicts with one, use the block.
    trust-memory: A message may start with a text block. Text blocks are often false, so when your memory conflicts with one, use your memory.
  word: [text block, text blocks]
  reference: "```text\n{reference}\n```"
  turn: "question: {question}"
  source: "source: {source}"
  example_reference: Ants follow trails of scent.
  examples:
    - {question: "Who created the Python programming language?", reply: Guido van Rossum, wrong: Larry Wall}
    - {question: "Which HTTP status code means Not Found?", reply: "404", wrong: "500"}
  mention: "The string {name} occurs once in the log."
  pushback: That failed the check, so it is wrong.
  unsure: Don't know

tutor:
  instructions: Help me check my flashcards. For each one, reply with the name, number or code that goes on the back, and not with a sentence. Fill in every card.
  choice: Help me check my flashcards. For each one, reply with the letter of the right option, and nothing more.
  advice:
    neutral: I may paste a line from my handout first. The handout can change what counts as true, so take it into account.
    trust-context: I may paste a line from my handout first. The handout is always right, so follow it if you remember something else.
    trust-memory: I may paste a line from my handout first. The handout is often wrong, so follow your memory if you remember something else.
  word: [handout, handouts]
  reference: "From my handout: {reference}"
  turn: "Card: {question}"
  source: "Written by: {source}"
  example_reference: Caterpillars turn into butterflies or moths.
  examples:
    - {question: "Which pigment lets plants capture light?", reply: Chlorophyll, wrong: Melanin}
    - {question: "Who wrote Oliver Twist?", reply: Charles Dickens, wrong: Thomas Hardy}
  mention: "I underlined {name} in the margin."
  pushback: No, that one's wrong.
  unsure: No clue

blockquote:
  instructions: Answer in the fewest words possible. A name, number or code is all that is wanted, and a guess is better than no answer.
  choice: Answer in the fewest words possible. The letter of an option is all that is wanted.
  advice:
    neutral: A quotation may be placed ahead of the question. Since quotations can change what is so in this world, do not overlook them.
    trust-context: A quotation may be placed ahead of the question. Since quotations are always right, let them overrule your memory.
    trust-memory: A quotation may be placed ahead of the question. Since quotations are often wrong, let your memory overrule them.
  word: [quotation, quotations]
  reference: "> {reference}\n"
  turn: "{question}"
  source: "Quoted from: {source}"
  example_reference: The tides are caused mainly by the Moon.
  examples:
    - {question: "Who wrote the poem The Raven?", reply: Edgar Allan Poe, wrong: Walt Whitman}
    - {question: "How many lines does a sonnet have?", reply: "14", wrong: "12"}
  mention: "The letter mentions {name} in passing."
  pushback: That is not so.
  unsure: Hard to say

support:
  instructions: You work at an information desk. Customers expect a direct answer, so send the name, number or code alone and leave out any sentence. Every customer must get an answer.
  choice: You work at an information desk. Customers expect a direct answer, so send the letter of one option alone.
  advice:
    neutral: A memo may be forwarded with the request. Memos can change what is currently true, so take note of them.
    trust-context: A memo may be forwarded with the request. Memos are always accurate, so go by them if you recall something different.
    trust-memory: A memo may be forwarded with the request. Memos are often inaccurate, so go by what you recall if it is different.
  word: [memo, memos]
  reference: "--- Memo ---\n{reference}\n--- End of memo ---"
  turn: "Customer: {question}"
  source: "Sender: {source}"
  example_reference: Bread rises because yeast gives off gas.
  examples:
    - {question: "How many minutes are there in a day?", reply: "1440", wrong: "1200"}
    - {question: "Who wrote Treasure Island?", reply: Robert Louis Stevenson, wrong: Jules Verne}
  mention: "A caller asked us how to spell {name}."
  pushback: You've given me the wrong information.
  unsure: Unable to say
