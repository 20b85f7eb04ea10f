"""The English word lists behind the checks, in lower case."""


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def _table(lines: str) -> dict[str, str]:
    """Each word, with the first word of its comma-separated group."""
    return {word: group.split()[0] for group in lines.split(",") for word in group.split()}


ARTICLES = _set("a an the")
ASKING = _set("what who whom whose which when where why how whether what's who's where's when's how's whats whos")
AUXILIARIES = _set("is are was were do does did can could would will should shall may might must has have had")
REQUESTS = _set(
    "tell state name list give find explain describe identify specify determine calculate compute solve write say "
    "provide show indicate choose select pick define compare translate summarize summarise evaluate estimate count "
    "work figure help let remind outline clarify elucidate inform advise compose draft create convert complete add "
    "simplify prove discuss suggest spell answer fill finish guess make sort rewrite"
)
DETERMINERS = ARTICLES | _set("this that these those each every all some any my your his her its our their me us out")

# A text is taken for another language if it has no telltale word, and has a foreign word or letter.
TELLTALES = ASKING | REQUESTS | AUXILIARIES | _set("the and you it that this with from than not many please")
TELLTALES -= _set("is was do will has had name pick let")
FOREIGN = _set(
    "der das ist wie wer wo wann warum welche sie und ein eine het een wat hoe waar zijn le les est quel quelle qui "
    "que combien des une el los las es son mas cual quien cuantos una il che chi quale quanti sono qual quem uma "
    "de di jest jak kto vad vem hva hvem hvad apa siapa berapa yang nedir kim"
)

CHATTER = _set(
    "i i'm i'd i'll i've hi hello dear sir madam ok okay hey yo so well oh um thanks thank cheers please kindly "
    "sure sorry just curious wondering wonder know idea ideas clue question quick help really much advance lot "
    "appreciate appreciated grateful greatly assistance response reply sincerely regards yours lol haha btw pls "
    "dude mate buddy bro man friend alright right love like"
)
COMMON = (
    ASKING | AUXILIARIES | REQUESTS | DETERMINERS | CHATTER
    | _set(
        "if in on at by for from to of with without about after before during since until while as and but or then "
        "now there here it he she they we you him them one no not yes also however because although though once "
        "suppose assume imagine consider given today yesterday tomorrow last next later over under among between "
        "both most many more another other according per within through be been am very together altogether people "
        "true false being than up"
    )
)  # fmt: skip

# Endings of words that open a sentence and are no names; a bare "ly" would take Emily and Kelly too.
NOT_NAMES = ("ing", "ately", "tally", "nally", "ially", "ually", "ntly", "ctly", "ghly", "sely", "stly", "cally")


def _counting(words: str) -> dict[str, int]:
    return dict(zip(words.split(), [*range(20), *range(20, 100, 10)], strict=True))


CARDINALS = _counting(
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety"
)
ORDINALS = _counting(
    "zeroth first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth "
    "fifteenth sixteenth seventeenth eighteenth nineteenth twentieth thirtieth fortieth fiftieth sixtieth "
    "seventieth eightieth ninetieth"
)
SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
MULTIPLES = {"twice": 2, "double": 2, "doubles": 2, "doubled": 2, "thrice": 3, "triple": 3, "triples": 3, "tripled": 3}
PARTS = {"half": 2, "halves": 2, "quarter": 4, "quarters": 4} | {
    word + ending: number for word, number in ORDINALS.items() if number > 2 for ending in ("", "s")
}
LIKE_FIRST = _set("initial initially earliest original originally inaugural debut")
OPERATORS = _table(
    "+ plus add added adding sum, × * x times multiply multiplied multiplying product, ÷ / divide divided dividing over"
)

UNITS = _table(
    "dollar dollars $ usd buck bucks, cent cents ¢, euro euros € eur, pound pounds £ gbp lb lbs quid, yen ¥, "
    "percent % percentage, degree degrees °, celsius centigrade, fahrenheit, kelvin, "
    "kilometre kilometres kilometer kilometers km kms, metre metres meter meters, "
    "centimetre centimetres centimeter centimeters cm, millimetre millimetres millimeter millimeters mm, "
    "nanometre nanometres nanometer nanometers nm, mile miles, yard yards yd, foot feet ft, inch inches, acre acres, "
    "kilogram kilograms kilo kilos kg kgs, gram grams, milligram milligrams mg, ounce ounces oz, "
    "ton tons tonne tonnes, litre litres liter liters, millilitre millilitres milliliter milliliters ml, "
    "gallon gallons, pint pints, quart quarts, cup cups, teaspoon teaspoons tsp, tablespoon tablespoons tbsp, "
    "second seconds sec secs, minute minutes mins, hour hours hr hrs hourly, day days daily, week weeks weekly, "
    "month months monthly, year years yr yrs yearly annual annually annum, decade decades, century centuries, "
    "watt watts, kilowatt kilowatts kw, volt volts, joule joules, newton newtons, hertz hz, calorie calories, "
    "byte bytes, kilobyte kilobytes kb, megabyte megabytes mb, gigabyte gigabytes gb, terabyte terabytes tb, "
    "parsec parsecs, square sq, cubic"
)
# Units only straight after a number, a degree sign or a slash.
SHORT_UNITS = _table(
    "metre m, gram g, litre l, second s, hour h, minute min, mile mi, celsius c, fahrenheit f, kelvin k, watt w, "
    "volt v, joule j, newton n"
)
BEFORE_UNIT = _set("many per a an each every in / ° degree degrees square cubic")
ALWAYS_UNITS = _set("$ ¢ € £ ¥ % ° hourly daily weekly monthly yearly annually")

NEGATIONS = _set(
    "not no never none nobody nothing nowhere neither without except excluding cannot cant dont doesnt didnt isnt "
    "arent wasnt werent wont couldnt wouldnt shouldnt hasnt havent aint false untrue incorrect wrong inaccurate "
    "impossible unable unlikely illegal unsafe lack lacks lacking"
)

STIFF = _set("kindly hereby herewith henceforth aforementioned esteemed humbly respectfully elucidate pray madam sir")
FORMAL = STIFF | _set(
    "please specify identify determine calculate indicate state provide describe clarify inform advise ascertain "
    "request inquire enquire grateful appreciate regarding concerning pertaining additionally furthermore moreover "
    "subsequently consequently therefore thus prior approximately precisely whom upon shall assuming individual "
    "individuals purchase purchases purchased obtain obtains obtained utilize utilizes utilized utilise utilises "
    "commence commences commenced possess possesses possessed reside resides consume consumes consumed require "
    "requires required occur occurs occurred portray portrays portrayed constitute constitutes located situated "
    "sufficient numerous acquire acquires acquired"
)
SLANG = _set(
    "hey yo dude bro mate buddy gonna wanna gotta kinda sorta dunno lemme gimme ya y'all ain't d'you y'know lol omg "
    "btw pls plz huh yeah yep nope heck bucks whatcha wassup"
)
CASUAL = SLANG | _set(
    "hi okay ok alright stuff guy guys folks kid kids grab grabs grabbed got anyway basically super cool um eh "
    "wondering thanks"
)
CASUAL_PHRASES = (
    "any idea", "any clue", "how come", "quick one", "quick question", "just curious", "you know", "anyone know",
    "figure out", "a bunch", "the deal", "real quick", "end up",
)  # fmt: skip
CONTRACTED_IS = _set("it's that's there's here's he's she's let's what's who's where's when's how's why's")
