import pytest
from hypothesis import given
from hypothesis import strategies as st

from s4lens.abap.snippets import extract_source_code

SELECT = "SELECT * FROM konv INTO TABLE @DATA(rows)."


@pytest.mark.parametrize(
    ("message", "code"),
    [
        (SELECT, SELECT),
        (SELECT.lower(), SELECT.lower()),
        (SELECT[:-1], SELECT[:-1]),
        (f"is this fine? {SELECT}", SELECT),
        (f"please review: {SELECT.lower()}", SELECT.lower()),
        (f"review {SELECT.lower()}", SELECT.lower()),
        (f"{SELECT} Will it work?", SELECT),
        (f"Will `{SELECT}` work?", SELECT),
        (f"Have a look\nIF a = b.\n  {SELECT}\nENDIF.", f"IF a = b.\n  {SELECT}\nENDIF."),
        (f"* {SELECT}", f"* {SELECT}"),
        ("Select * From konv Into Table lt_rows.", "Select * From konv Into Table lt_rows."),
        ("CALL TRANSACTION ‘MB1B’.", "CALL TRANSACTION 'MB1B'."),
        ("CALL TRANSACTION 'MB1B’.", "CALL TRANSACTION 'MB1B'."),
        (f"```WRITE 'it’s'. {SELECT}```", f"WRITE 'it’s'. {SELECT}"),
        (f"```WRITE ‘it’s “x”’. {SELECT}```", f"WRITE 'it’s “x”'. {SELECT}"),
        (
            f"```WRITE: ‘it’’s’, |‘a’|, `‘b’`. {SELECT}```",
            f"WRITE: 'it''s', |‘a’|, `‘b’`. {SELECT}",
        ),
        (f"```{SELECT} “ don’t```", f'{SELECT} " don’t'),
        (f"`{SELECT}`\n`SUBMIT rm07mmfi.`", f"{SELECT}\nSUBMIT rm07mmfi."),
        ("`SELECT *`\n`FROM konv`\n`INTO TABLE @a.`", "SELECT *\nFROM konv\nINTO TABLE @a."),
        (f"Is `KONV` ok in `{SELECT}` and `SUBMIT zold.`?", f"{SELECT}\nSUBMIT zold."),
        (f"See `{SELECT[:-1]}` or `CALL FUNCTION 'Z'`", f"{SELECT}\nCALL FUNCTION 'Z'."),
        (f"`SUBMIT zold.` and ```{SELECT}```", f"SUBMIT zold.\n{SELECT}"),
        (f"lv_text = `a b.`.\n{SELECT}", f"lv_text = `a b.`.\n{SELECT}"),
        ("lv_total = 1.\nzcl_old=>run( ).", "lv_total = 1.\nzcl_old=>run( )."),
        (f"```abap\n{SELECT}\n```", SELECT),
        (f"a ```{SELECT}``` b ```\nzcl_old=>run( ).\n```", f"{SELECT}\nzcl_old=>run( )."),
        ("```SUBMIT rm07mmfi.```", "SUBMIT rm07mmfi."),
        ("see define view z as select from konv { a }", "define view z as select from konv { a }"),
    ],
)
def test_extracted_code_excludes_surrounding_prose(message, code):
    assert extract_source_code(message) == code


@pytest.mark.parametrize(
    "question",
    [
        "What replaces KONV?",
        "Can I still SELECT from VBUP?",
        "Does SELECT * FROM konv still work?",
        "does SELECT * FROM konv still work",
        "SELECT * FROM konv still possible?",
        "Select data from VBUP into my report fails. Why?",
        "I select data from VBUP into a list. What now?",
        "We update MSEG from a report. Is that allowed?",
        "Which tables: KONV or VBUK. Tell me.",
        "What is ```KONV```?",
        "Does `SELECT * FROM konv INTO TABLE @rows` still work?",
        "Are `KONV` and `VBUK` gone?",
        "What does this mean? ```Runtime error DBSQL_TABLE_UNKNOWN```",
        "Our add-on reads KONV (pricing).\nIt also calls Z_OLD_PRICE.\nWhat must change?",
        "* KONV\n* VBUK\nWhat replaces these?",
    ],
)
def test_question_is_not_detected_as_code(question):
    assert extract_source_code(question) is None


@given(st.lists(st.sampled_from([SELECT, "\n", "```", "`", "*", "?", "a = b.", "ok", " "])))
def test_extracted_lines_are_substrings_of_message(fragments):
    message = "".join(fragments)
    assert all(
        line.removesuffix(".") in message
        for line in (extract_source_code(message) or "").split("\n")
    )
