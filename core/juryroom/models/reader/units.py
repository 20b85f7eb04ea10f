"""The common units of measure, so that 12 m is not 12 km. Any other word after a number is only a word."""

import re
from dataclasses import dataclass, replace
from fractions import Fraction

# For each kind of quantity: a unit's size, and its names. Symbols keep their case, and words take a plural.
_TABLE = {
    "length": """1 m meter metre 米; 1000 km kilometer kilometre 千米 公里 км; .01 cm centimeter centimetre 厘米 см;
        .001 mm millimeter millimetre 毫米; 1e-6 µm μm micrometer micrometre; 1e-9 nm nanometer nanometre;
        .0254 inch inches; .3048 ft foot feet; .9144 yd yard; 1609.344 mi mile""",
    "mass": """1 g gram 克; 1000 kg kilogram kilo 千克 公斤 кг; .001 mg milligram; 1e-6 µg μg mcg microgram; 1e6 tonne;
        453.59237 lb lbs pound; 28.349523125 oz ounce""",
    "time": """1 s sec second 秒; .001 ms millisecond; 60 min minute 分钟; 3600 h hr hrs hour 小时; 86400 day 天;
        604800 week; 2629800 month; 31557600 yr year; 315576000 decade; 3155760000 century centuries""",
    "length^3": ".001 L l liter litre 升; 1e-6 mL ml milliliter millilitre 毫升; .003785411784 gal gallon",
    "length/time": "5/18 kph kmh; .44704 mph",
    "energy": "1 J joule; 1000 kJ kilojoule; 1e6 MJ; 4184 kcal; 3600 Wh; 3600000 kWh",
    "charge energy": "1 eV; 1000 keV; 1e6 MeV; 1e9 GeV",
    "power": "1 W watt; .001 mW; 1000 kW kilowatt; 1e6 MW megawatt; 1e9 GW gigawatt",
    "force": "1 N newton; 1000 kN",
    "pressure": "1 Pa pascal; 1000 kPa; 1e6 MPa; 101325 atm",
    "voltage": "1 V volt; .001 mV; 1000 kV",
    "current": "1 amp ampere; .001 mA",
    "frequency": "1 Hz hertz; 1000 kHz; 1e6 MHz; 1e9 GHz",
    "amount": "1 mol mole; .001 mmol",
    "data": "1 byte; 1000 kB KB kilobyte; 1e6 MB megabyte; 1e9 GB gigabyte; 1e12 TB terabyte",
    "temperature": "1 °C ℃ celsius; 5/9 °F ℉ fahrenheit; 1 K kelvin",
    "dollars": "1 $ USD dollar; .01 ¢ cent",
    "euros": "1 € EUR euro",
    "sterling": "1 £ GBP",
}
_ZEROS = {"°C": "273.15", "℃": "273.15", "celsius": "273.15", "°F": "459.67", "℉": "459.67", "fahrenheit": "459.67"}
_POWERS = {"square": 2, "sq": 2, "squared": 2, "²": 2, "2": 2, "cubic": 3, "cubed": 3, "³": 3, "3": 3}


@dataclass(frozen=True)
class Unit:
    """`zero` is how far its zero lies above the quantity's own, and `per` is the unit after "per" in a rate."""

    kind: str
    size: Fraction
    zero: Fraction = Fraction(0)
    per: "Unit | None" = None


NAMED = {
    name: Unit(kind, Fraction(size), Fraction(_ZEROS.get(name, 0)))
    for kind, units in _TABLE.items()
    for size, *names in map(str.split, units.split(";"))
    for name in names
}
_NAMES = "|".join(
    f"(?ai:{name}s?)" if name.isascii() and name.islower() and len(name) > 2 else re.escape(name)
    for name in sorted(NAMED, key=len, reverse=True)
)
_ONE = rf"(?:(square|sq|cubic)\.? )?({_NAMES})(?:(?:\^\{{?)?([23²³])\}}?| (squared|cubed))?(?![A-Za-z\u0400-\u04ff])"
UNIT = re.compile(rf"[ -]?(?:(?:degrees?|°) ?(?=[CFcf]))?{_ONE}(?:(?: ?/ ?| per ){_ONE})?")
_ASKS = re.compile(r"\b(?:how many|in|number of)(?= )", re.IGNORECASE)


def unit_at(text: str, start: int = 0) -> tuple[Unit | None, int]:
    """The unit that starts there, and where it ends."""
    found = UNIT.match(text, start)
    # "5K" may be five thousand.
    if not found or found[0] == "K":
        return None, start
    unit = _unit(*found.groups()[:4])
    return replace(unit, per=_unit(*found.groups()[4:])) if found[6] else unit, found.end()


def asked_for(question: str) -> list[Unit]:
    """The units after "how many" and "in"."""
    return [unit for found in _ASKS.finditer(question) if (unit := unit_at(question, found.end())[0])]


def convert(value: Fraction, unit: Unit, to: Unit) -> Fraction | None:
    """None for quantities of different kinds. "$5 per day" counts as $5 where the other is no rate."""
    if unit.kind != to.kind or (unit.per and to.per):
        unit, to = _as_rate(unit), _as_rate(to)
    return (value + unit.zero) * unit.size / to.size - to.zero if unit.kind == to.kind else None


def _as_rate(unit: Unit) -> Unit:
    return Unit(f"{unit.kind}/{unit.per.kind}", unit.size / unit.per.size) if unit.per else unit


def _unit(before: str | None, name: str, raised: str | None, after: str | None) -> Unit:
    unit = NAMED.get(name) or NAMED.get(name.casefold()) or NAMED[name.casefold()[:-1]]
    power = _POWERS.get(before or raised or after or "")
    return Unit(f"{unit.kind}^{power}", unit.size**power) if power else unit
