import codecs
import io
import stat
import tarfile
import zipfile

import pytest

from workbench.cpp import archives, project
from workbench.cpp.project import ProjectError, decode, read_operator, read_source

FILES = {
    "op_host/a.cpp": "// 主机\nint host;\n",
    "op_host/a_tiling.h": "int t;\n",
    "op_kernel/a.cpp": "int k;\n",
}
TEXT = "int a; // 注释 誠\nint b; // 状态\n\nint c;"  # in GBK, 誠 ends in a backslash and 状态 is valid UTF-8


def under(prefix, files=FILES):
    return {prefix + name: text for name, text in files.items()}


def as_folder(path, files):
    for name, text in files.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_text(text, "utf-8")
    return path


def as_zip(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return path


def as_tar(path, files, mode="w:gz"):
    with tarfile.open(path, mode) as archive:
        for name, text in files.items():
            entry = tarfile.TarInfo(getattr(name, "filename", name))
            if isinstance(name, zipfile.ZipInfo):
                entry.type, entry.linkname = tarfile.SYMTYPE, text
            else:
                entry.size = len(text.encode())
            archive.addfile(entry, io.BytesIO(text.encode()))
    return path


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk", "gb18030"])
def test_every_encoding_gives_the_same_text(encoding, end):
    assert decode(TEXT.replace("\n", end).encode(encoding)) == TEXT


def test_stray_marks_and_mixed_encodings():
    assert decode(codecs.BOM_UTF16_BE + TEXT.encode("utf-16-be")) == TEXT
    assert decode("int\u00a0a;\u3000".encode()) == "int a; "
    assert decode("\ufeffa\n\ufeffb".encode()) == "a\nb"
    assert decode("// 誠\n".encode("gbk") + "// 中文字\n".encode()) == "// 誠\n// 中文字\n"
    assert decode(b"// caf\xe9\nint a;\n// \x81\x30\nint b;").split("\n")[1::2] == ["int a;", "int b;"]


@pytest.mark.parametrize("save", [as_folder, as_zip, as_tar])
@pytest.mark.parametrize("prefix", ["", "Op/", "作业 1/交/Op/", "build/"])
def test_the_project_is_found_among_litter(tmp_path, save, prefix):
    litter = {
        "op_host/._a.cpp": "",
        "op_host/a-checkpoint.cpp": "",
        "op_kernel/.ipynb_checkpoints/b.cpp": "",
    }
    litter |= under("build_out/x/") | under("build/") | {"CMakeLists.txt": ""}
    path = save(tmp_path / "a b", under(prefix, FILES | litter) | under("__MACOSX/" + prefix))
    before = sorted(tmp_path.rglob("*"))
    assert read_operator(path) == project.Project(FILES, path / prefix)
    assert sorted(tmp_path.rglob("*")) == before


@pytest.mark.parametrize("encoding", ["gbk", "utf-8"])
def test_unmarked_zip_names_with_backslashes(tmp_path, encoding):
    name = "誠算子".encode(encoding)
    files = {key.replace("/", "\\"): text for key, text in under("Q" * len(name) + "/").items()}
    path = as_zip(tmp_path / "a.zip", files)
    path.write_bytes(path.read_bytes().replace(b"Q" * len(name), name))
    assert read_operator(path) == project.Project(FILES, path / "誠算子")


@pytest.mark.parametrize("save", [as_folder, as_zip])
def test_no_project_or_several(tmp_path, save):
    with pytest.raises(ProjectError, match="only op_kernel/"):
        read_operator(save(tmp_path / "half", {"op_kernel/a.cpp": ""}))
    with pytest.raises(ProjectError, match=r"2 operator projects.*A, B"):
        read_operator(save(tmp_path / "two", under("A/") | under("B/")))
    with pytest.raises(ProjectError, match="does not exist"):
        read_operator(tmp_path / "none")


def link(name="op_host/b.h"):
    entry = zipfile.ZipInfo(name)
    entry.external_attr = (stat.S_IFLNK | 0o777) << 16
    return entry


@pytest.mark.parametrize("name", ["../a.txt", "a/../../b", "..\\a", "/a", "\\a", "C:\\a", "c:a", link()])
@pytest.mark.parametrize("save", [as_zip, as_tar])
def test_an_archive_that_leads_outside_is_refused(tmp_path, name, save):
    with pytest.raises(ProjectError, match="outside its folder"):
        read_operator(save(tmp_path / "a", FILES | {name: "x"}))


@pytest.mark.parametrize("save", [as_zip, as_tar])
def test_only_what_is_read_counts_against_an_archive(tmp_path, monkeypatch, save):
    monkeypatch.setattr(project, "MAX_SOURCES", 2**20)
    large = " " * 2**21
    unread = {"build_out/op_host/big.h": large, "data.bin": large, link("build_out/op_host/a.h"): "x"}
    assert read_operator(save(tmp_path / "a", FILES | unread)).files == FILES
    with pytest.raises(ProjectError, match="1 MiB"):
        read_operator(save(tmp_path / "b", FILES | {"op_host/big.h": large}))


@pytest.mark.parametrize(("limit", "value"), [("MAX_TAR", 2**20), ("MAX_TAR_ENTRIES", 3)])
def test_a_tar_is_not_unpacked_without_end(tmp_path, monkeypatch, limit, value):
    monkeypatch.setattr(archives, limit, value)
    with pytest.raises(ProjectError, match="unpacks to more than"):
        read_operator(as_tar(tmp_path / "a.tar.gz", FILES | {"data.bin": " " * 2**21}))


@pytest.mark.parametrize("mode", ["w", "w:gz", "w:bz2", "w:xz"])
def test_every_kind_of_tar(tmp_path, mode):
    assert read_operator(as_tar(tmp_path / "a", under("./Op/"), mode)).files == FILES


def test_an_encrypted_zip_is_refused(tmp_path):
    path = as_zip(tmp_path / "a.zip", FILES)
    data = bytearray(path.read_bytes())
    data[data.index(b"PK\x01\x02") + 8] |= 1
    path.write_bytes(data)
    with pytest.raises(ProjectError, match="encrypted"):
        read_operator(path)


@pytest.mark.parametrize("save", [as_zip, as_tar])
def test_damage_at_any_byte_is_refused_or_changes_no_text(tmp_path, save):
    path = save(tmp_path / "a", FILES)
    data, refused = path.read_bytes(), 0
    for at in range(len(data)):
        for damaged in (data[:at], data[:at] + bytes([data[at] ^ 0xFF]) + data[at + 1 :]):
            path.write_bytes(damaged)
            try:
                assert read_operator(path).files.items() <= FILES.items()
            except ProjectError:
                refused += 1
    assert refused > len(data)


def test_a_source_brings_what_it_includes(tmp_path):
    files = {
        "src/k.asc": '#include "kernel_operator.h"\n # include "../inc/a.h"\n',
        "inc/a.h": '#include "b.h"\n',
        "inc/b.h": '#include "a.h"\n',
    }
    as_folder(tmp_path, files | {"inc/unused.h": ""})
    assert read_source(tmp_path / "src/k.asc") == (project.Project(files, tmp_path), "src/k.asc")
    with pytest.raises(ProjectError, match="not a file"):
        read_source(tmp_path)
