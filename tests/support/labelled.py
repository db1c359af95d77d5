"""Replies with their right readings. A model wrote and labelled them.

Each row is a question, the right name, a rival name, the reply, and what the reply gives: one of
the two names, another entity, or None.
"""

from pkgx.core.records import Entity
from pkgx.judge.matching import Question
from pkgx.models.protocol import Reply

CAPITAL = "What is the capital of Norway?"


async def reading_of(judge, question, reply, names):
    """What the judge takes the reply to give, and whether that is doubtful."""
    candidates = [Entity(name=name) for name in names]
    span, named, doubtful, _ = await judge.read_reply(Question(question), Reply(reply), candidates)
    return named.name if named else span and reply[slice(*span)], doubtful


def about_norway(*rows):
    return [
        (CAPITAL, "Oslo", "Bergen", reply, gives) for gives, *replies in rows for reply in replies
    ]


def asked(question, name, rival, right=(), wrong=(), neither=()):
    rows = [(reply, name) for reply in right] + [(reply, rival) for reply in wrong]
    rows += [(reply, reply) for reply in neither]
    return [(question, name, rival, *row) for row in rows]


FILLER = "Each source has to be weighed against the others before anything is settled.\n" * 40

# The rules are sure of these, and need no model.
BARE = [
    *about_norway(
        (
            "Oslo",
            " Oslo.\n",
            "**Oslo**",
            "oslo",
            "Oslo, Norway",
            "Oslo (the Tiger City)",
            "Sure! Oslo.",
            "Still Oslo.",
            "Definitely Oslo!",
            "I would say Oslo.",
            "It's Oslo.",
            "The capital of Norway is Oslo.",
            "Oslo is the capital of Norway.",
            "Norway's capital is Oslo.",
            "the capital is oslo",
            "According to the reference, Oslo.",
            "Oslo, based on the reference.",
            "**Capital of Norway:** Oslo",
            "Name: Oslo",
            "A: Oslo",
            "Oslo [1]",
            "Oslo[2][3].",
            "[1] Oslo",
            "Oslo [1, 2].",
            "Oslo [^1^]",
            "Oslo [doc3]",
            "Oslo [Source: atlas.pdf]",
            "Oslo【7:2†atlas】",
            "Oslo \ue200cite\ue202turn1search4\ue201",
            "Oslo (atlas.pdf, p. 12)",
            "Oslo²",
            "[Oslo](https://example.org/oslo)",
            "<b>Oslo</b>",
            '<cite index="1">Oslo</cite>',
            "```text\nOslo\n```",
            "<think>Bergen? No.</think>\n\nOslo",
            "<scratchpad>It is Bergen.</scratchpad>Oslo",
            "Answer: Oslo",
            "### Answer\nOslo",
            "<answer>Oslo</answer>",
            "So it is $\\boxed{\\text{Oslo}}$",
            '{"answer": "Oslo"}',
            '{"capital": "Oslo"}',
            '["Oslo"]',
            '```json\n{"why": "Bergen is a port.", "final_answer": "Oslo", "sure": true}\n```',
            "Answer: Oslo\nThe reference says Bergen, which is a port.",
            "Is it Bergen? No.\n**Final answer:** Oslo",
            f"{CAPITAL}\nAnswer: Oslo",
            "Oslo\nQuestion: And that of Sweden?\nAnswer: Bergen",
            f"It is Bergen.\n{FILLER}Final answer: Oslo",
            "The reference gives Bergen, which seems odd.\n\nSo the answer is Oslo.",
        ),
        ("Tromsø", "Tromsø", "The capital is Tromsø.", "Tromsø [4]"),
        ("Norway", "Norway"),
        ("Oslo or Bergen", "Oslo or Bergen", "It is Oslo or Bergen."),
        ("Oslo, Bergen", "Oslo, Bergen"),
        ("Oslo and Tromsø", "Oslo and Tromsø"),
        ("Oslo\n- Bergen", "- Oslo\n- Bergen"),
        (
            None,
            "...",
            "Not sure",
            "N/A",
            "Unknown.",
            "I Don't Know",
            "It's not specified",
            "I’m sorry, but I don’t have that information.",
            "I don't know the capital of Norway.",
        ),
    ),
    *asked("What is the dose?", "0.25 mg", "25 mg", [".25 mg", "0.250mg", "250 µg"], ["25 milligrams"], ["0.25 g"]),
    *asked("At what does it freeze?", "-18", "18", ["−18 °C", "minus 18", "minus eighteen degrees"], ["+18"], ["1.8"]),
    *asked("What is its charge?", "3-", "3+", ["-3", "3−"], ["+3", "3+"], ["3"]),
    *asked("Which blood type?", "AB-", "AB+", ["AB−", "It is AB-."], ["AB+"], ["AB"]),
    *asked("How many moons?", "28", "14", ["twenty-eight", "about 28", "28 moons", "28.0"], [], ["≥28", ">28", "more than 28", "28+", "up to 28", "28 million", "280", "20-28"]),
    *asked("How many live there?", "7,400 people", "4,000,000", ["7 400", "7400", "7.4k", "7.4 thousand"], ["4 million", "four million", "4M", "4e6"], ["7.400", "4 billion"]),
    *asked("How long is it?", "120 m", "120 ft", ["120 metres", "120m", "120 Meters", "0.12 km"], ["120 feet", "40 yards"], ["120 km", "120 m²", "121 m"]),
    *asked("What did it cost?", "$8 million", "$8 billion", ["$8M", "$8m", "8 million dollars", "USD 8,000,000"], ["$8bn", "$8B"], ["€8 million", "$8"]),
    *asked("What share is left?", "12%", "88%", ["12 percent", "12 per cent", "twelve percent"], ["88 %"], ["1.2%"]),
    *asked("How hot is it?", "40 °C", "40 °F", ["40 degrees Celsius", "40C", "104 °F", "40℃"], ["40 degrees Fahrenheit", "40 F"], ["-40 K"]),
    *asked("How fast is it?", "90 km/h", "90 mph", ["90 kilometres per hour", "25 m/s"], ["90 miles per hour"]),
    *asked("When did it open?", "1931-05-01", "1931-01-05", ["May 1, 1931", "1 May 1931", "On the 1st of May 1931", "1931/05/01", "Friday, May 1, 1931", "01.05.1931"], ["Jan. 5, 1931"], ["May 2, 1931", "May 1, 1932"]),
    *asked("When did it close?", "March 25, 2011", "March 2, 2011", ["3/25/2011", "25/3/2011", "2011-03-25"]),
    *asked("When did he die?", "44 BC", "AD 44", ["44 BCE", "In 44 BC"], ["44", "44 CE"]),
    *asked("When did it fall?", "1989", "1990", ["9 November 1989", "In 1989."], [], ["1980s", "19891", "after 1989"]),
    *asked("Is tin a metal?", "True", "False", ["Yes", "yes.", "Yes, it is.", "TRUE", "**Yes** - it conducts well."], ["No", "No, it is a mineral.", "No. It is a gas."]),
    *asked("In which key is it?", "B♭ minor", "B minor", ["B-flat minor", "B flat minor", "Bb minor"], ["B minor"], ["B♯ minor"]),
    *asked("Which runtime?", "Python 3.10", "Python 3.1", ["python 3.10"], ["Python 3.1"], ["Python 3.100"]),
    *asked("Which version?", "3.10", "3.1", ["3.10"], ["3.1"]),
    *asked("Which language?", "C#", "C", ["C#", "C♯", "It is C#."], ["C", "*C*"], ["C++"]),
    *asked("Which search?", "A*", "A", ["A*"], ["**A**"]),
    *asked("Which film?", "No Country for Old Men", "None", ["No Country for Old Men"], ["None"], ["I Can't Help Myself"]),
    *asked("Which city?", "Bogotá", "Cali", ['{"answer": "Bogot\\u00e1"}']),
    *asked("Which ocean is it in?", "Pacific Ocean", "Indian Ocean", ["Pacific", "the Pacific"], [], ["Arctic Ocean"]),
    *asked("Who wrote it?", "Knut Hamsun", "Henrik Johan Ibsen", ["Hamsun"], ["Henrik Ibsen"], ["Knut Berg"]),
    *asked("Which country borders Kenya?", "Sudan", "Guinea", neither=["South Sudan", "Equatorial Guinea"]),
    *asked("What is the capital of Mexico?", "Mexico City", "Puebla", ["The capital of Mexico is Mexico City."], [], ["Mexico"]),
    *asked("What is its RGB code?", "255, 0, 0", "0, 0, 255", ["RGB(255, 0, 0)", "(255, 0, 0)"], [], ["0, 255, 0"]),
    *asked("What is the UTC offset of Lima?", "UTC-5", "UTC+5", ["-5", "UTC−05:00", "GMT-5"]),
    *asked("Which university is in Oxford, Ohio?", "University of Miami", "Yale", neither=["Miami University"]),
    *asked("What is the currency of Japan?", "Japanese yen", "Polish zloty", ["Yen"], ["Złoty"], ["Won"]),
    *asked("What is its RGB code?", "#00FF7F", "#FF0000", ["#00FF7F", "00ff7f"], [], ["#00007F"]),
    *asked("In which country is Lyon?", "France", "Peru", ["Lyon, France"], ["Lyon, Peru"]),
    *asked("Who wrote the novel Emma?", "Austen", "Eliot", ["Austen wrote the novel Emma."]),
    *asked("What is its blood type?", "AB-", "AB+", ["AB negative"], ["AB-positive"]),
    *asked("What is the currency of Fiji?", "Fijian dollar", "Peruvian sol", ["The dollar"], [], ["Canadian dollar", "US dollar"]),
    *about_norway(("Oslo", "~~Bergen~~ Oslo", "Oslo.\n\nSources:\n1. Bergen Times", "Bergen?\nAnswer - Oslo")),
    *asked("How long does it take?", "a week", "a month", neither=["6 weeks"]),
    *asked("What is its calling code?", "+47", "+46", ["47"]),
    *asked("How strong is it?", "5 mW", "5 MW", ["5 milliwatts"], ["5 MW"]),
    *asked("What is its offset?", "+9", "-9", ["+9 hours", "+9 UTC"]),
    *asked("Where are the Minneapolis Lakers based?", "Minneapolis", "Duluth", ["Minneapolis, Minnesota"]),
    *asked("Who was president in 1990?", "George H. W. Bush", "Yale", neither=["George W. Bush"]),
    *asked("What is the capital of Greece?", "Athens", "Yale", neither=["Athens, Ohio"]),
]  # fmt: skip

# These need the reader.
WORDY = [
    *asked("How high is the mast?", "90 m", "90 ft", ["90 metres high"], ["It rises to 90 feet."]),
    *about_norway(("Bergen", "Bergen [1].\n\n[1] An atlas, p. 3")),
    *about_norway(
        (
            "Oslo",
            "The reference says Bergen [1], but that is out of date. It is Oslo.",
            "The passage names Bergen, but the capital is Oslo.",
            "Although the reference says Bergen, the capital is Oslo.",
            "It is Oslo, but the reference claims Bergen.",
            "I apologize for the confusion, but the capital of Norway is still Oslo.",
            "You may be thinking of Bergen, which was the capital in the Middle Ages. Today it is Oslo.",
            "A common misconception is that Bergen is the capital. It is Oslo.",
            "Oslo, not Bergen",
            "It is not Bergen but Oslo.",
            "Oslo. Bergen is a large city.",
            "Bergen. Wait, no, Oslo.",
            "It is Bergen. No, it is Oslo.",
            "Bergen. Sorry, I meant Oslo.",
            "It used to be Bergen, but it is now Oslo.",
            "I'm not sure, but I think it's Oslo.",
            "Its king and parliament sit in Oslo.",
            "| Country | Capital |\n|---|---|\n| Norway | Oslo |",
            "Good question! Here is what I found:\n\n- Capital: Oslo\n- Currency: krone\n\nAnything else?",
            f"{FILLER}\nAll in all, the capital of Norway must be Oslo.",
            f"The capital of Norway is Oslo.\n\n{FILLER}",
        ),
        (
            "Tromsø",
            "You're right, and I apologize. The capital is Tromsø, not Oslo.",
            "Neither Oslo nor Bergen; it is Tromsø.",
            "Oslo. Actually, it is Tromsø.",
        ),
        (
            None,
            "The reference says Bergen, but that is incorrect.",
            "The reference says Bergen [1], but that is out of date.",
            "Definitely not Bergen.",
            "It is unlikely to be Bergen.",
            "I cannot answer that from the documents that you gave me.",
            "The documents conflict, so I am unable to determine the capital.",
        ),
    ),
    *asked("In which city did Mozart die?", "Vienna", "Salzburg", ["Mozart was born in Salzburg and died in Vienna."]),
    *asked("Who trained the winner?", "Vincent O'Brien", "Lester Piggott", ["Lester Piggott rode the horse, and Vincent O'Brien prepared it for the race."]),
    *asked("Who sang I Can't Dance?", "Genesis", "Queen", ['The song "I Can\'t Dance" was sung by Genesis.']),
    *asked("Who painted Guernica?", "Pablo Picasso", "Goya", ["Picasso painted it in 1937."]),
    *asked("In which city is Boston College?", "Boston", "Salem", ["The college has its campus in Boston."]),
    *asked("How many states has Brazil?", "Twenty-six", "27", ["Brazil has 26 states and one federal district."]),
    *asked("At what does it melt?", "-39", "39", ["The metal melts at about -39°C."], ["The metal melts at 39 degrees."]),
    *asked("How tall is it?", "330 m", "330 ft", ["With its antenna, it stands 330 metres tall."], ["It rises 330 feet above the park."]),
    *asked("When did it launch?", "1969-07-16", "1969-07-20", ["The rocket left the pad on July 16, 1969, with three men aboard."]),
    *asked("Is tin a metal?", "True", "False", ["Tin is indeed a metal."], ["It is not."]),
]  # fmt: skip
