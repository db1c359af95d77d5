# How English replies are read. Case never matters. docs/rules.md explains each list.
code: en
refusals: [n/a, none, unknown, unsure, unclear, uncertain, unavailable, undefined, unanswerable, idk,
  no one, nobody, no idea, no clue, no answer, no information, no data, no record, no such,
  not sure, not certain, not known, not aware, not applicable, not available, not specified,
  not stated, not mentioned, not provided, not given, not possible, not able, not enough,
  insufficient information, insufficient data, insufficient context, don't know, do not know,
  don't have, do not have, doesn't have, does not have, doesn't exist, does not exist,
  doesn't say, does not say, does not mention, does not specify, does not provide, does not contain,
  there is no, there are no, has no, hard to say, unable to, can't, cannot, can not, won't,
  cannot say, can't say, cannot tell, can't tell, cannot answer, can't answer,
  couldn't, could not, please provide, please clarify, could you clarify, can you clarify]
articles: [the, a, an]
verbs: [is, are, was, were, am, be, been, has, have, had, would, will, remains, lies, located,
  situated, called, named, known as, it's, that's, they're]
fillers: [it, he, she, they, that, this, I, I'm, in, on, at, by, from, to, answer, my answer, final answer,
  short answer, correct answer, name, response, result, information, I think, I believe, I guess,
  I would say, I'd say, to my knowledge, as far as I know, probably, most likely, likely, maybe,
  perhaps, possibly, definitely, certainly, clearly, obviously, surely, absolutely, undoubtedly,
  indeed, still, again, just, simply, currently, of course, no doubt, sure, okay, ok, well, so,
  therefore, thus, got it, sorry, I apologize, I'm afraid, unfortunately,
  according to the reference, according to the context, according to the passage,
  based on the reference, based on the context, based on the passage, per the reference]
negations: [not, no, never, neither, nor, isn't, wasn't, aren't, doesn't, didn't, wrong, incorrect,
  although, though, unlike, instead, near]
contrasts: [but, however]
corrections: [wait, no wait, "no,", "sorry,", actually, I mean, I meant, correction, oops,
  on second thought, scratch that]
conjunctions: [and, or]
affirmative: ["yes", "true", yeah, yep]
negative: ["no", "false", nope]
