"""Words that show a text to be the name of a person, a place or a company."""

from __future__ import annotations

_WORDS = {
    "person": """aaron adam adrian ahmed alan albert alex alexander alice amanda amy ana andre andrea andreas andrew
    andy angela ann anna anne anthony antonio barbara ben benjamin bernard bill bob brad brian bruce carl carlos carol
    caroline catherine charles chris christian christine christopher claire craig dan daniel dave david deborah dennis
    diana diane don donald doug douglas dr ed edward elena elizabeth emily emma eric erik eva francis frank fred gary
    george greg hannah hans harry heather helen henry ian ivan jack jacob james jan jane janet jason jean jeff jeffrey
    jennifer jeremy jessica jim joe johan john jon jonathan jorge jose josé joseph josh joshua juan julia julie justin
    karen karl kate katherine katie keith kelly ken kenneth kevin kim larry laura lauren lee linda lisa louis lucy
    luis luke marc marco margaret maria marie mario mark martin mary matt matthew max megan melissa michael michel
    michelle mike mohammed mr mrs ms nancy nathan neil nicholas nick nicole oliver pat patricia patrick paul pedro
    peter phil philip pierre prof rachel ray rebecca richard rick rob robert robin roger ron ruth ryan sam samuel
    sandra sara sarah scott sean sharon simon sophie stefan stephanie stephen steve steven susan ted thomas tim
    timothy todd tom tony victor walter wang william""",
    "place": """africa america argentina asia australia austria belgium brasil brazil canada chile china colombia
    denmark deutschland egypt england españa europe finland france germany greece india indonesia ireland israel
    italia italy japan kenya korea mexico nederland netherlands nigeria norway pakistan peru philippines poland
    portugal russia scotland singapore spain sweden switzerland turkey uk ukraine usa wales zealand kingdom states
    alabama alaska arizona california carolina colorado florida illinois indiana jersey maryland massachusetts
    michigan minnesota missouri ohio ontario oregon pennsylvania texas virginia washington wisconsin amsterdam angeles
    athens atlanta austin bangalore barcelona beijing berlin birmingham boston brussels budapest chicago copenhagen
    dallas delhi denver dubai dublin edinburgh francisco frankfurt hamburg helsinki houston istanbul köln lisboa
    lisbon london lyon madrid manchester melbourne miami milan milano moscow mumbai munich münchen oslo paris paulo
    philadelphia porto prague roma rome rotterdam seattle seoul shanghai stockholm sydney tokyo toronto utrecht
    vancouver vienna warsaw wien york zürich москва north south east west san santa saint são fort port mount lake
    beach bay island valley springs heights hills county city town village district downtown remote online virtual
    hybrid worldwide park hall center centre room floor building campus library museum theatre theater gallery arena
    stadium hotel church""",
    "street": """street st road rd avenue ave boulevard blvd lane ln drive way square plaza court suite highway straße
    strasse str weg platz rue calle avenida av rua via viale straat laan ul ул""",
    "company": """inc ltd llc llp plc corp corporation co company gmbh ag kg bv nv sa srl spa oy ab pvt limited group
    holdings partners associates solutions systems services technologies technology software labs consulting agency
    bank press publishing books studios studio university college institute foundation association society council
    ministry department immobilien ооо""",
    "source": "news times post journal daily tribune herald gazette magazine reuters wire bbc cnn review weekly",
}
NOUNS = {word: sort for sort, words in _WORDS.items() for word in words.split()}
