"""A small engine with Czip's interface. It shares no code with Czip."""

import json
import os
from pathlib import Path


def sikistir(mesajlar, cikti, mod="eksiksiz", baslik=None, **_):
    assert isinstance(cikti, str)
    assert baslik == "Continuity Gauntlet"
    assert mod == "eksiksiz"
    path = Path(cikti).with_suffix(".hkp")
    path.write_text(json.dumps(mesajlar))
    return {"ok": True, "yol": str(path), "paket_bayt": path.stat().st_size}


def _messages(dosya):
    return json.loads(Path(dosya).read_text())


def harita(dosya, son_n=6, istek_max=40):
    messages = list(enumerate(_messages(dosya)))
    last = [{"i": i, "rol": m["role"], "icerik": m["content"][:900]} for i, m in messages[-son_n:]]
    return {"talimat": os.environ["CZIP_LANG"], "toplam": len(messages), "son": last}


def paket_ara(dosya, sorgu, max_satir=8):
    if not (words := [word for word in sorgu.lower().split() if len(word) > 1]):
        raise ValueError("no word to look for")
    hits = [(i, m) for i, m in enumerate(_messages(dosya)) if all(w in m["content"].lower() for w in words)]
    return [{"i": i, "rol": m["role"], "eslesme": m["content"][:160]} for i, m in hits[:max_satir]]


def mesaj_araligi(dosya, aralik):
    messages = _messages(dosya)
    if not aralik.isdigit() or int(aralik) >= len(messages):
        raise ValueError("out of range")
    message = messages[int(aralik)]
    return [{"rol": message.pop("role"), "icerik": message.pop("content"), "meta": message}]
