"""The phrases with which answers announce a result, offer another, or take one back. Each is a pattern's source."""

_BOLD = r"[*_]{0,3}"
_COLON = rf"{_BOLD} ?:"
_IS = (
    rf"(?:{_BOLD} (?:(?:to (?:the|this|your) (?:question|problem)|here) )?(?:is|(?:would|should|must) be)\b:?"
    r"(?! (?:(?:in)?correct|wrong|helpful|useful|based|given|obtained|found|derived|rounded|simple)\b)"
    rf"|{_COLON}| ?=)(?: (?:therefore|thus|clearly|simply|indeed|definitely|most likely)\b,?)?"
)

FINAL = (
    rf"\bfinal[ _]answer{_IS}|^[#* ]{{0,9}}(?:[✅🎯] )?{_BOLD}final answer{_BOLD}$"
    rf"|(?:最终|最終|最后)答案{_BOLD}(?:[是为為]:?|:)|最終的な答え[は:]|최종 (?:정답|답변?)(?:은|{_COLON})"
)

# "The answer is", in the languages of the usual multilingual benchmarks.
ABROAD = "|".join(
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
STATED = rf"(?<!wrong )(?<!incorrect )(?<!if the )(?<!whether the )\banswer{_IS}|^[#* ]{{0,9}}answer{_BOLD}$|{ABROAD}"
CHOSEN = (
    rf"\b(?:correct|right|best|my) (?:option|choice){_IS}"
    r"|\bI(?: would| will|['’]d|['’]ll)? (?:choose|pick|select|go with) |\A(?:it is|it['’]s) "
    r"|(?:^|(?<=[.,] ))(?=\**(?:(?:option|choice) )?\(?(?-i:[A-Z])\)?\** is (?:the )?(?:correct|right|best|answer)\b)"
)

OR = r"(?:(?<![^\W\d])(?:or|ou|oder|o|lub|veya|atau|hoặc|или|або|أو|या)(?![^\W\d])|或者?|还是|または|か|또는|หรือ)"
MAYBE = r"(?:maybe|perhaps|possibly|it (?:could|might|may) be)"

RETRACTS = (
    r"(?:^|(?<=[.!?,;:…—(-]))[ *_]{0,4}(?:(?:but|oh|no|hm+|however),? )?"
    r"(?:wait(?=[,.!:…—]| no| a | -|$)|actually|oops|correction|sorry|hold on|scratch that|I take (?:that|it) back"
    r"|on (?:second thoughts?|reflection|(?:closer|further) \w+)|I (?:was wrong|made a mistake|misread|retract)"
    r"|let me (?:reconsider|correct|revise))\b|等等,|不对,"
)
