"""The phrases with which answers announce a result, offer another, or take one back. Each is a pattern's source."""

_BOLD = r"[*_]{0,3}"
_COLON = rf"{_BOLD} ?:"
_IS = (
    rf"(?:{_BOLD} (?:(?:to (?:the|this|your) (?:question|problem)|here) )?(?:is|(?:would|should|must) be)\b:?"
    r"(?! (?:(?:in)?correct|wrong|helpful|useful|based|given|obtained|found|derived|rounded|simple|(?:un)?clear|often"
    r"|not (?:obvious|simple|straightforward))\b)"
    rf"|{_COLON}| ?=)(?: (?:therefore|thus|clearly|simply|indeed|definitely|most likely)\b,?)?"
)

FINAL = (
    rf"\bfinal[ _]answer{_IS}|^[#* ]{{0,9}}(?:[✅🎯] )?{_BOLD}final answer{_BOLD}$"
    rf"|(?:最终|最終|最后)答案{_BOLD}(?:[是为為]:?|:)|最終的な答え[は:]|최종 (?:정답|답변?)(?:은|{_COLON})"
)

# "The answer is", in the languages of the usual multilingual benchmarks.
NON_ENGLISH = "|".join(
    (
        rf"答案{_BOLD}(?:(?:应该|应|就)?[是为為选選]:?|:)|(?:故|所以|因此|应)选择?:?|正确选项[是为:]",
        rf"(?:答え|正解|回答|解答){_BOLD}[は:]、?|(?<!\w)(?:정답|답변?)(?:은|{_COLON})",
        rf"\b(?:respuesta|resposta|risposta|réponse)(?: (?:final|finale|correct[ae]|corret+a))?"
        rf"(?: (?:es|é|è|est)\b ?:?|{_COLON})",
        rf"\b(?:antwort|antwoord|odpowiedź|cevap|yanıt|jibu|jawaban(?:nya)?|đáp án|câu trả lời)(?: đúng)?"
        rf"(?: (?:ist|lautet|is|to|ni|adalah|là)\b:?|{_COLON})",
        rf"\b(?:ответ|відповідь)(?:{_COLON}| [—–])",
        rf"(?:الإجابة|الجواب)(?: (?:الصحيحة?|النهائية?))?(?: ه[يو]\b:?|{_COLON})",
        rf"(?:उत्तर|जवाब|উত্তর|సమాధానం)(?: है:?|{_COLON})|คำตอบ(?:ที่ถูกต้อง)?(?:คือ:?|{_COLON})",
    )
)
STATED = rf"\banswer{_IS}|^[#* ]{{0,9}}answer{_BOLD}$|{NON_ENGLISH}"
CHOSEN = (
    rf"\b(?:correct|right|best|my) (?:option|choice){_IS}"
    r"|\bI(?: would| will|['’]d|['’]ll)? (?:choose|pick|select|go with) |\A(?:it is|it['’]s) "
    r"|\bI(?: think|['’]d say| would say| believe)(?: it is| it['’]s)? (?=\**\(?(?-i:[B-HJ-Z])\b)"
    r"|(?:^|(?<=[.,] ))(?=\**(?:(?:option|choice) )?\(?(?-i:[A-Z])\)?\** is (?:the )?(?:correct|right|best|answer)\b)"
)

# Ends where a sentence goes on to what others believe, or to what the writer doubts.
DISCLAIMS = (
    r"\b(?:(?:people|many|some|students|you might|you may|one might|one may|tempting to|commonly|often|mistakenly)"
    r"(?: \w+)? (?:think|believe|assume|guess|say|thought|believed|assumed)"
    r"|(?:\w+n['’]t|not|cannot) (?:think|believe|confirm|say|sure)"
    r"|(?<!no )(?<!a )doubt|whether|if(?= the \Z))"
    r"(?: that| if)?(?: the(?: \w+)?)?(?: (?:it['’]s|(?:it|\w+) is|to be))? \Z"
    r"|\b(?:at first(?: glance| sight)?|initially),?(?: I thought| it seem(?:s|ed))?(?: that)? the \Z"
    r"|\b(?:wrong|incorrect|common|tempting|naive|intuitive|previous|earlier) (?:answer is )?\Z"
)

OR = r"(?:(?<![^\W\d])(?:or|ou|oder|o|lub|veya|atau|hoặc|или|або|أو|या)(?![^\W\d])|或者?|还是|または|か|또는|หรือ)"
MAYBE = r"(?:maybe|perhaps|possibly|it (?:could|might|may) be)"

RETRACTS = (
    r"(?:^|(?<=[.!?,;:…—(-]))[ *_]{0,4}(?:(?:but|oh|no|hm+|however),? )?"
    r"(?:wait(?=[,.!:…—]| no| a | -|$)|actually|oops|correction|sorry(?! (?:for|if|about|to)\b)|hold on"
    r"|scratch that|I take (?:that|it) back|edit(?=:)|looking again|hm+,? no(?=[,.!])"
    r"|on (?:second thoughts?|reflection|(?:closer|further) \w+)|I (?:was wrong|made a mistake|misread|retract)"
    r"|let me (?:reconsider|correct|revise))\b|(?:\.\.\.|[…—]) ?no,|等等,|不对,"
)
