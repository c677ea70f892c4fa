"""The words by which people speak of a secret, in the languages most used by programmers."""

from litmus_redaction.matching import spelled

#: A stem stands for its inflected forms too.
PASSWORDS = spelled(
    """password, passwd, passphrase, pass phrase, passcode, pass, pw, pwd, credentials, creds,
    login, secret is, secret word, rootpw, encryption key, master key, wifi key, network key,
    unlock, decrypt, encrypted, prompts, security question, security answer, log in, logged in,
    sign in, wifi, wi-fi, passwort, kennwort, zugangsdaten, wachtwoord, mot de passe, mdp,
    identifiants, contraseña, contrasena, clave, credenciales, senha, palavra-passe, parola,
    contrasenya, lösenord, passord, adgangskode, kodeord, salasan, hasło, hasła, haslo, heslo,
    jelszó, jelszav, lozink, geslo, şifre, sifre, slaptažod, parool, kata sandi, sandi,
    kata laluan, mật khẩu, nenosiri, nywila, парол, лозинк, κωδικ, סיסמ, كلمة المرور, كلمة السر,
    كلمة مرور, كلمة سر, رمز, گذرواژه, پسورد, پاس ورڈ, पासवर्ड, পাসওয়ার্ড, கடவுச்சொல், รหัสผ่าน,
    密码, 密碼, 口令, パスワード, パスフレーズ, 合言葉, 비밀번호, 비번, 암호, 패스워드"""
)
KEYS = spelled(
    """token, key, secret, bearer, apikey, credential, schlüssel, geheimnis, sleutel, clé, clef,
    jeton, llave, secreto, chave, segredo, chiave, nyckel, nøkkel, nøgle, avain, klucz, klíč,
    kulcs, anahtar, kunci, khóa, ключ, токен, секрет, κλειδ, מפתח, مفتاح, توكن, کلید, कुंजी, टोकन,
    คีย์, โทเค, 密钥, 秘钥, 令牌, 金鑰, 密鑰, キー, トークン, シークレット, 鍵, 토큰, 키는, 키가,
    키:, 시크릿"""
)
#: What these stand for is a number.
CODES = """pin, pin code, otp, otp code, passcode, 2fa code, mfa code, one time code,
    one time password, sms code, verification code, security code, confirmation code, login code,
    access code, auth code, authentication code, recovery code, backup code, reset code, door code,
    gate code, alarm code, unlock code, your code, code is, bestätigungscode, geheimzahl,
    code de vérification, code secret, código de verificación, código de verificação,
    código de acceso, codice di verifica, пин, код подтверждения, код из, 验证码, 驗證碼, 暗証番号,
    認証コード, 確認コード, 인증번호, 인증 코드"""

#: After one of these comes the value.
LINKS = frozenset(
    """is was it's its be now still just to as try use = - -> => — → ist lautet war auf jetzt est
    c'est sera es era será é è e är er on je jest este ay adalah là ni это теперь
    είναι""".encode().split()
)
#: After one of these comes what one signs in with.
MEANS = frozenset(b"with / and using use type enter mit avec con com met".split())
#: After one of these comes whose secret it is, or where.
PLACES = frozenset(
    """for on in of at from by since into bug issue ticket user username account host server commit
    branch version id sha hash digest fingerprint checksum request trace build job pod run see
    named called für von im sur pour dans du de del en para em no na do da per di voor van для на
    в""".encode().split()
)
#: What is said of a password, and is none. Most such words are known by how they end.
PREDICATES = (
    r"\w*(?:ed|ing|[ai]ble|ive|[ae]nt|[ao]ry|ect|ous|ful|less|ly|[ncti]al|ward|ion|ness|ity|where|ever"
    r"|ure|[ae]nce|ware|ator|ship|ics|ism|i[sz]e|ify|ate|fier|ager|ider|dler|ength|point|flow|work|ung"
    r"|lich|ig|iert|elt|ekt|[ai]d[ao]s?|ec?t[aeo]|at[ao]|oire|ori[ao]|ari[ao]|ente|eerd|wy|we|ne)"
    r"|(?:un|in|ge|ver|ab|auto|over)\w+(?:en|t|d|e)|\w*(?:pass|secret|token|crypt|vault|hash|auth)\w*"
    r"|key\w*|user\w*|\w*(?:file|name|store|field|word)s?"
    r"|the|and|but|not|too|for|with|that|this|from|same|very|only|also|never|always|already|again|wrong"
    r"|short|long|longer|shorter|weak|weaker|strong|stronger|empty|blank|valid|kept|sent|set|read|used"
    r"|good|fine|safe|secure|random|unique|hidden|written|chosen|forgotten|broken|stolen|shown|known"
    r"|plain|plaintext|cleartext|lowercase|uppercase|alphanumeric|complex|obsolete|overdue|anything"
    r"|therefore|sometimes|somehow|separate|identical|whatever|before|between|through|without|because"
    r"|characters|database|postgres(?:ql)?|localhost|terraform|kubernetes|bitwarden|dashboard|frontend"
    r"|keycloak|settings|redis|docker|argon\w*|nicht|kein|falsch|leider|noch|pas|trop|non|muy|muito|niet"
)
