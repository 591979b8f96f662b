import gc
import weakref

from c50compile.support.bulk import in_bulk


class Cycle:
    def __init__(self):
        self.itself, self.parts = self, [[] for _ in range(150_000)]


def test_work_in_a_loop_does_not_pile_up_its_garbage():
    gc.collect()
    made = []
    for _ in range(12):
        with in_bulk():
            made.append(weakref.ref(Cycle()))
    assert sum(cycle() is not None for cycle in made) <= 4
