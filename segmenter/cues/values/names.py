"""The words for kinds of field, in markup and in captions, and how a column's name is spelt."""

from __future__ import annotations

import unicodedata
from functools import lru_cache

from segmenter.cues.markup.classes import words_of
from segmenter.lazy import regex

# The names that a column can get when the page gives it none, each with the words that mean it.
VOCABULARY = {
    "title": "title name headline heading subject titel titre titulo título titolo tytuł nom nombre nome naam "
    "название заголовок фио ttl tit",
    "description": "description desc descr summary snippet excerpt teaser abstract synopsis intro tagline blurb body "
    "overview about lead dek standfirst perex biography bio message notes beschreibung descripción descripcion "
    "descrição descricao descrizione omschrijving beschrijving opis описание résumé resumen anons",
    "date": "date dates datetime timestamp published posted created updated modified day deadline released ends ago "
    "pubdate when submitted calendar datum fecha дата born birthday birth month",
    "time": "time times hour hours clock uhrzeit zeit heure hora orario tijd время",
    "year": "year jahr année año ano anno jaar год",
    "author": "author authors byline by user username poster creator writer submitter reporter speaker speakers "
    "instructor director artist owner profile member autor auteur autore автор von par por door av od",
    "price": "price prices amount cost fee rent preis kaufpreis miete prix precio preço preco prezzo prijs cena pris "
    "цена money",
    "old_price": "was origin compare rrp msrp uvp strike strikethrough struck crossed",
    "salary": "salary pay wage stipend compensation gehalt salaire salario",
    "discount": "discount saving savings save off rabatt remise descuento desconto sconto korting скидка",
    "location": "location loc place venue where city town region district country locality neighborhood neighbourhood "
    "hood marker map pin geo ort standort stadt lieu ville lugar ciudad ubicación cidade luogo locatie plaats город",
    "address": "address addr street adresse adres dirección direccion endereço indirizzo адрес",
    "category": "category categories cat cats type kind genre genres section topic topics tag tags keywords kicker "
    "rubric rubrik format kategorie categorie catégorie categoria categoría categorias категория жанр",
    "company": "company employer organisation organization org organiser organizer recruiter agency vendor seller "
    "merchant shop store publisher brand manufacturer maker developer firma unternehmen entreprise empresa marke "
    "marque marca hersteller verlag",
    "source": "source sources site press newspaper journal publication provider quelle fuente fonte bron источник",
    "url": "url domain website homepage host cite",
    "rating": "rating ratings rated stars star score points votes relevance bewertung рейтинг",
    "reviews": "reviews review bewertungen avis opiniones avaliações recensioni отзывов отзыва отзыв",
    "comments": "comments comment replies reply answers posts kommentare commentaires comentarios",
    "views": "views hits visits plays downloads eye aufrufe vues просмотров",
    "id": "id number code sku ref reference isbn mpn upc ean nr nummer numéro número артикул",
    "position": "rank position pos",
    "size": "size filesize kb mb bytes dimensions größe taille tamaño размер",
    "area": "area surface sqft sqm m² m2 fläche wohnfläche superficie área площадь",
    "rooms": "rooms room bedrooms bedroom beds bed zimmer pièces chambres habitaciones quartos locali kamers",
    "duration": "duration length runtime min mins minutes dauer durée duración",
    "status": "status state availability available stock instock condition verfügbarkeit disponibilité наличие",
    "badge": "badge ribbon sticker flag",
    "phone": "phone telephone tel telefon téléphone teléfono telefone телефон",
    "email": "email mail envelope correo",
}
MEANING = {word: name for name, words in VOCABULARY.items() for word in words.split()}
_TOPICS = {
    "jobs": "job jobs career careers vacancy vacancies hiring stellen emploi empleo vagas vacatures praca",
    "events": "event events calendar agenda meeting meetings concerts conferences schedule veranstaltungen termine",
    "shop": "shop store product products catalog catalogue collections cart produkt produit producto produto buy",
    "homes": "property properties homes estate rent apartments immobilien wohnung imoveis immobilier inmuebles",
    "news": "news article articles story stories blog post posts nachrichten noticias actualites nieuws",
    "forum": "forum forums thread threads topic viewtopic questions issues",
    "books": "book books library isbn journal publications papers talks",
    "search": "search query results suche recherche",
}
TOPICS = {word: topic for topic, words in _TOPICS.items() for word in words.split()}
PREPOSITIONS = frozenset("by von par por door av od in on at for from to of de di am im en and".split())
# Words that change what the number beside them says.
QUALIFIERS = frozenset(
    "from to under over about approx around ca circa min max not no only each net gross plus est ab bis etwa dès env "
    "desde hasta da fino vanaf od от до около".split()
) | {"up to", "at least", "at most", "less than", "more than", "starting at", "as low as", "bis zu", "à partir de"}

# A class is free text. It names a column only if it ends in one of these.
_FACTS = frozenset(
    """abstract account address advertiser affiliation age agency agent airline album amenities answers area arrival
    artist assignee attendees audience author authors availability award badge bathrooms baths bedrooms beds benefits
    bids bio birthday borough brand breed budget building byline campus capacity cast categories category chain channel
    citation citations city client club code collection comments committee company competition condition constituency
    contact contract country county course court created creator credits cuisine currency date dates day deadline dealer
    degree delivery department deposit departure description designer destination developer difficulty dimensions
    director discount distance district doi domain downloads duration edition editor email employer engine episode event
    excerpt experience expires faculty favorites favourites fax features fee floor followers format forum fuel genre
    genres grade hours id industry ingredients institution instructor isbn issue journal keywords language league
    licence license likes locality location maker manufacturer material members mileage model modified month
    municipality name nationality neighborhood neighbourhood network note notes number occupation offer office opponent
    organisation organiser organization organizer origin owner pages party path pay phone place platform player points
    population postcode posted presenter price priority producer profession promotion province publication published
    publisher quantity rank rating ratings recruiter ref reference region released remarks rent replies reporter
    retailer reviews role rooms runtime salary saving savings school score season section sector seller sender series
    shelf shipping skill skills sku snippet source speaker speakers speciality specialty species sponsor stars starts
    state station status stock street studio subject subtitle suburb summary supplier synopsis tag tagline tags teacher
    team teaser telephone time title topic town track transmission type university updated url user username vendor
    venue version views village volume votes wage website weekday winner year zip
    adresse anbieter auteur autor autore categoria categorie ciudad datum fecha firma hersteller kategorie lieu locatie
    marca marke marque ort plaats quelle stadt verlag ville""".split()
)
# As part of a class, these are mostly about styles or scripts.
_WHOLE_CLASS_FACTS = frozenset("color colour end file length level position size start weight".split())
_SPELLINGS = {
    "addr": "address", "amount": "price", "cat": "category", "cats": "categories", "datetime": "date",
    "desc": "description", "descr": "description", "heading": "title", "headline": "title", "intro": "summary",
    "lang": "language", "loc": "location", "qty": "quantity", "tel": "phone", "timestamp": "date",
    **dict.fromkeys(("precio", "preco", "preis", "prezzo", "prijs", "prix"), "price"),
}  # fmt: skip
_QUALIFIERS = frozenset("due end first last max min new old original regular sale special start total unit".split())
_WRAPPERS = frozenset(
    "area block box cell col column container content count field holder info inner item items label line link links "
    "list row text txt value wrap wrapper".split()
)
_STRUCTURAL = frozenset({"url", "offers", "item", "item_list_element", "main_entity"})
_TECHNICAL = (("test", "id"), ("entity", "reference"))
_STYLE_CLASS = regex(r"(?:text|font|[mp][trblxyse]?|justify|items|align|bg|fa|icon|is|has|a|d|u|w)-|.*:")
# For a column that has no other name.
_HASH = regex(r"(?<=[A-Za-z])(?:-sc-.*|__(?=.{0,4}[A-Z\d_-])[\w-]{5}$)|(?<=[a-z]_)(\w+?)__\w{5}$")
_UTILITY = regex(r"(?:col|row|flex|grid|btn|js|ng|css|sc|mod|tw|float|whitespace|leading|border|list-group|table)\b")
_PRONOUNCEABLE = regex(r"(?=.{4,16}$)[^aeiouy]{0,3}[aeiouy]{1,3}(?:[^aeiouy]{1,4}[aeiouy]{1,3})*[^aeiouy]{0,4}")
_LOOKS = frozenset(
    "active actual base black blue body bold bottom button card center class clear dark default desktop element entry "
    "first full gray green grey hidden horizontal inline large last left light main medium middle mobile module muted "
    "normal only outer panel primary product result right secondary section show single small span strong style styled "
    "table tile vertical visible white wide widget".split()
)
_PLAIN_WORDS = frozenset(
    "alert attributes caption colors colours details extras footer highlights info meta metadata notice options "
    "specs stats subheader variant warning".split()
)
_SIGNS = {"#": "number", "№": "number", "%": "percent"}
_MAX_WORDS = 5
_MAX_CHARACTERS = 40


@lru_cache(maxsize=4096)
def slug(text: str) -> str:
    """A name in lower case, with underscores between its words, in any script."""
    text = unicodedata.normalize("NFKC", _SIGNS.get(text.strip(), text)).lower()
    text = text.replace("'", "").replace("’", "")
    words = "".join(c if unicodedata.category(c)[0] in "LNM" else " " for c in text).split()[:_MAX_WORDS]
    while len(words) > 1 and len("_".join(words)) > _MAX_CHARACTERS:
        words.pop()
    return "_".join(words)[:_MAX_CHARACTERS]


def meaning_of(name: str) -> str:
    """The word of the vocabulary that a column's name stands for, or ""."""
    words = name.split("_")
    meaning = next((MEANING[word] for word in reversed(words) if word in MEANING and word != "name"), "")
    if meaning == "price" and not {"old", "original", "regular", "list"}.isdisjoint(words):
        return "old_price"
    return meaning or ("title" if "name" in words else "")


def name_of_property(identifier: str) -> str:
    """`datePublished` as `date_published`. Empty for a property that only holds others."""
    name = "_".join(words_of(identifier.rpartition("/")[2]))
    return "" if name in _STRUCTURAL else _SPELLINGS.get(name, name)


@lru_cache(maxsize=4096)
def name_in_class(written: str) -> str:
    """The field that a class names, such as `seller` in `card__seller-name`, or ""."""
    if written in _WHOLE_CLASS_FACTS or written in _FACTS:
        return _SPELLINGS.get(written, written)
    if _STYLE_CLASS.match(written):
        return ""
    words = [_SPELLINGS.get(word, word) for word in words_of(written)]
    if words[:1] == ["views"] and words[1:2] in (["field"], ["row"]):  # Drupal's word for a list
        del words[0]
    while words and words[-1] in _WRAPPERS:
        words.pop()
    before, last = ["", "", *words][-2:]
    if last in _QUALIFIERS and before in _FACTS:
        return f"{last}_{before}"
    if last not in _FACTS or (before, last) in _TECHNICAL:
        return ""
    if last in ("name", "title") and before in _FACTS and before != "event":
        return before
    return f"{before}_{last}" if before in _QUALIFIERS or (before and last in ("number", "id")) else last


@lru_cache(maxsize=4096)
def words_in_class(written: str) -> str:
    """The last words of a class, such as `parking` in `item-parking`, unless they tell of its looks or are a hash."""
    written = _HASH.sub("", written).partition("--")[0]
    if _STYLE_CLASS.match(written) or _UTILITY.match(written) or any(map(str.isdigit, written.rstrip("0123456789"))):
        return ""
    words = words_of(written)
    is_compound = len(words) > 1 and (not written.isalpha() or (written[0].islower() and len(words[0]) > 3))
    while words and (words[-1] in _WRAPPERS or words[-1] in _LOOKS):
        words.pop()
    if not words or not _PRONOUNCEABLE.fullmatch(words[-1]) or not (is_compound or words[-1] in _PLAIN_WORDS):
        return ""
    is_field = words[-1] in MEANING or words[-1] in _FACTS
    before = words[-2] if is_field and len(words) > 1 else ""
    is_telling = _PRONOUNCEABLE.fullmatch(before) and before not in _WRAPPERS and before not in _LOOKS
    return f"{before}_{words[-1]}" if is_telling else words[-1]
