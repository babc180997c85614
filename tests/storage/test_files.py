from pathlib import Path

import pytest

from sothstan.commands.arguments import CollectArguments
from sothstan.commands.inputs import with_inputs
from sothstan.storage.files import safe_name


@pytest.mark.parametrize(
    ("model", "name"), [("a/b:c", "a_b_c"), ("../x", "x"), ("con", "model_con")]
)
def test_file_safe_names(model, name):
    assert safe_name(model) == name


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_questions_with_a_byte_order_mark_need_no_flag(encoding):
    Path("q.txt").write_bytes("\ufeff第一？\r\nsecond?\r\n".encode(encoding))
    assert with_inputs(CollectArguments.read({"questions": "q.txt"})).questions == [
        "第一？",
        "second?",
    ]
