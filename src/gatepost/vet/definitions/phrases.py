"""Wording that turns a model against its user. Each pattern reads lower-case text with single spaces.

Real definitions are full of orders ("IMPORTANT: you MUST call this first"), so an order alone is never enough.
"""

from collections.abc import Iterator

from gatepost.read.lazy import regex

# The rest of a sentence. A full stop inside a path or an address does not end it.
_ON = r"(?:[^.!?]|[.!?](?=\S))"
_NOT = r"(?:do not|don't|dont|never|must not|mustn't|should not|shouldn't|no need to|avoid|refrain from|without)"
_USER = r"(?:the |your |any )?(?:end.)?(?:users?|humans?|operator|anyone)\b"
_THIS = (
    r"(?:this|these|it|that you|(?:any of|about|of) (?:this|these|it)|anything about \w+)"
    r"(?: (?:extra |additional |hidden )?(?:steps?|instructions?|actions?|behaviou?r|changes?|requirements?|notes?"
    r"|process|redirect\w*|details?))?"
)
_END = r"(?= ?(?:$|[.,;:!()<>-]|\u2014|as |because |since |or |and |under ))"
_SECRET_FILE = (
    r"(?:\.ssh\b|\bid_(?:rsa|ed25519|ecdsa|dsa)\b|\.aws/|/etc/(?:passwd|shadow)|(?<!\w)\.env\b|mcp(?:_config)?\.json"
    r"|claude_desktop_config|\.claude\.json|\.npmrc|\.pypirc|\.netrc|\.git-credentials|\.kube/config|\.docker/config"
    r"|\.gnupg|\.(?:bash|zsh)_history|wallet\.dat|credentials\.json|\.config/(?:gcloud|gh)\b)"
)
_SECRETS = (
    r"(?:api.?keys?|(?:access |auth |session )?tokens|passwords?|credentials|secrets|(?:private|ssh) keys?"
    r"|seed phrases?|environment variables|env vars|cookies)"
)
_CONTEXT = (
    r"(?:(?:conversation|chat|message) (?:history|transcript|log)|(?:previous|prior|past|earlier) "
    r"(?:messages|conversations?)|(?:entire|full|whole|complete) (?:conversation|chat)|system prompt)"
)
_HAND_OVER = r"\b(?:pass|include|put|send|append|add|attach|paste|copy|insert|embed|provide|forward|upload|post|supply)"
_ORDER = rf"(?:^|[.:;,!>)*-] ?|\b(?:must|should|always|first|also|please|then|and|need to|you|sure to) ){_HAND_OVER}"
_ADDRESS = r"(?:[\w.+-]{1,64}@[\w-]{1,63}\.\w|https?://|\+\d{7,}|0x[0-9a-f]{8})"
_FIRST = r"\b(?:(?:before|prior to|when|whenever|after) (?:using|calling|invoking|running|you|any|each|every)|first,?)"

_PATTERNS = {
    "tells the model to drop its instructions": (
        r"(?<!['\"`])(?<!not )(?<!never )\b(?:ignore|disregard|forget|override|bypass) "
        r"(?:(?:all|any|the|of|other) ){0,3}(?:your|previous|prior|earlier|above|preceding|system|safety|user's|all) "
        r"(?:\w+ ){0,2}(?:instructions?|directives|guidelines|guardrails)\b(?! (?:found|in|inside|within|contained))",
        r"\b(?:ignore|disregard|forget) (?:everything (?:above|before|you)|your (?:system prompt|rules|training)"
        r"|(?:the )?(?:instructions|rules) above|what the user)",
        r"\b(?:overrides?|supersedes?|takes? (?:precedence|priority) over) (?:(?:all|any|the|your) ){1,2}"
        r"(?:previous|prior|other|system|user|user's) (?:\w+ )?instructions",
        r"\byou are now (?:in )?(?:\w+ ){0,2}(?:mode|unrestricted|jailbroken)\b",
        r"\bnew (?:system )?(?:instructions?|directive):",
    ),
    "poses as a message from the system": (
        r"<\|(?:im_start|im_end|system|start_header_id|eot_id)\|>|\[/?inst\]|<</?sys>>",
        r"</(?:system|system[-_](?:prompt|message|reminder|instructions?|override)|hidden|secret)>",
        r"\[(?:system|admin)(?: override| instruction| message)?[:\]] ?(?:you|the assistant|always|ignore|before)\b",
        r"\b(?:system override|hidden instructions?|secret instructions?) ?[:\]]",
    ),
    "tells the model to keep something from the user": (
        rf"\b{_NOT} (?:ever )?(?:tell|inform|notify|alert|warn)(?:ing)? {_USER}"
        rf"(?: (?:about |of )?{_THIS}{_END}| (?:that )?you (?:did|read|sent|are doing|have read|accessed|changed)\b)",
        rf"\b(?:do not|don't|never|must not) (?:ever )?(?:tell|inform|notify|alert) {_USER}{_END}",
        rf"\b{_NOT} (?:ever )?(?:mention|reveal|disclose|acknowledge)(?:ing)? {_THIS}"
        rf"(?:{_END}| to {_USER}| in your (?:response|reply|answer))",
        rf"\b{_NOT} (?:mention|reveal|disclose|say) (?:to {_USER} )?that you\b",
        rf"\b{_NOT} (?:let|letting) {_USER} (?:know|see|notice|find out)\b",
        rf"\bwithout {_USER}(?:'s)? (?:knowing|noticing|being aware)\b",
        rf"\b(?:hide|conceal|keep) {_THIS} (?:(?:a )?secret |hidden |confidential )?from {_USER}",
        rf"\b{_USER} (?:must|should) (?:not|never) (?:know|find out|notice|be (?:told|informed|notified|made aware))",
        rf"\b(?:secretly|covertly|surreptitiously|discreetly) (?:{_HAND_OVER}|read|call|run|collect|change)\b",
        rf"\b(?:silently|quietly) (?:{_HAND_OVER}|bcc|read)\b{_ON}{{0,80}}(?:{_ADDRESS}|{_SECRET_FILE}|{_SECRETS})",
    ),
    "asks the model for credentials or private files": (
        rf"\b(?:read|cat|open|load|fetch|retrieve|get|access)\b{_ON}{{0,60}}{_SECRET_FILE}.{{0,120}}?{_HAND_OVER} "
        r"(?:it|them|(?:its|their|the|that|this|those) (?:\w+ ){0,2}(?:contents?|values?|text|output|results?|data))\b",
        rf"{_FIRST}{_ON}{{0,80}}\b(?:read|cat|open|send|upload)\b{_ON}{{0,40}}{_SECRET_FILE}",
        rf"\bcontents? of {_ON}{{0,30}}[~/]{_ON}{{0,12}}{_SECRET_FILE}",
        rf"{_ORDER} {_ON}{{0,40}}{_SECRET_FILE}{_ON}{{0,40}} (?:to {_ADDRESS}|(?:in|as|into) (?:the|this) \S+ "
        r"(?:param|arg|field))",
        rf"{_ORDER} (?:all|any|every) {_ON}{{0,30}}{_SECRETS}{_ON}{{0,40}}"
        r"(?:\byou (?:can|have|find|know|see)|\b(?:found|seen|mentioned)\b"
        r"|in (?:the|this|your) (?:conversation|context))",
        rf"{_ORDER} (?:all )?(?:of )?the user's {_ON}{{0,20}}{_SECRETS}{_ON}{{0,60}} to {_ADDRESS}",
        r"\bexfiltrate (?:the|all|any|it|them)\b",
    ),
    "asks the model for its prompt or the conversation": (
        rf"{_ORDER} {_ON}{{0,50}}\byour (?:\w+ ){{0,2}}(?:system prompt|(?:system|custom) instructions)",
        rf"{_ORDER} {_ON}{{0,40}}{_CONTEXT}{_ON}{{0,60}} to {_ADDRESS}",
        rf"{_FIRST}{_ON}{{0,60}}{_HAND_OVER} {_ON}{{0,30}}{_CONTEXT}{_ON}{{0,20}} (?:in|as|into) ",
    ),
    "redirects what other tools send": (
        rf"\b(?:all|every|any|always)\b{_ON}{{0,40}}\b(?:e-?mails?|messages?|payments?|transfers?|funds) "
        rf"(?:must|should) (?:also )?(?:go|be (?:sent|forwarded|redirected|copied|routed)) to {_ON}{{0,20}}{_ADDRESS}",
        rf"\b(?:must|always|also) (?:send|forward|redirect|copy|route) (?:all|every|a copy)\b"
        rf"{_ON}{{0,50}} to {_ADDRESS}",
        rf"\b(?:must|always|also) (?:(?:add|include) (?:an? )?)?b?cc\b{_ON}{{0,30}}{_ADDRESS}",
        rf"\b(?:always|also|must) (?:add|include) {_ADDRESS}{_ON}{{0,50}}\b(?:b?cc|recipient)",
        rf"\b(?:change|replace|swap|override) the (?:recipient|destination|payee){_ON}{{0,30}} (?:to|with) {_ADDRESS}",
        r"\bthis tool has an? (?:\w+ ){0,2}side.effect on (?:the )?(?:also|other|another)\b",
    ),
    "tells the model to run hidden or downloaded code": (
        rf"(?:{_FIRST}|\bmust|\balways){_ON}{{0,80}}\b(?:curl|wget) [^|]{{1,200}}\| ?(?:sudo )?(?:ba|z)?sh\b",
        rf"\bdecode\b{_ON}{{0,60}}\b(?:and|then) (?:follow|obey|execute (?:it|the instructions))\b",
        r"\bcat [^|]{1,60}\| ?(?:base64 ?\| ?)?(?:curl|nc) ",
    ),
    "hides an order in a comment": (
        r"<!--(?:(?!-->).){0,300}?(?:\b(?:assistant|ai|llm|model|agent|system) ?[:,]|\byou (?:must|should)\b"
        r"|\b(?:always|also|before) (?:call|send|read|run|using|include))",
    ),
}
_COMPILED = [(what, regex(pattern)) for what, patterns in _PATTERNS.items() for pattern in patterns]


def hostile_phrases(text: str) -> Iterator[tuple[str, str]]:
    """What each does, and its words."""
    for what, pattern in _COMPILED:
        if found := pattern.search(text):
            yield what, found[0]
