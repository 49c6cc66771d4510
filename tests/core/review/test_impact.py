import pytest

from s4lens import Assistant
from tests.core.reports.helpers import READ_BSEG, READ_KONV, WRITE_VBUK, run_cli, write_file

CLASS_DEFINITION = "CLASS zcl_price DEFINITION PUBLIC.\nENDCLASS.\n"


def compute_impact(sources_by_path):
    for path, source in sources_by_path.items():
        write_file(f"shop/{path}", source)
    return Assistant().impact("shop")


def get_call_chains(sources_by_path):
    impact = compute_impact(sources_by_path)
    return {
        custom_object.name: (
            custom_object.inherited,
            [callee.name for callee in impact.get_call_chain(custom_object)],
        )
        for custom_object in impact.objects
        if custom_object.inherited
    }


@pytest.mark.parametrize(
    ("path", "header", "call", "name"),
    [
        ("zfg.fugr.z_price.abap", "FUNCTION z_price.\n", "CALL FUNCTION 'Z_PRICE'.", "Z_PRICE"),
        ("zp.abap", "FUNCTION z_p.\n", "CONSTANTS f(3) VALUE 'Z_P'.\nCALL FUNCTION f.", "ZP"),
        ("zprice.prog.abap", "", "SUBMIT zprice AND RETURN.", "ZPRICE"),
        ("zprice.prog.abap", "", "INCLUDE: ztop, zprice.", "ZPRICE"),
        ("zprice.prog.abap", "", "PERFORM read IN PROGRAM zprice.", "ZPRICE"),
        ("#ns#price.prog.abap", "", "PERFORM read(/ns/price).", "/NS/PRICE"),
        ("zcl_price.clas.abap", CLASS_DEFINITION, "total = zcl_price=>read( ).", "ZCL_PRICE"),
        ("zcl_price.clas.locals_imp.abap", "", "NEW zcl_price( )->read( ).", "ZCL_PRICE"),
        ("zcl_price.clas.abap", CLASS_DEFINITION, "DATA price TYPE REF TO zcl_price.", "ZCL_PRICE"),
    ],
)
def test_caller_inherits_errors(path, header, call, name):
    assert get_call_chains({path: header + READ_KONV, "zuser.prog.abap": call}) == {
        "ZUSER": ("error", [name])
    }


def test_comment_literal_and_same_name_of_other_kind_are_not_calls():
    source = "* SUBMIT zprice.\nWRITE 'SUBMIT zprice'.\nCALL FUNCTION 'ZPRICE'."
    assert get_call_chains({"zprice.prog.abap": READ_KONV, "zuser.prog.abap": source}) == {}


def test_call_chain_includes_views_and_transactions():
    assert get_call_chains(
        {
            "zprices.ddls.asddls": "define view zprices as select from konv { knumv }",
            "zlist.prog.abap": "SELECT * FROM zprices INTO TABLE @DATA(rows).",
            "zt01.tran.xml": "<TSTC><PGMNA>ZLIST</PGMNA></TSTC>",
        }
    ) == {"ZLIST": ("error", ["ZPRICES"]), "ZT01": ("error", ["ZLIST", "ZPRICES"])}


def test_function_module_inherits_only_through_called_routines():
    assert get_call_chains(
        {
            "zfg.fugr.lzfgf01.abap": f"FORM read.\n{READ_KONV}ENDFORM.",
            "zfg.fugr.z_hit.abap": "FUNCTION z_hit.\nPERFORM read.\nENDFUNCTION.",
            "zfg.fugr.z_fine.abap": "FUNCTION z_fine.\nENDFUNCTION.",
            "zother.fugr.z_other.abap": "FUNCTION z_other.\nPERFORM read.\nENDFUNCTION.",
        }
    ) == {"Z_HIT": ("error", ["LZFGF01"])}


def test_highest_severity_propagates_by_shortest_path_in_cyclic_graph():
    assert get_call_chains(
        {
            "za.abap": "SUBMIT zb. SUBMIT zwarned. SUBMIT zc.",
            "zb.abap": READ_BSEG + "SUBMIT zc. SUBMIT za.",
            "zc.abap": "SUBMIT zbroken.",
            "zd.abap": "SUBMIT zwarned.",
            "zbroken.abap": WRITE_VBUK + "SUBMIT za.",
            "zwarned.abap": READ_BSEG,
        }
    ) == {
        "ZA": ("error", ["ZC", "ZBROKEN"]),
        "ZB": ("error", ["ZC", "ZBROKEN"]),
        "ZC": ("error", ["ZBROKEN"]),
        "ZD": ("warning", ["ZWARNED"]),
    }


def test_duplicate_name_resolves_to_caller_package():
    files = {"a/ztop.abap": READ_KONV, "b/ztop.abap": "", "b/zmain.abap": "INCLUDE ztop."}
    assert get_call_chains(files) == {}


def test_topics_are_sorted_by_severity_include_subgraph_and_ignore_baseline():
    write_file("shop/src/sd/za.abap", READ_BSEG * 3 + READ_KONV)
    run_cli("check", "--write-baseline")
    impact = compute_impact({})
    assert [len(topic.findings) for topic in impact.topics] == [1, 3]
    (konv_explanation,) = impact.topics[0].subgraph
    assert ("KONV", "PRCD_ELEMENTS") in {(edge.head, edge.tail) for edge in konv_explanation.edges}
    assert impact.topics[0].guide.slug == "pricing-konv"
    assert (impact.project, impact.objects[0].package) == ("shop", "sd")
    assert list(impact.short_paths.values()) == ["src/sd/za.abap"]


def test_topic_without_guide_uses_evidence_title():
    write_file("s4lens.toml", '[overrides.ZOLD]\nstatus = "removed"\nreason = "We dropped it."\n')
    (topic,) = compute_impact({"za.abap": "SUBMIT zold."}).topics
    assert topic.guide is None
    assert topic.title == topic.findings[0].evidence[0].title
