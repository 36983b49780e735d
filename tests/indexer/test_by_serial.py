import numpy as np

from shapeseek_indexer.by_serial import ContentIds, Nodes
from shapeseek_indexer.identifiers import new_id


def test_ids_and_serials_are_found_from_each_other_while_they_are_shown():
    ids, (first, gone, last) = ContentIds(), map(new_id, (0, 3, 70))
    assert ids.serials([first]).tolist() == [-1]
    for content in (last, first, gone):
        ids.add(content)
    ids.remove(gone)

    assert ids.at(np.array([70, 3, 0, 5, 71, -1])) == [last, "", first, "", "", ""]
    assert ids.serials([last, gone, first]).tolist() == [70, -1, 0]
    assert ids.at(ids.serials([])) == []


def test_a_string_that_only_resembles_an_id_has_no_serial():
    ids, content = ContentIds(), "00000002abcdef01"
    ids.add(content)
    others = [new_id(2), content.upper(), content[1:], f"{content}\n", "0" * 16, "f" * 16, "", "é"]

    assert ids.serials([*others, content]).tolist() == [-1] * len(others) + [2]


def test_nodes_agree_with_a_dict_through_additions_and_removals():
    nodes, plain, random = Nodes(), {}, np.random.default_rng(0)
    asked = np.arange(-1, 25)
    for step, serial in enumerate(random.integers(20, size=200).tolist()):
        having, values, scales = nodes.at(asked)
        assert asked[having].tolist() == sorted(plain)
        assert scales.tolist() == [plain[each] for each in sorted(plain)]
        assert values.tolist() == [[each, 7] for each in sorted(plain)]
        nodes.discard(serial)
        if plain.pop(serial, None) is None:
            plain[serial] = step
            nodes.add(serial, np.float32(step).tobytes() + bytes([serial, 7]))
