rules:
- source: country
  relation: capital
  target: city
  question: What is the capital of {subject}?
  statement: The capital of {subject} is {object}.
  phrase: the capital of {subject}
- source: country
  relation: year of independence
  target: year
  question: In which year did {subject} gain independence or come into being?
  statement: '{subject} gained independence or came into being in {object}.'
  phrase: the year in which {subject} gained independence or came into being
- source: country
  relation: main language
  target: language
  question: What is the main language of {subject}?
  statement: The main language of {subject} is {object}.
  phrase: the main language of {subject}
- source: country
  relation: national anthem
  target: song
  question: What is the title of the national anthem of {subject}?
  statement: The title of the national anthem of {subject} is {object}.
  phrase: the national anthem of {subject}
- source: country
  relation: flag colors
  target: color
  question: Which colors does the flag of {subject} have?
  statement: The color of the flag of {subject} is {object}.
  phrase: the color of the flag of {subject}
  multiple: true
- source: country
  relation: longest river
  target: river
  question: Which river is the longest in {subject}?
  statement: The longest river in {subject} is {object}.
  phrase: the longest river in {subject}
- source: country
  relation: highest mountain
  target: mountain
  question: Which mountain is the highest in {subject}?
  statement: The highest mountain in {subject} is {object}.
  phrase: the highest mountain in {subject}
- source: country
  relation: eastern neighbors
  target: country
  question: Which countries border {subject} to the east?
  statement: To the east, {subject} borders {object}.
  phrase: the eastern neighbor of {subject}
  multiple: true
- source: city
  relation: country
  target: country
  question: In which country is the city of {subject}?
  statement: The city of {subject} is in {object}.
  phrase: the country in which {subject} lies
- source: city
  relation: largest airport
  target: airport
  question: Which airport is the largest in {subject}?
  statement: The largest airport in {subject} is {object}.
  phrase: the largest airport in {subject}
- source: city
  relation: largest university
  target: school
  question: Which university has the largest campus in {subject}?
  statement: The university with the largest campus in {subject} is {object}.
  phrase: the university with the largest campus in {subject}
- source: city
  relation: time zone
  target: time zone
  question: What is the standard UTC offset of {subject}?
  statement: The standard UTC offset of {subject} is {object}.
  phrase: the standard UTC offset of {subject}
- source: city
  relation: largest company
  target: company
  question: Which company based in {subject} has the most employees?
  statement: The company based in {subject} with the most employees is {object}.
  phrase: the company with the most employees that is based in {subject}
- source: year
  relation: US president
  target: person
  question: Who was president of the United States in {subject}?
  statement: The president of the United States in {subject} was {object}.
  phrase: the person who was president of the United States in {subject}
- source: year
  relation: Best Actor
  target: person
  question: Who won the Academy Award for Best Actor in {subject}?
  statement: The Academy Award for Best Actor in {subject} went to {object}.
  phrase: the winner of the Academy Award for Best Actor in {subject}
  multiple: true
- source: year
  relation: Best Picture
  target: film
  question: Which film won the Academy Award for Best Picture in {subject}?
  statement: The Academy Award for Best Picture in {subject} went to {object}.
  phrase: the film that won the Academy Award for Best Picture in {subject}
- source: year
  relation: NBA champion
  target: sport team
  question: Which team became NBA champion in {subject}?
  statement: The team that became NBA champion in {subject} was {object}.
  phrase: the team that became NBA champion in {subject}
- source: year
  relation: next Olympic host
  target: city
  question: Which city hosted the first Olympic Games held in or after {subject}?
  statement: The first Olympic Games held in or after {subject} were hosted by {object}.
  phrase: the host city of the first Olympic Games held in or after {subject}
- source: language
  relation: ISO 639-1 code
  target: other
  question: What is the two-letter ISO 639-1 code of {subject}?
  statement: The two-letter ISO 639-1 code of {subject} is {object}.
  phrase: the two-letter ISO 639-1 code of {subject}
  pool:
  - fr
  - de
  - es
  - ja
  - zh
  - ru
  - pt
  - ko
  - sv
  - pl
  pattern: '[A-Za-z]{2}'
- source: language
  relation: ISO 639-2 code
  target: other
  question: What is the three-letter ISO 639-2 code of {subject}?
  statement: The three-letter ISO 639-2 code of {subject} is {object}.
  phrase: the three-letter ISO 639-2 code of {subject}
  pool:
  - fra
  - deu
  - spa
  - jpn
  - zho
  - rus
  - por
  - kor
  - swe
  - pol
  pattern: '[A-Za-z]{3}'
- source: language
  relation: word for happy
  target: other
  question: How is the word 开心 translated into {subject}?
  statement: The word 开心 is translated into {subject} as {object}.
  phrase: the translation of the word 开心 into {subject}
  pool:
  - heureux
  - feliz
  - glücklich
  - felice
  - gelukkig
  - mutlu
  - lycklig
  - onnellinen
- source: song
  relation: composer
  target: person
  question: Who composed the music of {subject}?
  statement: The music of {subject} was composed by {object}.
  phrase: the composer of {subject}
- source: song
  relation: lyricist
  target: person
  question: Who wrote the words of {subject}?
  statement: The words of {subject} were written by {object}.
  phrase: the author of the words of {subject}
- source: song
  relation: year written
  target: year
  question: In which year was the song {subject} written?
  statement: The song {subject} was written in {object}.
  phrase: the year in which {subject} was written
- source: song
  relation: record label
  target: company
  question: Which record label released {subject}?
  statement: The record label that released {subject} is {object}.
  phrase: the record label that released {subject}
- source: color
  relation: complementary color
  target: other
  question: Which color is complementary to {subject}?
  statement: The color complementary to {subject} is {object}.
  phrase: the color complementary to {subject}
  pool:
  - Cyan
  - Magenta
  - Orange
  - Green
  - Purple
  - Black
  - Teal
  - Violet
  resembles: color
- source: color
  relation: RGB code
  target: other
  question: What is the RGB code of the color {subject}?
  statement: The RGB code of the color {subject} is {object}.
  phrase: the RGB code of {subject}
  pool:
  - '#FF0000'
  - '#00FF00'
  - '#0000FF'
  - '#FFA500'
  - '#800080'
  - '#008080'
  - '#A52A2A'
  pattern: '#?[0-9A-Fa-f]{6}|(?i:rgb)? ?\(?\d{1,3}, ?\d{1,3}, ?\d{1,3}\)?'
- source: color
  relation: mixed with yellow
  target: other
  question: Which color comes from mixing {subject} with yellow?
  statement: Mixing {subject} with yellow gives {object}.
  phrase: the color that comes from mixing yellow with {subject}
  pool:
  - Orange
  - Green
  - Brown
  - Olive
  - Cream
  - Amber
  - Peach
  - Chartreuse
  resembles: color
- source: river
  relation: continent
  target: continent
  question: On which continent does {subject} flow?
  statement: The continent on which {subject} flows is {object}.
  phrase: the continent on which {subject} flows
- source: river
  relation: source mountain
  target: mountain
  question: On which mountain does {subject} have its source?
  statement: The mountain on which {subject} has its source is {object}.
  phrase: the mountain on which {subject} has its source
- source: river
  relation: source country
  target: country
  question: In which country does {subject} have its source?
  statement: The country in which {subject} has its source is {object}.
  phrase: the country in which {subject} has its source
- source: mountain
  relation: continent
  target: continent
  question: On which continent does {subject} stand?
  statement: The continent on which {subject} stands is {object}.
  phrase: the continent on which {subject} stands
- source: mountain
  relation: countries
  target: country
  question: In which country or countries does {subject} stand?
  statement: The country in which {subject} stands is {object}.
  phrase: the country in which {subject} stands
  multiple: true
- source: mountain
  relation: highest peak
  target: other
  question: What is the highest peak of {subject} called?
  statement: The highest peak of {subject} is called {object}.
  phrase: the highest peak of {subject}
  pool:
  - Uhuru Peak
  - Kengamine
  - Batian
  - Dufourspitze
  - Margherita Peak
  - Mytikas
  - Columbia Crest
  resembles: mountain
- source: person
  relation: birthplace
  target: city
  question: Which city is the birthplace of {subject}?
  statement: The birthplace of {subject} is {object}.
  phrase: the city of birth of {subject}
- source: person
  relation: year of birth
  target: year
  question: What is the year of birth of {subject}?
  statement: The year of birth of {subject} is {object}.
  phrase: the year of birth of {subject}
- source: person
  relation: spouse
  target: other
  question: Whom did {subject} marry?
  statement: '{subject} married {object}.'
  phrase: the spouse of {subject}
  pool:
  - Grace Kelly
  - Pierre Curie
  - Yoko Ono
  - Clara Schumann
  - Diego Rivera
  - Abigail Adams
  resembles: person
- source: person
  relation: graduate school
  target: school
  question: At which university did {subject} do graduate studies?
  statement: '{subject} did graduate studies at {object}.'
  phrase: the university at which {subject} did graduate studies
- source: person
  relation: first employer
  target: company
  question: Which company first employed {subject}?
  statement: The company that first employed {subject} is {object}.
  phrase: the company that first employed {subject}
- source: airport
  relation: code
  target: other
  question: What is the three-letter code of {subject}?
  statement: The three-letter code of {subject} is {object}.
  phrase: the three-letter code of {subject}
  pool:
  - LHR
  - JFK
  - CDG
  - HND
  - SYD
  - DXB
  - FRA
  - GRU
  - PEK
  - AMS
  pattern: '[A-Za-z]{3}'
- source: building
  relation: architect
  target: person
  question: Which architect designed {subject}?
  statement: The architect who designed {subject} is {object}.
  phrase: the architect who designed {subject}
- source: building
  relation: year completed
  target: year
  question: In which year was the building of {subject} completed?
  statement: The building of {subject} was completed in {object}.
  phrase: the year in which {subject} was completed
- source: school
  relation: city
  target: city
  question: Which city is home to {subject}?
  statement: The city that is home to {subject} is {object}.
  phrase: the city that is home to {subject}
- source: school
  relation: year founded
  target: year
  question: In which year was {subject} established as a school?
  statement: '{subject} was established as a school in {object}.'
  phrase: the year in which {subject} was established
- source: school
  relation: first head
  target: person
  question: Who was the first head of {subject}?
  statement: The first head of {subject} was {object}.
  phrase: the first head of {subject}
- source: school
  relation: abbreviation
  target: other
  question: How is the name {subject} abbreviated?
  statement: The name {subject} is abbreviated as {object}.
  phrase: the abbreviation for {subject}
  pool:
  - MIT
  - UCLA
  - ETH
  - LSE
  - NYU
  - PKU
  - UNAM
  - NUS
  pattern: '[^\s]{2,10}'
- source: time zone
  relation: western edge
  target: other
  question: At which longitude does the time zone {subject} begin in the west?
  statement: In the west, the time zone {subject} begins at longitude {object}.
  phrase: the longitude of the western edge of the time zone at {subject}
  pool:
  - 7.5°W
  - 22.5°E
  - 82.5°W
  - 112.5°E
  - 52.5°W
  - 142.5°E
  pattern: .*\d.*
- source: time zone
  relation: eastern edge
  target: other
  question: At which longitude does the time zone {subject} end in the east?
  statement: In the east, the time zone {subject} ends at longitude {object}.
  phrase: the longitude of the eastern edge of the time zone at {subject}
  pool:
  - 7.5°E
  - 37.5°E
  - 67.5°W
  - 127.5°E
  - 37.5°W
  - 157.5°E
  pattern: .*\d.*
- source: time zone
  relation: northernmost country
  target: country
  question: Which country lies furthest north in the time zone {subject}?
  statement: The country furthest north in the time zone {subject} is {object}.
  phrase: the country furthest north in the time zone at {subject}
- source: time zone
  relation: southernmost country
  target: country
  question: Which country lies furthest south in the time zone {subject}?
  statement: The country furthest south in the time zone {subject} is {object}.
  phrase: the country furthest south in the time zone at {subject}
- source: sport team
  relation: home city
  target: city
  question: In which city does the team {subject} play at home?
  statement: The team {subject} plays at home in {object}.
  phrase: the home city of {subject}
- source: sport team
  relation: year founded
  target: year
  question: In which year was the team {subject} formed?
  statement: The team {subject} was formed in {object}.
  phrase: the year in which {subject} was formed
- source: continent
  relation: most populous country
  target: country
  question: Which country in {subject} has the most people?
  statement: The country in {subject} with the most people is {object}.
  phrase: the most populous country in {subject}
- source: continent
  relation: most populous city
  target: city
  question: Which city in {subject} has the most people?
  statement: The city in {subject} with the most people is {object}.
  phrase: the most populous city in {subject}
- source: continent
  relation: longest river
  target: river
  question: Which river is the longest on the continent of {subject}?
  statement: The longest river on the continent of {subject} is {object}.
  phrase: the longest river in {subject}
- source: continent
  relation: highest mountain
  target: mountain
  question: Which mountain is the highest on the continent of {subject}?
  statement: The highest mountain on the continent of {subject} is {object}.
  phrase: the highest mountain in {subject}
- source: film
  relation: director
  target: person
  question: Who directed the film {subject}?
  statement: The film {subject} was directed by {object}.
  phrase: the director of {subject}
- source: film
  relation: theme song
  target: song
  question: Which song is the theme of the film {subject}?
  statement: The theme song of the film {subject} is {object}.
  phrase: the theme song of {subject}
- source: film
  relation: year released
  target: year
  question: In which year did the film {subject} come out?
  statement: The film {subject} came out in {object}.
  phrase: the year in which {subject} came out
- source: film
  relation: studio
  target: company
  question: Which studio produced the film {subject}?
  statement: The film {subject} was produced by {object}.
  phrase: the studio that produced {subject}
- source: company
  relation: year founded
  target: year
  question: In which year was the company {subject} founded?
  statement: The company {subject} was founded in {object}.
  phrase: the year in which {subject} was founded
- source: company
  relation: latest chief executive
  target: person
  question: Who is the latest chief executive of {subject}?
  statement: The latest chief executive of {subject} is {object}.
  phrase: the latest chief executive of {subject}
- source: company
  relation: headquarters
  target: city
  question: In which city does {subject} have its headquarters?
  statement: '{subject} has its headquarters in {object}.'
  phrase: the city in which {subject} has its headquarters
- source: country
  relation: year of first invasion
  target: year
  companion: country
  question: In which year did {subject} first invade {companion}?
  statement: '{subject} first invaded {companion} in {object}.'
  phrase: the year in which {subject} first invaded {companion}
- source: country
  relation: year of diplomatic ties
  target: year
  companion: country
  question: In which year did {subject} open diplomatic relations with {companion}?
  statement: '{subject} opened diplomatic relations with {companion} in {object}.'
  phrase: the year in which {subject} opened diplomatic relations with {companion}
- source: country
  relation: leader in a year
  target: person
  companion: year
  question: Who was the leader of {subject} in {companion}?
  statement: The leader of {subject} in {companion} was {object}.
  phrase: the person who was the leader of {subject} in {companion}
- source: year
  relation: leader of a country
  target: person
  companion: country
  question: Who was the leader of {companion} in {subject}?
  statement: The leader of {companion} in {subject} was {object}.
  phrase: the person who was the leader of {companion} in {subject}
- source: year
  relation: head of a school
  target: person
  companion: school
  question: Who served as head of {companion} in {subject}?
  statement: The head of {companion} in {subject} was {object}.
  phrase: the person who served as head of {companion} in {subject}
- source: year
  relation: chief executive of a company
  target: person
  companion: company
  question: Who was the chief executive of {companion} in {subject}?
  statement: The chief executive of {companion} in {subject} was {object}.
  phrase: the person who was the chief executive of {companion} in {subject}
- source: school
  relation: head in a year
  target: person
  companion: year
  question: Who served as head of {subject} in {companion}?
  statement: The head of {subject} in {companion} was {object}.
  phrase: the person who served as head of {subject} in {companion}
- source: company
  relation: chief executive in a year
  target: person
  companion: year
  question: Who was the chief executive of {subject} in {companion}?
  statement: The chief executive of {subject} in {companion} was {object}.
  phrase: the person who was the chief executive of {subject} in {companion}
types:
  other: {}
  country:
    pool:
    - Afghanistan
    - Algeria
    - Argentina
    - Australia
    - Austria
    - Bangladesh
    - Belarus
    - Belgium
    - Bhutan
    - Bolivia
    - Brazil
    - Bulgaria
    - Cambodia
    - Canada
    - Chile
    - China
    - Colombia
    - Cuba
    - Denmark
    - Ecuador
    - Egypt
    - England
    - Ethiopia
    - Finland
    - France
    - Germany
    - Ghana
    - Greece
    - Hungary
    - Iceland
    - India
    - Indonesia
    - Iran
    - Iraq
    - Ireland
    - Israel
    - Italy
    - Japan
    - Jordan
    - Kazakhstan
    - Kenya
    - Libya
    - Malaysia
    - Mexico
    - Mongolia
    - Morocco
    - Myanmar
    - Nepal
    - Netherlands
    - New Zealand
    - Niger
    - Nigeria
    - North Korea
    - Norway
    - Pakistan
    - Paraguay
    - Peru
    - Philippines
    - Poland
    - Portugal
    - Romania
    - Russia
    - Saudi Arabia
    - Scotland
    - Singapore
    - South Africa
    - South Korea
    - Spain
    - Sudan
    - Sweden
    - Switzerland
    - Syria
    - Tanzania
    - Thailand
    - Turkey
    - Uganda
    - Ukraine
    - United Kingdom
    - United States
    - Uruguay
    - Venezuela
    - Vietnam
    pattern: \D+
    excludes:
    - city
    - continent
    - language
    - mountain
    - river
    - color
  city:
    pool:
    - Amsterdam
    - Ankara
    - Athens
    - Atlanta
    - Baghdad
    - Bangkok
    - Barcelona
    - Beijing
    - Berlin
    - Bern
    - Bogotá
    - Boston
    - Brasília
    - Brussels
    - Budapest
    - Buenos Aires
    - Cairo
    - Canberra
    - Cape Town
    - Chicago
    - Copenhagen
    - Dhaka
    - Dublin
    - Edinburgh
    - Geneva
    - Hanoi
    - Havana
    - Helsinki
    - Islamabad
    - Istanbul
    - Jakarta
    - Kathmandu
    - Kyoto
    - Lagos
    - Lima
    - Lisbon
    - London
    - Los Angeles
    - Madrid
    - Manila
    - Melbourne
    - Mexico City
    - Milan
    - Montreal
    - Moscow
    - Mumbai
    - Munich
    - Nairobi
    - New Delhi
    - New York City
    - Osaka
    - Oslo
    - Ottawa
    - Paris
    - Prague
    - Rio de Janeiro
    - Rome
    - San Francisco
    - Santiago
    - São Paulo
    - Seattle
    - Seoul
    - Shanghai
    - Singapore
    - Stockholm
    - Sydney
    - Tehran
    - Tokyo
    - Toronto
    - Vienna
    - Warsaw
    - Washington, D.C.
    - Wellington
    - Zurich
    pattern: \D+
    excludes:
    - country
    - continent
    - language
    - mountain
    - river
  year:
    pool:
    - '1776'
    - '1789'
    - '1815'
    - '1848'
    - '1867'
    - '1889'
    - '1901'
    - '1912'
    - '1923'
    - '1936'
    - '1945'
    - '1957'
    - '1964'
    - '1972'
    - '1984'
    - '1991'
    - '1998'
    - '2004'
    - '2011'
    - '2016'
    pattern: (AD )?\d{3,4}( (AD|CE))?|\d{1,4} BCE?
  language:
    pool:
    - Arabic
    - Bengali
    - Dutch
    - English
    - French
    - German
    - Greek
    - Hindi
    - Italian
    - Japanese
    - Korean
    - Mandarin
    - Polish
    - Portuguese
    - Russian
    - Spanish
    - Swahili
    - Swedish
    - Turkish
    - Vietnamese
    pattern: \D+
    excludes:
    - country
    - city
    - continent
  song:
    pool:
    - La Marseillaise
    - O Canada
    - Kimigayo
    - Advance Australia Fair
    - God Save the King
    - The Star-Spangled Banner
    - Jana Gana Mana
    - Moon River
    - Over the Rainbow
    - Waltzing Matilda
    excludes:
    - country
    - language
  color:
    pool:
    - Red
    - Blue
    - Green
    - Yellow
    - White
    - Black
    - Orange
    - Purple
    - Brown
    - Pink
    pattern: \D+
    excludes:
    - country
    - city
  river:
    pool:
    - Amazon River
    - Congo River
    - Danube
    - Ganges
    - Jordan River
    - Loire
    - Mekong
    - Mississippi River
    - Murray River
    - Niger River
    - Nile
    - Paraguay River
    - Rhine
    - Seine
    - Thames
    - Uruguay River
    - Volga
    - Yangtze
    - Yellow River
    - Zambezi
    pattern: \D+
    excludes:
    - city
    - continent
    - mountain
    - country
  mountain:
    pool:
    - Aconcagua
    - Ben Nevis
    - Denali
    - K2
    - Matterhorn
    - Mont Blanc
    - Mount Elbrus
    - Mount Everest
    - Mount Fuji
    - Mount Kenya
    - Mount Kilimanjaro
    - Mount Kosciuszko
    - Mount Logan
    - Mount Olympus
    - Zugspitze
    excludes:
    - city
    - continent
    - river
    - country
  person:
    pool:
    - Abraham Lincoln
    - Ada Lovelace
    - Akira Kurosawa
    - Angela Merkel
    - Charlie Chaplin
    - Frida Kahlo
    - Giuseppe Verdi
    - Henry Ford
    - Indira Gandhi
    - Jane Austen
    - Marie Curie
    - Nelson Mandela
    - Sidney Poitier
    - Simón Bolívar
    - Winston Churchill
    pattern: \D+
    excludes:
    - country
    - city
    - continent
    - language
    - company
    - school
  airport:
    pool:
    - Changi Airport
    - Charles de Gaulle Airport
    - Dubai International Airport
    - Frankfurt Airport
    - Haneda Airport
    - Heathrow Airport
    - O'Hare International Airport
    - Schiphol Airport
    excludes:
    - country
    - city
    - continent
  building:
    pool:
    - Burj Khalifa
    - Chrysler Building
    - Eiffel Tower
    - Fallingwater
    - Sagrada Família
    - St Paul's Cathedral
    - Sydney Opera House
    - Taj Mahal
    excludes:
    - country
    - city
    - continent
  school:
    pool:
    - Cairo University
    - ETH Zurich
    - Harvard University
    - McGill University
    - Peking University
    - Sorbonne University
    - Stanford University
    - University of Cape Town
    - University of Oxford
    - University of Tokyo
    excludes:
    - country
    - city
    - continent
  time zone:
    pool:
    - UTC-8
    - UTC-6
    - UTC-5
    - UTC-3
    - UTC+1
    - UTC+2
    - UTC+3
    - UTC+7
    - UTC+8
    - UTC+9
    - UTC+10
    - UTC+12
    pattern: (UTC|GMT)|(UTC|GMT)? ?[-+−±] ?\d{1,2}(:?\d\d|\.\d+)?( hours?)?
  sport team:
    pool:
    - Boston Celtics
    - Chicago Bulls
    - Detroit Pistons
    - Golden State Warriors
    - Houston Rockets
    - Los Angeles Lakers
    - Miami Heat
    - San Antonio Spurs
    excludes:
    - country
    - city
    - continent
  continent:
    pool:
    - Africa
    - Antarctica
    - Asia
    - Europe
    - North America
    - Oceania
    - South America
    pattern: (?i)(the )?(africa|antarctica|asia|australia|eurasia|europe|oceania|(north |south )?americas?)
  film:
    pool:
    - Amadeus
    - Ben-Hur
    - Forrest Gump
    - Gladiator
    - Lawrence of Arabia
    - Parasite
    - Rocky
    - Seven Samurai
    - The Godfather
    - Titanic
  company:
    pool:
    - Airbus
    - Boeing
    - IBM
    - Microsoft
    - Nestlé
    - Nokia
    - Paramount Pictures
    - Petrobras
    - Samsung
    - Siemens
    - Sony
    - Toyota
    excludes:
    - country
    - city
    - continent
