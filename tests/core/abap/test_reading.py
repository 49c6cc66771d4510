import pytest
from hypothesis import given
from hypothesis import strategies as st

from s4lens.abap.files import create_unit, is_source_code, parse_object_name
from s4lens.abap.masking import mask_abap, mask_cds, mask_view_xml
from s4lens.abap.program import Program
from s4lens.abap.references import iter_global_references
from s4lens.abap.source import SourceCode
from s4lens.errors import InputError


def parse_statements(text):
    return [" ".join(statement.code.split()) for statement in create_unit(text, "").statements]


def describe_references(text, file_name=""):
    references = iter_global_references(Program(create_unit(text, file_name)), lambda _: True)
    return ", ".join(f"{reference.access} {reference.name}" for reference in references)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("clear: a, b.", ["CLEAR A", "CLEAR B"]),
        ('clear : : a,\n* b, c.\n d. " e.', ["CLEAR A", "CLEAR D"]),
        ("write: f( x ), g IN (1,2).", ["WRITE F( X )", "WRITE G IN (1,2)"]),
        ("log->add( : a ), b ).", ["LOG->ADD( A )", "LOG->ADD( B )"]),
        ("a = b * c.\n * d.", ["A = B * C", "* D"]),
        ("data x ##needed ##text[a.b].", ["DATA X"]),
        ("a = 1.\r* b = 2.\rc = 3.", ["A = 1", "C = 3"]),
        ("\ufeff* note.\nclear\xa0a.", ["CLEAR A"]),
        ("clear a", ["CLEAR A"]),
    ],
)
def test_statements_are_split_unchained_and_stripped_of_comments(text, expected):
    assert parse_statements(text) == expected


@pytest.mark.parametrize(
    "literal",
    [
        "'a. b: c, \" d'",
        "'it''s. so'",
        "`a.'b`",
        r"|a. \| b: \{ c|",
        "|a. { f( |b. { 'c.' }| ) }: d|",
        '|a. {\n b " c.\n } d.|',
    ],
)
def test_punctuation_in_literal_does_not_split_statement(literal):
    assert len(parse_statements(f"x = {literal}. y = 1.")) == 2


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "select * from (  a inner join b on a~x = b~x ) join /ns/c as c on 1 = 1.",
            "read A, read B, read /NS/C",
        ),
        ("select * from (a as x join b on x~k = b~k).", "read A, read B"),
        ("select x from a where y in (select y from b) into table @data(t).", "read A, read B"),
        ("select from a fields x union select from b fields x into table @t.", "read A, read B"),
        ("with +c as ( select x from a ) select * from +c into table @t.", "read A"),
        ("select * from @rows as r into table @t.", ""),
        ("open cursor with hold c for select * from a.", "read A"),
        ("select single * from *a.", "read A"),
        ("select single for update * from a.", "native A"),
        ("select * from ('A INNER JOIN B ON A~X = B~X').", "read A, read B"),
        ("update a set x = 1 where y in ( select y from b ).", "write A, read B"),
        (
            "insert into a values row. insert b from table rows. modify c. delete d from row.",
            "write A, write B, write C, write D",
        ),
        ("delete from a client specified where mandt = c.", "write A"),
        ("modify a connection (c) from @( row ).", "write A"),
        ("delete: a, b from table rows.", "write A, write B"),
        (
            "export x to database indx(zz) id k. import x from database indx(zz) id k.",
            "write INDX, read INDX",
        ),
        (
            "delete a index 1. delete b where x = 1. delete c from 2 to 5. delete"
            " table d from row.",
            "",
        ),
        ("modify a from row index 1. modify b from row transporting x where y = 1.", ""),
        ("insert a into table rows. insert lines of b into c. insert initial line into d.", ""),
        ("modify screen. delete dataset f. delete report r. delete from memory id 'X'.", ""),
        ("delete adjacent duplicates from a. loop at b from first. endloop.", ""),
        ("update = 1. select = x. modify-flag = 1. perform select using from a.", ""),
        ("data x type i\nselect * from a.", "read A"),
        ("select * from\n", ""),
    ],
)
def test_open_sql_yields_table_references(text, expected):
    assert describe_references(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("call function 'Z_a'exporting x = 1.", "call Z_A"),
        ("call function: 'A', `B`.", "call A, call B"),
        ("call transaction 'F.28'. leave to transaction 'V-03'.", "call F.28, call V-03"),
        ("call transaction 'A' with authority-check using screens.", "batch_input A"),
        (
            "call function 'BDC_INSERT' exporting tcode = 'A' tables dynprotab = t.",
            "call BDC_INSERT, batch_input A",
        ),
        (
            "call function 'ABAP4_CALL_TRANSACTION' exporting tcode = 'A'.",
            "call ABAP4_CALL_TRANSACTION, call A",
        ),
        ("perform bdc_transaction using 'A'.", "batch_input A"),
        (
            "perform go tables t using 'X' 'A'.\nform go tables d structure"
            " bdcdata using m c type c."
            "\ncall transaction c using d mode m. endform.",
            "batch_input A, type BDCDATA",
        ),
        ("perform log using 'A'. form log using c. write c. endform.", ""),
        ("constants: begin of c, post value 'A', end of c. call transaction c-post.", "call A"),
        ("constants post type c value 'A'. call transaction lcl=>post.", "call A, call LCL"),
        ("if x = 1. t = 'A'. else. move 'B' to t. endif. call transaction t.", "call B, call A"),
        ("t = 'A'. call transaction t. t = 'B'. call transaction t.", "call A, call B"),
        ("submit a and return. submit ('B'). include c if found.", "call A, call B, call C"),
        ("perform f in program a. perform g(b). perform h in program.", "call A, call B"),
    ],
)
def test_call_statements_yield_call_references(text, expected):
    assert describe_references(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("tables: a, *b.", "type A, type B"),
        (
            "data: x type a-f, y like line of g, z type sorted table of h with unique key k.",
            "type A, type G, type H",
        ),
        ("select-options s for a-f. ranges r for g-f. data n type i.", "type A, type G"),
        ("data begin of x. include structure a. data end of x.", "type A"),
        ("data a like a occurs 0. data b like a.", "type A"),
        ("types a type i. data b type a.", ""),
        ("data a type i. data b type a.", "type A"),
        ("form f. types a type i. endform. form g. data b type a. endform.", "type A"),
        ("message 'x' type kind. describe field f type kind.", ""),
        ("x = new a( ). create object y type g. c=>run( ).", "call A, call G, call C"),
        ("class lcl definition inheriting from a. endclass. lcl=>run( ).", "call A"),
        ("try. catch a b into e. endtry. raise exception type g.", "type A, type B, call G"),
        ("x = |{ a=>text( ) } b=>text|.", "call A"),
    ],
)
def test_type_and_class_usages_yield_references(text, expected):
    assert describe_references(text) == expected


@pytest.mark.parametrize(
    "local_declaration",
    [
        "data vbup type table of i.",
        "data: begin of vbup occurs 0, x, end of vbup.",
        "form f tables vbup.",
        'function z.\n*"  TABLES\n*"      VBUP\n',
        "methods m changing vbup type standard table.",
        "select * from @t as t into table @data(vbup).",
        "loop at vbup.",
        "define table. data &1 type table of i. end-of-definition. table vbup.",
    ],
)
def test_internal_table_shadows_database_table(local_declaration):
    assert (
        describe_references(f"{local_declaration}\nmodify vbup from row. update vbup set x = 1.")
        == "write VBUP"
    )


@pytest.mark.parametrize(
    "declaration",
    [
        "data: begin of row, vbup type i, end of row.",
        "form f. data vbup type table of i. loop at vbup. endloop. endform.",
    ],
)
def test_out_of_scope_declaration_does_not_shadow_database_table(declaration):
    assert describe_references(f"{declaration} modify vbup from row.") == "write VBUP"


def test_macro_yields_body_references_once_and_argument_references_per_call():
    text = """define copy. select * from a. modify &1 from &2. end-of-definition.
              define twice. copy &1 x. call transaction '&2'. end-of-definition.
              copy: b x, c y. twice d t1."""
    assert describe_references(text) == "read A, write B, write C, write D, call T1"


@pytest.mark.parametrize(
    ("text", "file_name", "expected"),
    [
        (
            "exec sql performing f.\n select a.x into :y from sap.a a, b, c x\n* , d\n"
            " where a.t = 'from e.' \" from f\nendexec. select * from g.",
            "",
            "native A, native B, native C, read G",
        ),
        ("exec sql. update a set x = :v endexec.", "", "write A"),
        (
            "method m by database procedure for hdb language sqlscript.\n -- it's from x\n"
            ' with c as ( select * from "A" ) select * from c join :d on 1 = 1; /* from y. */\n'
            "endmethod. select * from b.",
            "",
            "native A, read B",
        ),
        (
            "data s type ref to cl_sql_statement. s->execute_query( `select x from sap.a` ).",
            "",
            "type CL_SQL_STATEMENT, native A",
        ),
        ("x = 'select the row from a'.", "", ""),
        (
            "@Label: 'from x'\ndefine view v as select from a // from y\n left"
            " outer join b on a.k = b.k\n"
            " association [0..*] to c as _c on 1 = 1 { a.k, a.valid_from }",
            "",
            "view A, view B, view C",
        ),
        ("define root view entity v as projection on a { k }", "v.ddls.asddls", "view A"),
        (
            "<VIEWCLASS>D</VIEWCLASS><DD26V>\n<VIEWNAME>V</VIEWNAME>\n<TABNAME>A</TABNAME></DD26V>"
            "<DD27P><TABNAME>A</TABNAME></DD27P>",
            "v.view.xml",
            "view A",
        ),
        ("<VIEWCLASS>C</VIEWCLASS><DD26V><TABNAME>A</TABNAME></DD26V>", "v.view.xml", ""),
    ],
)
def test_native_sql_and_views_yield_table_references(text, file_name, expected):
    assert describe_references(text, file_name) == expected


@given(st.text())
def test_masking_preserves_text_length(text):
    assert {len(mask(text)) for mask in (mask_abap, mask_cds, mask_view_xml)} == {len(text)}


def test_only_cr_and_lf_terminate_lines():
    source = SourceCode("a\r\nb\rc\n\x0c\u2028\x85d")
    assert [source.get_position(source.text.index(letter)) for letter in "abcd"] == [
        (1, 1), (2, 1), (3, 1), (4, 4)
    ]  # fmt: skip


def test_word_offsets_are_correct_before_and_after_indexing():
    words = [f"W{number}" for number in range(300)]
    source = SourceCode("\n".join(words * 2))
    for word in words:
        actual_words = [
            source.code[offset:].split()[0] for offset in source.find_word_offsets(word)
        ]
        assert actual_words == [word, word]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x.\n" * 7_000_000, "larger than 20 MB"),
        ("x.\r" * 4000 + "y" * 10_001, "Line 4001 is longer"),
        ("a b\n" * 10_000 + ":" + "c,\n" * 10_000, "chained statement"),
    ],
    ids=["size", "line", "chain"],
)
def test_source_exceeding_limit_raises_input_error(text, message):
    with pytest.raises(InputError, match=message):
        parse_statements(text)


@pytest.mark.parametrize(
    ("file_name", "expected"),
    [
        ("#ns#top.prog.abap", "/NS/TOP"),
        ("(ns)top.asinc", "/NS/TOP"),
        ("g.fugr.lgf01.abap", "LGF01"),
    ],
)
def test_object_name_is_parsed_from_file_name(file_name, expected):
    assert parse_object_name(file_name) == expected


def test_source_detection_accepts_abap_and_rejects_prose():
    assert is_source_code("*& header\nREPORT zlist NO STANDARD PAGE HEADING.")
    assert is_source_code("form f.\nendform.")
    assert not is_source_code("Report your findings.\nData: none yet, so select one from the list.")
