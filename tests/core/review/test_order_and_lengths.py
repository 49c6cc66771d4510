import pytest

from tests.core.review.helpers import get_rule_findings

UNORDERED_SELECT = "select * from zt into table t."
BINARY_SEARCH = "read table t with key k = x binary search."
GLOBAL_TABLE = "data t type table of zt."


@pytest.mark.parametrize(
    "text",
    [
        f"{UNORDERED_SELECT} {BINARY_SEARCH}",
        f"{UNORDERED_SELECT} delete adjacent duplicates from t comparing k.",
        f"{UNORDERED_SELECT} read table t into r index 1. if sy-subrc = 0. write r-k. endif.",
        f"{UNORDERED_SELECT} loop at t. loop at u. endloop. at new k. endat. endloop.",
        f"{UNORDERED_SELECT} loop at t into r. on change of r-k. endon. endloop.",
        "select * from zt. select single * from zu. on change of zt-k. endon. endselect.",
        f"sort t by k. {UNORDERED_SELECT} sort u by k. {BINARY_SEARCH}",
        f"select * from zt into table @data(t). {BINARY_SEARCH}",
        f"select * from zt into corresponding fields of table me->t. {BINARY_SEARCH}",
        f"select * from zt into t. append t. endselect. {BINARY_SEARCH}",
        f"{GLOBAL_TABLE} form a. {UNORDERED_SELECT} endform. form b. {BINARY_SEARCH} endform.",
        f"{GLOBAL_TABLE} form a. {UNORDERED_SELECT} {BINARY_SEARCH} endform."
        " form b. sort t. endform.",
        f"if a = b. {UNORDERED_SELECT} else. select * from zt into table t"
        f" order by k. endif. {BINARY_SEARCH}",
        f"{UNORDERED_SELECT} {BINARY_SEARCH} {BINARY_SEARCH}",
        f"{UNORDERED_SELECT} data(first) = t[ 1 ]-k.",
    ],
)
def test_order_dependent_use_of_unsorted_result_is_reported_once(text):
    (finding,) = get_rule_findings("missing-order-by", text)
    assert text[finding.column - 1 :].startswith("select * from zt")
    assert (finding.severity, finding.object) == ("warning", None)


@pytest.mark.parametrize(
    "text",
    [
        f"{UNORDERED_SELECT} loop at t. at first. endat. endloop. read table t with key k = x.",
        f"{UNORDERED_SELECT} sort t by k. {BINARY_SEARCH}",
        f"{UNORDERED_SELECT} sort: u, t[]. {BINARY_SEARCH}",
        f"select * from zt into table t order by k. {BINARY_SEARCH}",
        f"{UNORDERED_SELECT} select * from zt into table t order by k. {BINARY_SEARCH}",
        f"data t type sorted table of zt with unique key k. {UNORDERED_SELECT} {BINARY_SEARCH}",
        "types h type hashed table of zt with unique key k. data t type h."
        f" {UNORDERED_SELECT} {BINARY_SEARCH}",
        f"data t type ztable_type. {UNORDERED_SELECT} {BINARY_SEARCH}",
        f"{UNORDERED_SELECT} perform prepare tables t. {BINARY_SEARCH}",
        f"{UNORDERED_SELECT} t[] = u[]. {BINARY_SEARCH}",
        f"{GLOBAL_TABLE} form a. {UNORDERED_SELECT} perform b. {BINARY_SEARCH}"
        " endform. form b. sort t. endform.",
        f"{GLOBAL_TABLE} form a. {UNORDERED_SELECT} endform. form b."
        f" {BINARY_SEARCH} endform. form c. sort t. endform.",
        f"{GLOBAL_TABLE} form a. {UNORDERED_SELECT} endform. form b tables t."
        f" {BINARY_SEARCH} endform.",
        f"form a. {UNORDERED_SELECT} endform. form b. {BINARY_SEARCH} endform.",
        f"{UNORDERED_SELECT} read table t index 1 transporting no fields.",
        f"{UNORDERED_SELECT} read table t index 1. check sy-subrc = 0. loop at"
        " t. write t-k. endloop.",
        f"{UNORDERED_SELECT} read table t index 10.",
        f"{UNORDERED_SELECT} check line_exists( t[ 1 ] ).",
        f"{UNORDERED_SELECT} delete adjacent duplicates from t using key by_k.",
        "select * from zt into table t up to 1 rows. read table t index 1.",
        "select * from mara into table t where matnr = m. read table t index 1.",
        f"select * from zt into table t where k = y and ( a = 1 or a = 2 ). {BINARY_SEARCH}",
    ],
)
def test_sorted_or_order_independent_result_is_not_reported(text):
    assert not get_rule_findings("missing-order-by", text)


@pytest.mark.parametrize(
    ("text", "expected_operand"),
    [
        ("data short(18). short = mara-matnr.", "short"),
        ("data: m type matnr, key type char20. move m to key.", "key"),
        ("types old type c length 18. data short type old. short = item-matnr.", "short"),
        ("data: begin of r, part(30), end of r. move: 1 to n, stpo-idnrk to r-part.", "r-part"),
        ("data short type n length 18. select single matnr from mara into short.", "short"),
        ("key+4(18) = mara-matnr.", "key+4(18)"),
        ("data m like mara-matnr. write m+10(8).", "m+10(8)"),
        ("write <item>-matnr(18).", "<item>-matnr(18)"),
        ("data l_matnr(18) type c.", "l_matnr"),
        ("types: begin of r, material type c length 18, end of r.", "material"),
        ("parameters p_matnr type char18.", "p_matnr"),
    ],
)
def test_truncated_material_number_is_reported(text, expected_operand):
    (finding,) = get_rule_findings("material-number-length", text)
    assert text[finding.column - 1 : finding.end_column - 1] == expected_operand
    assert (finding.severity, finding.notes[0]) == ("warning", "2215424")


@pytest.mark.parametrize(
    "text",
    [
        "data m type matnr. m = mara-matnr.",
        "data long(40). long = mara-matnr.",
        "data text type string. text = mara-matnr.",
        "data prefix(3). prefix = mara-matnr.",
        "unknown = mara-matnr.",
        "data short(18). short = mara-mtart.",
        "data: short(18), begin of r, matnr(10), end of r. short = r-matnr.",
        "form a. data x(18). endform. form b. data x type matnr. x = mara-matnr. endform.",
        "data matnr_count(18).",
        "data bapi_matnr type matnr18.",
    ],
)
def test_untruncated_material_number_is_not_reported(text):
    assert not get_rule_findings("material-number-length", text)


def test_other_material_number_offsets_are_hints():
    assert [
        finding.severity
        for finding in get_rule_findings("material-number-length", "x = mara-matnr+2(3).")
    ] == ["hint"]


@pytest.mark.parametrize(
    ("text", "expected_count"),
    [
        ("data sum type p decimals 2. sum = sum + bseg-dmbtr.", 1),
        ("data: sum(7) type p, part type wrbtr. add part to sum.", 1),
        ("data sum type p length 12 decimals 2. sum = bseg-dmbtr.", 0),
        ("data sum type bseg-dmbtr. sum = bseg-dmbtr.", 0),
        ("data sum type p. sum = bseg-menge.", 0),
    ],
)
def test_amount_is_reported_only_for_short_target(text, expected_count):
    assert len(get_rule_findings("amount-length", text)) == expected_count
