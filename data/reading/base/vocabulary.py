"""The words and signs that tables use for missing values, units, totals and months."""

import re

# Missing in any column.
ALWAYS_MISSING = (
    *("NA", "N/A", "n/a", "NaN", "nan", "NaT", "<NA>", "NULL", "null", "\\N"),
    *("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!", "#ERROR!"),
)
# Missing among numbers or dates. Among text, "none" or "-" may be a level.
MISSING = re.compile(
    r"n[./]? ?[ad]\.?|nan|nat|<na>|null|\\n|none|nil|missing|unknown|no data|not available|k\. ?a\."
    r"|[-–—.?*:]+|[-+−]?(inf|infinity|∞)|#+|#[^\W\d][\w/¡¿]*[!?]|#(n/a|nv|n/b|n/d)|err:\d+",
    re.IGNORECASE,
)
# Missing among numbers, however often they occur. Agencies also use a letter in brackets or after a colon.
WITHHELD = re.compile(
    r"suppressed|withheld|unreliable|confidential|redacted|masked|not (applicable|reported|recorded|measured)"
    r"|\([a-z]{1,2}\)|\[[a-z]{1,3}\]|: ?[a-z]{1,3}",
    re.IGNORECASE,
)
TRUE = ("TRUE", "True", "true")
FALSE = ("FALSE", "False", "false")

CURRENCY = (
    r"(?:US|AU|CA|NZ|HK|[ACRS])?\$|[€£¥￥₹₩₽₺₪฿₫₴₦₱¢]|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|SEK|NOK|DKK|PLN|BRL"
    r"|kr\.?|zł|Kč|Rs\.?|Fr\."
)
_MEASURE = (
    r"(?:[kcm]?m\d|(?<=/)s\d|[kcmdnµμuMG]?(?:m|g|s|l|L|Hz|Pa|Wh|W|V|A|J|N|mol|M|B|bar|Ω|cal)|°[CF]?|º[CF]"
    r"|[℃℉%‰Kht]|deg ?[CF]?|min|sec|hr|yr|ft|in|mi|lb|oz|ha|mph|kph|rpm|bpm|pp[mb]|psi|dB|mmHg|hPa|pcs|sq ?ft"
    r"|(?:second|minute|hour|day|week|month|year|yr|hr|min|lb|unit|mile|gram|degree|met(?:er|re))s?)[²³]?"
)
UNIT = rf"(?:{CURRENCY}|{_MEASURE})(?:[/·](?:{_MEASURE}|d))*"
# A cell of the row below the header.
UNIT_LABEL = re.compile(
    rf"(?:in )?(?:{UNIT})|1/\w+|[(\[<].*[)\]>]|[-–—#1CFd]|(?i:[dmy]+[-/.][dmy]+[-/.][dmy]+|hh:mm(:ss)?|units?"
    r"|percent|count|dollars|euros|thousands|millions|celsius|inches|feet|int|integer|float|string|numeric)"
)
_SCALE = r"(?:['’]?000s?|[kmM]|mn|bn|(?i:thousand|million|billion)s?)"
_AMOUNT = rf"(?:{UNIT}|(?i:ton(?:ne)?|lit(?:re|er)|hectare|acre|kilogram|dollar|euro|person)s?|people)"
# More such cells, of several words: "£ million", "mg per kg", "cells/ml", "mg kg-1", "% of GDP".
UNIT_PHRASE = re.compile(
    rf"(?:in )?(?:{_SCALE}(?: (?:of )?{_AMOUNT})?|{_AMOUNT}(?: ?{_SCALE})?(?: {UNIT}(?:[-−]\d|⁻[¹²³]))*)"
    rf"|(?:\S+ )?per .+|% of .+|[^\W\d]+/{UNIT}"
)
# A unit that would otherwise be the number 0.
THOUSANDS = re.compile(rf"(?:{CURRENCY}) ?['’]?000s?|['’]?000s?")
# A footnote's mark after a number: Eurostat's letters, "(p)", "[note 3]", "*", or the e of 125e.
FLAG = re.compile(
    rf"(?:\s(?:[bcdefinprsuz]{{1,3}}|[aEPRx])|\s?(?:[*#†‡§]+|[ᵃᵇᶜᵈᵉᵖʳ]|\[[^\[\]]{{1,12}}\]"
    rf"|\((?!(?:{_AMOUNT}|{_SCALE})\))[^\W\d_]{{1,15}}\.?\))|[eprEPR])$"
)
# A label that tells the rows of one frequency from the others.
FREQUENCY = re.compile(r"(?i)^[aqy]$|annual|year|quarter|total")
# Signs that a comment is a sentence and not a list of names.
PROSE = re.compile(r"(?i)[:=]|\.\s*$|\s(?:the|is|are|was|were|in|by|from|of|and|for|with|this|these)\s")

_TOTAL = (
    r"(?:grand |sub[- ]?)?totals?|totale|totaal|sum|summe|zwischensumme|(?:ins)?gesamt|итого|合计|合計|总计"
)
_MEAN = "mean|average|avg|mittelwert|moyenne|overall|all"
TOTAL = re.compile(rf"(?i)(?:{_TOTAL}):?$")
MEAN = re.compile(rf"(?i)(?:{_MEAN}|{_TOTAL})\b")
_OTHER = "median|min|max|count|sd|std|stdev"
SUMMARY = rf"(?i)^(?:{_TOTAL}|{_MEAN}|{_OTHER})(?:[ :.(].*)?$| (?:sub)?total:?$"
REMARK = re.compile(r"[#*†©`]|//|(?i:sources?|notes?|exported|generated|created|author|title)\b|[^:]*:( |$)")

# Headings of columns that could be stacked: 2019, 2019/20, Y2019, "2019 (p)"; and "rep 1", "trial_2".
YEAR_HEADING = re.compile(
    r"(?:[A-Z]{1,2} ?)?(?:18|19|20)\d\d(?:[-–/]\d\d(?:\d\d)?)?(?: ?[(\[].*[)\]]|\*+| [a-z])?"
)
REPLICATE = re.compile(
    r"(?i)(?:.*[ _.-])?(?:rep|replicate|repeat|trial|run|sample|reading|measurement)[ _.#-]*\d+"
)

_MONTHS = (
    "january jan januar janvier janv enero ene",
    "february feb februar février févr febrero",
    "march mar märz mär mrz mars marzo",
    "april apr avril avr abril abr",
    "may mai mayo",
    "june jun juni juin junio",
    "july jul juli juillet juil julio",
    "august aug août agosto ago",
    "september sep sept septembre septiembre",
    "october oct oktober okt octobre octubre",
    "november nov novembre noviembre",
    "december dec dezember dez décembre déc diciembre dic",
)
MONTHS = {name: number for number, names in enumerate(_MONTHS, 1) for name in names.split()}
