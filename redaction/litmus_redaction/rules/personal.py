"""Personal details that a label gives away, whether or not their check digits hold."""

import re
from collections.abc import Iterator

from litmus_redaction.matching import Hit, Rule, compiled, rule, step_back
from litmus_redaction.rules.labels import ASSIGNED, SAID, Check, labelled

_PHONES = """phone, telephone, tel, mobile, cell:, cell is, cell number, cellphone, fax, msisdn,
    whatsapp, sms, contact no, contact number, call me, call him, call her, call them,
    callback number, text me, reach me, reach him, reach her, reached, ring me, my number,
    his number, her number, new number, their number, telefon, telefono, teléfono, telefone,
    telefoon, téléphone, tél, portable, handy, rufnummer, ruf mich, meine nummer, erreichbar,
    mobil, móvil, movil, celular, cellulare, mi número, meu número, mon numéro, mio numero,
    llámame, appelle-moi, appelez-moi, телефон, мой номер, тел., 电话, 手机, 電話, 手機, 携帯,
    전화, 휴대폰, 연락처, هاتف, फ़ोन, फोन, मोबाइल, điện thoại"""
_CARDS = """card, credit card, cc:, cc=, "cc", "number", cc num, ccn, pan, visa, mastercard, amex,
    karte, kreditkarten, kartennummer, carte, tarjeta, cartão, cartao, carta, карта, карты, 卡号,
    信用卡, 银行卡, カード, 카드"""
_CARD_CODES = "cvv, cvv2, cvc, cvc2, card code, security code, card verification"
_ACCOUNTS = """iban, bban, account number, account no, account num, acct, bank account,
    routing number, routing no, sort code, bsb, clabe, konto, kontonummer, número de cuenta,
    numéro de compte, 口座番号, 银行账号, 계좌"""
_IDENTITIES = """ssn, social security, social insurance, sin:, rrn, sin number, itin, tin:,
    tin number, ein, tax id, taxpayer, tax number, tax file, tfn, national id, national insurance,
    national number, nino, ni number, nhs, medicare, passport, passport id, id card, identity card,
    identity number, id number, government id, personal id, citizen id, document number,
    driver license, drivers license, driver's license, driver's licence, drivers licence,
    driving licence, driving license, license number, licence number, dl number, license plate,
    mrn, medical record, insurance id, insurance number, policy number, member id, patient id,
    aadhaar, aadhar, pan, cpf, dni, nie, nif, curp, rut, cédula, pasaporte, passaporte, passeport,
    passaporto, reisepass, passnummer, personalausweis, ausweis, steuer id, steuernummer,
    steueridentifikationsnummer, sozialversicherung, bsn, pesel, personnummer, fødselsnummer, cpr,
    hetu, nric, hkid, nir, sécurité sociale, sécu, codice fiscale, kimlik, паспорт, снилс, инн,
    身份证, 护照, 身分證, マイナンバー, 旅券, パスポート, 주민등록번호, 여권"""
_BIRTHS = """dob, d.o.b, date of birth, birth date, birthday, born, geburtsdatum, geboren,
    naissance, né le, née le, nacimiento, nascimento, nascita, geboortedatum, рождения, 出生, 生日,
    生年月日, 생년월일"""
_ADDRESSES = """address, addr, street, line1, line_1, ship to, ship it to, shipping, deliver to,
    deliver it to, live at, lives at, living at, moved to, adresse, anschrift, straße, strasse,
    wohne, habite, dirección, direccion, vivo en, endereço, endereco, indirizzo, adres, адрес,
    地址, 住所, 주소"""
_POSTCODES = "zip code, postal code, post code, plz, código postal, code postal"

_END = r"(?![\w]|[.:-]\d)"
_PHONE = rf"(?<![\w.-])(?:\+|%2B)?\(?\d(?:(?:[ ./-]| [/-] )?\(?\d\)?){{6,14}}+{_END}"
_CARD = rf"(?<![\w.-])[2-6](?:[ -]?\d){{12,18}}{_END}"
_GROUP = r"[A-Z]*\d[A-Z\d]*+"
_CODE = (
    rf"(?<![\w.-])(?:[A-Z]{{1,4}}[ -])?{_GROUP}"
    rf"(?:[ ./-](?:{_GROUP}|[A-Z]{{4}}(?= \d)|[A-HJ-Z]\b)){{0,8}}{_END}"
)
_MONTH = r"[A-Za-z\x80-\xff]{3,20}\.?"
_DATE = (
    r"(?<![\w.-])(?:\d{4}[./-]\d\d?[./-]\d\d?|\d\d?[./-]\d\d?[./-]\d{2,4}|(?:19|20)\d{6}(?![.\w])"
    rf"|\d\d?(?:st|nd|rd|th|\.)? (?:of |de )?{_MONTH},? (?:de )?\d{{4}}"
    rf"|[A-Z][a-z]{{2,8}}\.? \d\d?(?:st|nd|rd|th)?,? \d{{4}}|\d{{4}}年\d\d?月\d\d?日)"
)

#: A capital of the Latin or the Cyrillic alphabet, and the rest of its word.
_WORD = (
    r"(?:[A-Z]|\xc3[\x80-\x9e]|[\xc4\xc5\xd0][\x80-\xaf])(?:[A-Za-z'-]|[\xc3-\xd1][\x80-\xbf])*+"
)
_NUMBER = r"\d{1,6}[A-Za-z]{0,2}(?:[/-]\d{1,4})?\b"
_PARTICLE = r"(?:de|del|des|du|la|le|les|da|das|do|dos|di|della|am|an|der|den|van|of|upon|bis)"
_PIECE = (
    rf"(?:#?{_NUMBER}|[A-Z\d]{{2,4}} \d[A-Z][A-Z\d]\b|(?:St|Apt|Ave|Rd|Dr|Av|Ste|No)\.(?= )"
    rf"|(?:{_PARTICLE} |[ld]'){{0,2}}{_WORD})"
)
_ADDRESS = (
    rf"(?<![\w.-])(?:(?:{_NUMBER},? (?:[a-z]{{3,9}} )?|ул\. ){_PIECE}|{_WORD}(?:(?<=str)\.)?)"
    rf"(?:,? (?!I\b){_PIECE}){{0,14}}"
    r"|(?:[\xe3-\xed][\x80-\xbf]{2}){3,30}+(?: ?(?:[\d-]|[\xe4-\xed][\x80-\xbf]{2})){1,40}"
)
_STREET = (
    r"\b\d{1,5}[A-Za-z]? (?:[A-Z][a-z]+ ){1,3}"
    r"(?:Street|Avenue|Road|Lane|Drive|Boulevard|Terrace|Crescent|Court|Way|St|Ave|Rd|Blvd|Ln)\b"
    r"|\b(?:Calle|Avenida|Rua|Via|Viale) (?:[A-Za-z\x80-\xff]+,? ){1,4}\d{1,4}\b"
    r"|\b\d{1,4},? (?:rue|avenue|boulevard|impasse) [A-Za-z]"
)

_GOES_ON = re.compile(rb"[\w(:]|\.\w")
#: A decimal, a date, an address, a version, a timestamp, or a form's own example.
_NOT_A_NUMBER = re.compile(
    rb"\d+\.\d+|\d{4}-\d\d-\d\d.*|(?:\d{1,3}\.){3}\d{1,3}|\d\d?\.\d\d?\.\d+"
    rb"|1[5-9]\d{8}(?:\d{3})?|\d+0{6}|[0 .-]+|X{3}.*"
)


def _has_digits(fewest: int) -> Check:
    def check(text: bytes, _: int, span: tuple[int, int]) -> bool:
        value = text[slice(*span)]
        return len(re.findall(rb"\d", value)) >= fewest and not _NOT_A_NUMBER.fullmatch(value)

    return check


def _is_address(text: bytes, _: int, span: tuple[int, int]) -> bool:
    value = text[slice(*span)]
    has_words = re.search(rb"[A-Z][a-z]{2}|[\x80-\xff]{3}", value)
    if re.fullmatch(rb"[A-Za-z]+(?<!weg)(?<!strasse)(?<!straat) \d+", value):
        return False  # the start of a sentence
    has_number = re.search(rb"(?<![A-Za-z])\d", value)
    return bool(has_words and has_number) and not _GOES_ON.match(text, span[1])


def _always(*_: object) -> bool:
    return True


def _street(text: bytes, at: int) -> Iterator[Hit]:
    if compiled(_STREET).match(text, at) and (whole := compiled(_ADDRESS).match(text, at)):
        yield Hit("address", *whole.span())


def _street_in_one_word(text: bytes, at: int) -> Iterator[Hit]:
    start = step_back(text, at, bytes(range(ord("A"), 0x100)))
    has_number = compiled(r"\S+ \d{1,4}[a-z]?\b").match(text, at)
    if has_number and (whole := compiled(_ADDRESS).match(text, start)):
        yield Hit("address", *whole.span())


RULES = (
    *labelled("phone", _PHONES, _PHONE, _has_digits(7), ASSIGNED, SAID),
    *labelled("card", _CARDS, _CARD, _has_digits(13), ASSIGNED, SAID),
    *labelled("card", _CARD_CODES, rf"(?<![\w.-])\d{{3,4}}{_END}", _always, ASSIGNED, SAID),
    *labelled("bank", _ACCOUNTS, _CODE, _has_digits(6), ASSIGNED, SAID),
    rule("bank", "sort code", r"[\w :]{9,12}[\d-]{6,8},? (?i:acc\w*):? (?P<value>\d{8})\b"),
    *labelled("identity", _IDENTITIES, _CODE, _has_digits(4), ASSIGNED, SAID),
    *labelled("birth", _BIRTHS, _DATE, _always, ASSIGNED, SAID),
    *labelled("address", _ADDRESSES, _ADDRESS, _is_address, ASSIGNED, SAID),
    *labelled("address", _POSTCODES, _CODE, _has_digits(2), ASSIGNED),
    Rule((), _street, _STREET),
    Rule(("straße ", "strasse ", "gasse ", "allee ", "straat ", "gatan "), _street_in_one_word),
)
