"""The words of error pages, logins, bot checks and consent walls."""

import re

from segmenter.lazy import regex

# A whole heading, which is enough to refuse a page.
NOT_FOUND = regex(
    r"(?:(?:oops|sorry|error|http|fehler|erreur|ошибка|404|410)\W*)*"
    r"(?:404|(?:(?:the|this|that|requested) )*(?:(?:page|file|item|product|record|article|document|listing) )?"
    r"(?:(?:was |is )?not found|(?:could not|cannot|can.t|couldn.t) be found|does(?: not|n.t) exist"
    r"|(?:is )?no longer (?:available|exists))|no such (?:page|item|record)|(?:seite )?nicht gefunden"
    r"|page (?:introuvable|non trouvée)|página (?:no|não) encontrada|pagina (?:non trovata|niet gevonden)"
    r"|nie znaleziono strony|страница не найдена|ページが見つかりません(?:でした)?|页面不存在|页面未找到|找不到网页"
    r"|(?:your )?session (?:has )?(?:expired|timed out))(?:\W*(?:404|error))*\W*",
    re.IGNORECASE,
)
# A whole text, which stands in the place of one record's own page.
WITHDRAWN = regex(
    r"(?:sorry\W+)?(?:(?:the|this|that|requested) )*(?:record|entry|item|page|listing|profile|product|details|data)"
    r"(?: you requested)? (?:(?:is|are|was|has been) )?(?:currently )?"
    r"(?:(?:not|no longer) (?:currently |publicly )?(?:available|found)|unavailable|withdrawn|removed|deleted)\W*"
    r"|no (?:record|details|data) (?:is |are )?available\W*"
    r"|(?:diese[rs]? |der )?(?:eintrag|datensatz|seite) (?:ist )?nicht (?:mehr )?verfügbar\W*"
    r"|(?:fiche|notice|page|registro|página|scheda) (?:non? |não |in)dispon[ií](?:ble|bile|vel)\W*",
    re.IGNORECASE,
)
# A part of a heading, which a real list may have too. So it refuses no page, and nor does `SERVICE_PAGE`.
MENTIONS_NOT_FOUND = regex(
    r"(?<!\d)404(?!\d)|not found|nicht gefunden|introuvable|no encontrad|non trovat|не найден", re.I
)
LOGIN_HEADING = regex(
    r"(?:please |user |member |customer )?(?:log ?[io]n|sign[ -]?in|authentication)(?: required| to .{1,40})?\W*"
    r"|anmeld(?:en|ung)|connexion|se connecter|iniciar sesión|entrar|accedi|inloggen|logowanie"
    r"|вход|ログイン|登录|로그인",
    re.IGNORECASE,
)
LOGIN_PATH = regex(r"\b(?:log[-_]?[io]n|sign[-_]?in|sso|authenticate|authorize)\b", re.IGNORECASE)
SERVICE_PAGE = regex(
    r"log[-_ ]?[io]n(?![a-z])|sign[-_ ]?(?:in|up)(?![a-z])|passwor[dt]|\b(?:contact(?:[-_ ]?us|o)?|kontakt|anmeld\w+"
    r"|about[-_ ]?us|error|privacy|terms|impressum|checkout|cart|basket|connexion|iniciar[- ]sesi[oó]n)(?:\.\w+)?\W*$"
    r"|^(?:contact|log ?in|sign in)\b",
    re.IGNORECASE,
)
BOT_CHECK = regex(
    r"^(?:just a moment|attention required)\W*$|checking (?:your browser|if the site connection)"
    r"|are you a (?:human|robot)"
    r"|(?:verify|verifying|confirm|prove) (?:that )?you(?: are|.re) (?:a )?(?:human|not a (?:ro)?bot)|robot check"
    r"|making sure you.re not a bot|unusual traffic|pardon our interruption|(?:complete|solve) the (?:captcha|security)"
    r"|enable javascript and cookies to continue|ddos protection|incapsula incident",
    re.IGNORECASE,
)
WAITING = regex(r"\bloading\b|please wait|(?:enable|activate|requires?|needs?|turn on) javascript", re.I)
TROUBLE = regex(
    r"too many (?:requests|connections)|rate.?limit|slow down|request (?:limit|quota|was blocked)|quota exceeded"
    r"|throttled|(?:try|come back|check back)(?: again)? (?:later|in a (?:few|moment|minute))"
    r"|temporarily (?:unavailable|down|blocked)|(?:service|site|server|system) (?:is )?(?:currently )?(?:unavailable"
    r"|(?:too )?busy|overloaded|down)|be (?:right )?back soon|(?:for|under|undergoing|scheduled) maintenance"
    r"|(?:internal )?server error|bad gateway|gateway time-?out|access denied|something went wrong"
    r"|error (?:has )?occurred|(?:fatal|database|application|runtime|unexpected) error|uncaught \w+|error establishing"
    r"|sqlstate|traceback \(most|session (?:has )?(?:expired|timed out)|couldn.t find that page|zu viele anfragen"
    r"|wartungsarbeiten|später (?:noch einmal|erneut|wieder)|fehler (?:ist )?aufgetreten|sitzung (?:ist )?abgelaufen"
    r"|trop de requêtes|réessayer (?:plus tard|ultérieurement)|en maintenance|erreur (?:est survenue|interne)"
    r"|session a expiré|demasiadas (?:solicitudes|peticiones)|(?:de nuevo|nuevamente) más tarde|en mantenimiento"
    r"|se ha producido un error|troppe richieste|riprova più tardi|in manutenzione|novamente mais tarde|em manutenção"
    r"|ocorreu um erro|te veel (?:verzoeken|aanvragen)|later (?:opnieuw|nog eens)|spróbuj (?:ponownie )?później"
    r"|przerwa techniczna|слишком много запросов|(?:повторите попытку|попробуйте) позже|технические работы"
    r"|произошла ошибка|メンテナンス中|アクセスが集中|エラーが発生|请求过于频繁|访问过于频繁|稍后(?:再试|重试)"
    r"|系统维护|점검 중|잠시 후 다시",
    re.IGNORECASE,
)
COOKIES = regex(
    r"cookie|consent|your privacy|before you continue|einwilligung|zustimmung|bevor sie|datenschutz|avant de continuer"
    r"|vie privée|antes de continuar|prima di continuare|toestemming|privacidad|согласи",
    re.IGNORECASE,
)
CONSENT_ADDRESS = regex(
    r"consent|gdpr|privacy|zustimmung|cookies?(?:[-_]?(?:wall|gate|notice|check|sett|pref)|/?$)", re.IGNORECASE
)
AGREES = regex(
    r"(?:yes,? )?(?:i )?(?:accept|agree|allow|consent)\b|(?:alle )?(?:akzeptieren|zustimmen|einverstanden)|(?:tout "
    r"|j.)?accepte|acept|accett|aceit|akkoord|(?:alles )?accepteren|akceptuj|zgadzam|godkänn|принять|同意",
    re.IGNORECASE,
)
