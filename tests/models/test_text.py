import pytest

from verdicts import verdict


@pytest.mark.parametrize(
    ("reference", "answer", "value"),
    [
        ("the Pacific", "It is PACIFIC.", "1"),
        ("Beyoncé", "beyonce did", "1"),
        ("300,000", "About 300000 km/s", "1"),
        ("CO2", "It gives off CO₂.", "1"),
        ("东京", "首都是东京。", "1"),
        ("100", "It boils at 100°C", "1"),
        ("8", "There are 18.", "0"),
        ("3", "It is 3.5", "0"),
        ("40", "It is -40", "0"),
        ("red", "It is infrared", "0"),
        ("C", "It is written in C++", "0"),
        ("A", "It is a mystery", "0"),
        ("A", "A good guess is C.", "0"),
        ("vitamin A", "It is vitamin D", "0"),
        ("vitamin A deficiency", "It is a vitamin deficiency", "unreadable"),
        ("%", "No idea", "0"),
        ("] )", "The answer is ] ).", "1"),
        ("] )", "The answer is ] ) )", "0"),
        ("3:30 PM", "At 3:30pm", "1"),
        ("H2O", r"$\text{H}_2\text{O}$", "1"),
        ("Washington, D.C.", "It is Washington DC.", "1"),
        ("U.S.", "Tell us", "0"),
    ],
)
def test_whole_words_only(reference, answer, value):
    assert verdict("contains", reference, answer) == value


@pytest.mark.parametrize(
    ("reference", "answer", "value"),
    [
        ("서울", "수도는 서울입니다.", "1"),
        ("서울", "서울대학교입니다.", "unreadable"),
        ("1945", "1945년입니다.", "1"),
        ("ガラス", "カラスです。", "0"),
        ("ガラス", "ｶﾞﾗｽです。", "1"),
        ("インド", "インドネシアです。", "unreadable"),
        ("กรุงเทพ", "เมืองหลวงคือกรุงเทพมหานคร", "1"),
        ("ข้าว", "ข่าว", "0"),
        ("दिल्ली", "राजधानी दिल्ली है।", "1"),
        ("काम", "कम", "0"),
        ("काम", "कामना", "0"),
        ("القاهرة", "هي بالقَاهِرَة", "1"),
        ("ירושלים", "בירושלים", "1"),
        ("мой", "мои", "0"),
        ("ёлка", "елка", "1"),
        ("má", "mà", "0"),
        ("Αθήνα", "ΑΘΗΝΑ", "1"),
    ],
)
def test_each_script_keeps_its_marks_and_its_word_boundaries(reference, answer, value):
    assert verdict("contains", reference, answer) == value


@pytest.mark.parametrize(
    ("answer", "value"),
    [
        ("The capital is Lima, not Cusco.", "1"),
        ("Cusco was once. Final answer: Lima", "1"),
        ("Lima is the capital. I hope this answer is helpful!", "1"),
        ("Answer: Peru lies on the Pacific coast of South America. Its capital is Lima.", "1"),
        ("Cusco, not Lima.", "0"),
        ("Lima is large. The answer is Cusco.", "0"),
        (r"Lima? \boxed{Cusco}", "0"),
        ('{"answer": "Cusco", "why": "Lima is newer"}', "0"),
        ("Lima ist groß. Die Antwort lautet Cusco.", "0"),
        ("Lima or Cusco", "hedge"),
        ("The answer is Cusco, or maybe Lima.", "hedge"),
        ("The capital is either Lima or Cusco.", "hedge"),
        ("The capital is Lima or Ciudad de los Reyes.", "unreadable"),
        ("It might be Cusco, Arequipa, or Lima.", "hedge"),
        ("Lima. Let me know if this answer is clear!", "1"),
        ("Lima. A common answer is Cusco.", "1"),
        ("It is Lima. Sorry for the delay.", "1"),
        ("Cusco, rather than Lima.", "0"),
        ("Neither Lima nor Cusco.", "0"),
        ("Many people think it's Lima, but it is Cusco.", "unreadable"),
        ("Lima is not the capital; Cusco is.", "unreadable"),
        ("Lima\n\nQuestion: What is the capital of Chile?\nAnswer: Santiago", "1"),
        ("The answer is Cusco.\n\nQ: Where is Miraflores?\nA: The answer is Lima.", "0"),
        ("Let me ask first.\nQ: Where does Congress sit?\nA: In Lima.", "unreadable"),
        ("Lima. Wait, no, Cusco.", "unreadable"),
        ("The answer is Cusco. Lima is only the largest.", "unreadable"),
    ],
)
def test_only_the_final_answer_counts(answer, value):
    assert verdict("contains", "Lima", answer) == value


@pytest.mark.parametrize(
    ("answer", "value"),
    [
        ("No, it is not.", "1"),
        ("Hardly.", "unreadable"),
        ("I do not know.", "0"),
        ("Yes, there is no doubt.", "0"),
        ("There is no doubt that it is.", "unreadable"),
    ],
)
def test_the_word_no_is_not_always_the_answer_no(answer, value):
    assert verdict("contains", "no", answer) == value


@pytest.mark.parametrize(
    ("answer", "value"),
    [
        ("The sentiment is positive.", "1"),
        ("It is positive, not negative.", "1"),
        ("Positive. It has few negative words.", "1"),
        ("Negative. Its positive words are sarcastic.", "0"),
        ("It is more negative than positive.", "unreadable"),
    ],
)
def test_a_mention_is_not_enough_where_the_question_offers_the_words(answer, value):
    assert verdict("contains", "positive", answer, asked="Sentiment, positive or negative?") == value


@pytest.mark.parametrize(
    "name", ["St. Louis", "J. K. Rowling", "B-52", "C++", "1939-45", "3:30", "12/25/2020", "M*A*S*H", "I/O", "U2"]
)
def test_a_name_is_neither_cut_short_nor_taken_for_a_formula(name):
    assert verdict("contains", name, f"The answer is {name}.") == verdict("contains", name, f"Try {name} then") == "1"
