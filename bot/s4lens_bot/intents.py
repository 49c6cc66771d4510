"""Message classification: review requests, attachment references and missing subjects."""

import re

_CODE_NOUN_REGEX = (
    r"(?:code|coding|abap|snippet|source|program|report|class|method|function|include|routine|form"
    r"|statement|select|query|sql|cds|view|listing|lines?|block|file|attachment|screenshot)s?"
)
_REQUEST_PREFIX_REGEX = (
    r"(?:^|[.!?:,]\s)\W{0,5}(?:(?:hi|hey|hello|please|pls|plz|kindly|also|now|just|quickly|and"
    r"|(?:can|could|would|will) (?:you|u|someone)|help me(?: to)?)\W{1,5}){0,5}"
)
_REVIEW_VERB_REGEX = (
    r"(?:(?:code[ -])?review|(?:re-?|double[ -])?check|analy[sz]e|inspect|scan|audit|lint|verify"
    r"|validate|fix|migrate|(?:(?:have|take) a )?look (?:at|over|through)|go (?:over|through))"
)
_PRONOUN_REGEX = r"(?:this|that|these|those|it|(?:the )?(?:above|below|attached|following))"
_REVIEW_REQUEST_PATTERN = re.compile(
    rf"""{_REQUEST_PREFIX_REGEX}{_REVIEW_VERB_REGEX}"""
    rf"""(?:\s+(?:{_PRONOUN_REGEX}|my|our|his|her|their|the|\w+['’]s)"""
    rf"""(?:\s+[\w/-]+){{0,2}}?\s+{_CODE_NOUN_REGEX}\b"""
    rf"""|(?:\s+{_PRONOUN_REGEX})?(?:\W+(?:please|pls|again|for me|for s/?4\w*))*\W*$)""",
    re.IGNORECASE,
)
_CODE_REFERENCE_PATTERN = re.compile(
    rf"\b(?:{_CODE_NOUN_REGEX}\s+(?:above|below|attached|(?:up )?here"
    r"|in (?:this|the) (?:thread|channel)"
    r"|(?:that )?(?:\w+ ){0,2}(?:posted|pasted|shared|sent|attached) (?:above|earlier|before|here))"
    rf"|(?:above|attached|following|preceding|pasted)\s+{_CODE_NOUN_REGEX}"
    r"|(?:this|that)\s+(?:code|coding|snippet|listing))\b",
    re.IGNORECASE,
)
_IDENTIFIER_PATTERN = re.compile(
    r"\b(?!(?:ABAP|SAP|HANA|S4|S4HANA|ECC|CDS|SQL|SELECT|FYI)\b)"
    r"(?:[A-Z][A-Z\d]{2,}|[A-Za-z]+_\w+|[a-z]{2,}\d\w*|\d{6,})\b"
)
_FILE_NAME_PATTERN = re.compile(
    r"(?<!\S)\S+\.(?:pdf|docx|pptx|xlsx|md|html?|txt|csv)\b", re.IGNORECASE
)
# A message that consists of these words alone names no subject.
_GENERIC_WORDS = """
a about above add advice affected after again all already also an and any anything are as at be
before below better break breaks broken but by can change changes changed comments compatible
compliant conversion correct could did do does doing earlier else error errors explain feedback
findings fine following for from fyi give go good hana has have hello help here hey hi how i idea
ideas if in ingest is issue issues it its just kindly know last let like look looks m me mean means
message migration my need needs not now obsolete of ok okay on one opinion or our please pls plz
posted previous problem problems ptal quick ready really replace replaces right run runs s s4 safe
s4hana see should so someone something still take tell thanks that the there these they think this
those thoughts thread to true u up us valid we what whats when which why will with work works would
wrong you your 4 4hana attached document documents them upload
"""
_GENERIC_WORD_PATTERN = re.compile(
    rf"{'|'.join(_GENERIC_WORDS.split())}|{_CODE_NOUN_REGEX}|{_REVIEW_VERB_REGEX}", re.IGNORECASE
)


def contains_identifier(text: str) -> bool:
    """Return whether `text` contains a token in the form of an ABAP name or a note number.

    General terms such as ABAP, SAP and SELECT are excluded.
    """
    return bool(_IDENTIFIER_PATTERN.search(text))


def is_review_request(text: str) -> bool:
    """Return whether `text` asks for a review, or refers to code without naming an object."""
    has_code_reference = _CODE_REFERENCE_PATTERN.search(text) and not contains_identifier(text)
    return bool(has_code_reference or _REVIEW_REQUEST_PATTERN.search(text))


def has_attachment_reference(text: str) -> bool:
    """Return whether `text` has a word such as "this" or "attached", and no identifier."""
    reference_match = re.search(r"\b(?:this|these|attached|attachment)\b", text, re.IGNORECASE)
    return bool(reference_match) and not contains_identifier(text)


def has_subject(text: str) -> bool:
    """Return whether `text` contains a word that is neither generic nor a document's file name.

    For example, "will this work?" has no subject.
    """
    return not all(
        map(_GENERIC_WORD_PATTERN.fullmatch, re.findall(r"\w+", _FILE_NAME_PATTERN.sub("", text)))
    )
