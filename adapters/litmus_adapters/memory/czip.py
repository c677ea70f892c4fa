"""Czip's map, search and read. Czip's licence is non-commercial, so it is loaded, not bundled."""

import importlib.util
import json
import os
from collections.abc import Sequence
from functools import cache
from hashlib import sha256
from pathlib import Path
from types import ModuleType
from typing import Any

import msgspec

from litmus_adapters.memory.base import SearchingArm, Settings, Snippet
from litmus_format.errors import Refused
from litmus_format.textfiles import read_bytes
from litmus_suites.sentences import gauntlet as sentences

_FUNCTIONS = ("sikistir", "harita", "paket_ara", "mesaj_araligi")
# As the reference harness has them.
_TITLE = "Continuity Gauntlet"
_LONGEST_QUERY = 120


class Czip(SearchingArm):
    @classmethod
    def describe(cls, settings: Settings) -> dict[str, str]:
        source = _source(settings)
        runtime = source.with_name("czip_runtime.py")
        files = [source, runtime] if runtime.exists() else [source]
        hashes = [f"{file.name}, SHA-256 {sha256(read_bytes(file)).hexdigest()}" for file in files]
        _engine(source)
        return {"engine": "; ".join(hashes)}

    def prepare(self) -> None:
        self._czip = _engine(_source(self.settings))
        messages = list(msgspec.to_builtins(self.history))
        target = str(self.scratch / "history.hkp")
        pack = self._czip.sikistir(messages, target, mod="eksiksiz", baslik=_TITLE)
        self._pack, self.pack_bytes = pack["yol"], pack["paket_bayt"]

    def recall(self, question: str) -> str:
        chart = json.dumps(self._czip.harita(self._pack, son_n=2), ensure_ascii=False)
        return f"A map of the conversation. It is not complete.\n{chart}"

    def search(self, query: str) -> Sequence[Snippet]:
        hits = self._czip.paket_ara(self._pack, query[:_LONGEST_QUERY], max_satir=8)
        return [Snippet(hit["i"], f"{hit['rol']}: {hit['eslesme']}") for hit in hits]

    def read(self, index: int) -> str:
        # What the engine gives back is shown, so a message that it garbled is not exposed.
        found = self._czip.mesaj_araligi(self._pack, str(index))
        return "\n".join(_shown(index, message) for message in found)


def _shown(index: int, message: dict[str, Any]) -> str:
    meta = message.get("meta") or {}
    whole = sentences.message(index, message["rol"], message.get("icerik", ""), meta.get("dated"))
    return f"{whole}\n<meta>{json.dumps(meta, ensure_ascii=False)}</meta>" if meta else whole


def _source(settings: Settings) -> Path:
    if settings.czip_source is None:
        raise Refused("The czip arm needs --czip-source DIR, a checkout of Czip that has hkp.py.")
    return Path(settings.czip_source) / "hkp.py"


@cache
def _engine(source: Path) -> ModuleType:
    os.environ["CZIP_LANG"] = "en"  # or the map's instructions follow the machine's locale
    spec = importlib.util.spec_from_file_location("hkp", source)
    assert spec and spec.loader
    engine = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(engine)
    except Exception as error:  # somebody else's code
        raise Refused(f"Cannot load {source}: {error!r}") from None
    if missing := [name for name in _FUNCTIONS if not hasattr(engine, name)]:
        raise Refused(f"{source} is not a Czip engine: it has no {missing[0]}().")
    return engine
