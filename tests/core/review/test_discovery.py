"""Tests of which files are read, listed as unread, or ignored."""

import io
import zipfile
from pathlib import Path

import pytest

from s4lens import Assistant
from tests.core.reports.helpers import READ_KONV, write_file

PROGRAM = f"REPORT zorders.\n{READ_KONV}"


def build_zip(*names):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name in names:
            archive.writestr(name, PROGRAM)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("content", "expected_object"),
    [
        ("*&  Include ZXVVAU02\nSELECT * FROM konv INTO TABLE lt.\n", "KONV"),
        ("select single kwert\n  from konv\n  into amount\n  where knumv = number.\n", "KONV"),
        ("SELECT kwert INTO amount FROM konv UP TO 1 ROWS.\nENDSELECT.", "KONV"),
        ("SELECT FROM konv FIELDS kwert INTO TABLE @DATA(rows).", "KONV"),
        ("call transaction 'MB1B' and skip first screen.", "MB1B"),
        ("CHECK sy-subrc = 0.\nUPDATE bsik SET zlspr = 'A'.\nCOMMIT WORK.\n", "BSIK"),
        ("MODIFY vbuk FROM ls_vbuk.\r\n", "VBUK"),
        ("MODIFY vbuk FROM TABLE xvbuk.\r\n", "VBUK"),
        ("DELETE FROM vbuk WHERE vbeln = vbak-vbeln.", "VBUK"),
        ("INSERT bsik.\n", "BSIK"),
        ("UPDATE BSIK FROM WA.\n", "BSIK"),
        ("SUBMIT rapost2000 AND RETURN.\n", "RAPOST2000"),
        ("DATA lv_category TYPE vbtyp.", "VBTYP"),
        ("* Prüfung: Wir lesen die Konditionen. Das ist alt.\n" * 300 + READ_KONV, "KONV"),
        (READ_KONV.encode("utf-16"), "KONV"),
        (f"* 定价条件\n{READ_KONV}".encode("gb18030"), "KONV"),
        (f"000010 CLEAR amount.\n000020 {READ_KONV}", "KONV"),
        (PROGRAM + "Text elements\nThe title of the list\nThe name\nThe date\n", "KONV"),
        ("@AbapCatalog.sqlViewName: 'ZV'\ndefine view zv as select from konv { knumv }", "KONV"),
    ],
)
def test_fragment_in_text_file_is_read(content, expected_object):
    write_file("src/fragment.TXT", content)
    review = Assistant().check("src")
    assert expected_object in [finding.object for finding in review.findings]
    assert review.skipped == ()


@pytest.mark.parametrize(
    "content",
    [
        "We still select from KONV in the pricing report. Update VBUK next week.\n",
        "Select data from KONV where possible.\nUpdate the status.\nCall transaction MB1B.\n",
        "1. Call transaction MB1B.\n2. Select all items from the list.\n3. Delete from VBUK.\n",
        "TODO\n* replace SELECT * FROM konv\n* ask Anna\n",
        "Data: see the attachment.\nTables: KONV, VBUK and others.\nReport progress weekly.\n",
        "Bitte die Tabelle KONV nicht mehr lesen.\nUpdate folgt.\n",
        "SELECT * FROM konv is what we should remove from the report.\n",
        "Insert data from Excel into the table.\nModify settings from time to time.\n",
        "Define view names with the team.\nWrite: a summary of the meeting.\n",
        "SELECT * FROM konv WHERE knumv = '1';\n",
        "numpy==2.1\nmax_count = 3\nserver_name = example.org\n",
        "Object\tStatus\nKONV\tremoved\nVBUK\tremoved\n",
        "import sys\nif __name__ == '__main__':\n    sys.exit(0)\n",
        "KONV\nVBUK\nMB1B\n",
        "",
    ],
)
def test_prose_in_text_file_is_neither_read_nor_listed(content):
    write_file("src/notes.txt", content)
    review = Assistant().check("src")
    assert (review.files, review.skipped, review.has_source) == (0, (), False)


@pytest.mark.parametrize(
    ("name", "content", "expected_reason"),
    [
        ("zorders.prog", PROGRAM, "unknown suffix"),
        ("ZXVVAU02", READ_KONV, "unknown suffix"),
        ("zorders.abap.bak", PROGRAM.encode("utf-16"), "unknown suffix"),
        ("spec.txt", f"We read the\nconditions, as\nfollows:\n{READ_KONV}Thanks.\n", "mixes"),
        ("code.zip", build_zip("src/zorders.prog.abap"), "Archives"),
        ("corrupt.ZIP", b"PK\x03\x04", "Archives"),
        ("code.7z", b"7z", "Archives"),
        ("R900123.DEV", b"\0\0\0\0", "Transport"),
        ("zorders.html", f"<html><pre>{PROGRAM}</pre></html>", "HTML"),
        (
            "zorders.htm",
            "<body><span>REPORT</span>&nbsp;zorders<span>.</span><br/>WRITE&nbsp;a.</body>",
            "HTML",
        ),
        ("zorders.txt", f"<!DOCTYPE html><pre>{PROGRAM}</pre>", "HTML"),
        ("zorders.rtf", "{\\rtf1\\ansi\\par REPORT zorders.\\par WRITE a.\\par}", "RTF"),
        ("orders.nugg", "", "SAPlink"),
        ("orders.xml", '<?xml version="1.0"?><nugget name="A"/>'.encode("utf-16"), "SAPlink"),
        ("zform.xml", '<?xml version="1.0"?><sf:SMARTFORM/>', "Smart Forms"),
        ("zform.ssfo.xml", "<abapGit/>", "Smart Forms"),
        ("zinterface.sfpi.xml", "<abapGit/>", "Adobe"),
        ("zhook.enho.xml", "<SOURCE><item>CLEAR a.</item></SOURCE>", "Enhancement"),
        ("zinfoset.aqsg.xml", "<abapGit/>", "Infosets"),
        ("ZTABLE.TABL.XML", "<abapGit/>", "Dictionary"),
        ("#ns#element.dtel.xml", "<abapGit/>", "Dictionary"),
        ("zdialog.prog.xml", "<FLOW_LOGIC></FLOW_LOGIC>", "Screens"),
        ("zrole.dcls.asdcls", "define role zrole {}", "CDS"),
    ],
)
def test_file_with_unread_code_is_listed(name, content, expected_reason):
    write_file("src/a.abap", "WRITE 1.\n")
    path = write_file(f"src/{name}", content)
    review = Assistant().check("src")
    (entry,) = review.skipped
    assert (entry.path, entry.line, review.is_successful) == (str(path), None, True)
    assert expected_reason in entry.reason
    assert Assistant(exclude=[name]).check("src").skipped == ()


@pytest.mark.parametrize("caption", ["User exit for VA01", "Here's the code:", "=====", "用户出口"])
def test_caption_does_not_hide_the_statement_after_it(caption):
    write_file("src/exit.txt", f"{caption}\nUPDATE bsik SET zlspr = 'A'.\nCLEAR a_b.\n")
    review = Assistant().check("src")
    assert [(finding.line, finding.object) for finding in review.findings] == [(2, "BSIK")]
    assert [entry.line for entry in review.skipped] == [1]


def test_start_of_a_statement_is_not_a_caption():
    write_file("src/exit.txt", "OPEN CURSOR @c FOR\nSELECT * FROM konv.\nCLOSE CURSOR @c.\n")
    review = Assistant().check("src")
    assert (len(review.findings), review.skipped) == (1, ())


def test_metadata_and_documents_are_not_listed():
    contents = {
        "README.md": f"```abap\n{PROGRAM}```",
        "README": PROGRAM,
        "Makefile": "source_dir = src\nall:\n\ts4lens check $(source_dir)\n",
        "logo.png": b"\x89PNG\0\0\0",
        "images.zip": build_zip("logo.png"),
        "guide.html": "<html><p>We read KONV.</p><script>a_b = c.\n</script></html>",
        "package.devc.xml": "<abapGit/>",
        "zorders.prog.xml": "<abapGit><PROGDIR/></abapGit>",
        "zorders.tran.xml": "<abapGit/>",
        "zbadi.enho.xml": "<TOOL>BADI_IMPL</TOOL>",
        "pom.xml": '<?xml version="1.0"?><project/>',
    }
    for name, content in contents.items():
        write_file(f"src/{name}", content)
    assert Assistant().check("src").skipped == ()


def test_explicit_container_is_not_counted_as_read():
    review = Assistant().check(write_file("zform.ssfo.xml", f"<CODE>{READ_KONV}</CODE>"))
    assert (review.files, len(review.unread_files), review.has_source) == (0, 1, False)


def test_markup_with_a_source_suffix_is_unreadable():
    review = Assistant().check(write_file("zorders.abap", f"<html>{PROGRAM}</html>"))
    assert [entry.unreadable for entry in review.skipped] == [True]


def test_link_is_listed_unless_its_target_is_read():
    write_file("shared/a.abap", READ_KONV)
    write_file("src/b.abap", "WRITE 1.\n")
    for name, target in {"shared": "../shared", "cycle": ".", "unmounted": "../none"}.items():
        Path("src", name).symlink_to(target, target_is_directory=True)

    def list_unread_names(*paths):
        return {Path(entry.path).name for entry in Assistant().check(*paths).skipped}

    assert list_unread_names("src") == {"shared", "unmounted"}
    assert list_unread_names("src", "shared") == {"unmounted"}
    assert [finding.object for finding in Assistant().check("src/shared").findings] == ["KONV"]
