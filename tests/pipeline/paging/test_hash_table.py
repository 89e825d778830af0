import random

from segmenter.pipeline.paging.hash_table import HashTable


def test_it_answers_as_a_dict_does():
    rng, table, model = random.Random(1), HashTable(), {}
    keys = [0, *(hash(str(number)) for number in range(500)), *range(16, 1024, 16)]
    for value in range(3000):
        key, other = rng.sample(keys, 2)
        table[key] = model[key] = value
        assert (other in table, table[other], len(table)) == (other in model, model.get(other, 0), len(model))
        assert table.setdefault(other, -value) == model.setdefault(other, -value)
