"""What a name such as `DB_PASS`, `apiKey` or `max_tokens` says of the value that it is given.

A name is *telling* if it has a word, such as `password` or `token`, that suggests a secret.
"""

import re
from enum import Enum, auto
from functools import lru_cache


class NameKind(Enum):
    #: Chosen by a person, so it may be short, or made of words.
    PASSWORD = auto()
    SECRET = auto()
    #: Only a value that looks random is a secret.
    PERHAPS = auto()


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


#: Every telling name has one of these in it.
CUES = tuple(
    _set(
        "pass pw psk secret token key auth cred cookie salt pepper seed session bearer jwt hmac "
        "_pat= _pat: _sid= licen kennwort wachtwoord senha contrasena clave haslo parola sifre mdp"
    )
)

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_PASSWORD = re.compile(
    r"passwords|\w*pass(?:word|wd|wort|phrase|code)|(?:db|require|store|key|ssh|user|admin|root|smtp)?pass"
    r"|(?:db|root|bind|admin|user)?pwd?|psk|masterauth"
    r"|\w*kennwort|wachtwoord|senha|contrasena|haslo|parola|sifre|mdp|passe"
)
_SECRET = re.compile(
    r"\w*(?:secret|token)|\w*(?:api|access|secret|private|auth|app|master|license)key"
    r"|authorization|cookie"
)
_PERHAPS = _set(
    "key keys apikeys tokens secrets auth cred creds credential credentials salt pepper "
    "seed jsessionid phpsessid sessionid bearer jwt hmac pat sid session license licence clave"
)
#: Before `key`, these make it a secret.
_KINDS_OF_KEY = _set(
    "access account admin aes api app application auth client consumer crypto decryption deploy "
    "enc encrypt encryption hmac jwt licence license master preshared priv private secret "
    "service shared signing subscription webhook"
)
#: For each telling word, those before it that make it harmless.
_HARMLESS_BEFORE = {
    "key": _set(
        "cache dedup dedupe foreign idempotency object partition pub public publishable row site "
        "sort websocket"
    ),
    "token": _set(
        "bos cancellation continuation cursor eos invalid mask max next pad page pagination sep "
        "sync unk"
    ),
    "secret": _set("existing pull"),
}
_HARMLESS_AFTER = _set(
    "arn checksum digest dir endpoint etag file fingerprint id ids name path ref sha thumbprint "
    "uid uri url uuid version"
)
#: After the telling word, these change nothing. Any other makes the name less sure.
_NEUTRAL_AFTER = _set(
    "admin b backup base bytes ci confirm confirmation current data default dev development "
    "encoded hex live local new old plain plaintext primary prod production qa raw ro root rw "
    "sandbox secondary stage staging str string test text uat v val value"
)


def words_of(name: bytes) -> list[str]:
    return [word.lower() for word in _WORD.findall(name.decode(errors="replace"))]


@lru_cache(maxsize=4096)
def kind_of_name(name: bytes) -> NameKind | None:
    """Judged by its last telling word, and the words on either side of that."""
    words = words_of(name)
    for index in reversed(range(len(words))):
        previous = words[index - 1] if index else ""
        if kind := _of_word(words[index], previous):
            after = {word for word in words[index + 1 :] if not word.isdigit()}
            if after & _HARMLESS_AFTER:
                return None
            if previous in _HARMLESS_BEFORE.get(words[index], ()):
                return None
            return kind if after <= _NEUTRAL_AFTER else NameKind.PERHAPS
    return None


def _of_word(word: str, previous: str) -> NameKind | None:
    if _PASSWORD.fullmatch(word):
        return NameKind.PASSWORD
    if _SECRET.fullmatch(word) or (word == "key" and previous in _KINDS_OF_KEY):
        return NameKind.SECRET
    return NameKind.PERHAPS if word in _PERHAPS else None
